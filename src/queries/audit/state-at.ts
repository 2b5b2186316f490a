import { type Lane, type Point, type Request, Scan, type Source } from '../../engine/index.js';
import type { StateName } from '../../machines/states.js';
import { accountView } from '../accounts-view.js';
import { connectTokensView } from '../connect-tokens-view.js';
import { policyView } from '../limits-view.js';
import { recordedView } from '../story.js';
import { rollingDay } from './rolling-day.js';

// Settled requests are counted, and only the latest kept, so that memory does not grow with history.
const SETTLED_SHOWN = 100;

function laneView({ chain, signer, epoch, nextNonce, drift }: Lane) {
  return { chain, address: signer, epoch, nextNonce, drift };
}

/** All state as it stood at a point. */
export async function stateAt(source: Source, point: Point | undefined) {
  const scan = new Scan(source, point);
  const counts: Partial<Record<StateName, number>> = {};
  const settled: Request[] = [];
  for await (const request of scan.requests()) {
    counts[request.state] = (counts[request.state] ?? 0) + 1;
    if (request.settled && settled.push(request) > SETTLED_SHOWN) settled.shift();
  }
  const { state } = scan;
  const nowMs = point && 'timeMs' in point ? point.timeMs : state.time;
  const view = {
    seq: state.head.seq,
    hash: state.head.hash,
    time: state.head.seq > 0 ? new Date(state.time).toISOString() : undefined,
    frozen: state.frozen !== undefined,
    freeze: state.frozen,
    operators: Object.fromEntries(state.operators),
    tokens: connectTokensView(state, nowMs),
    policy: policyView(state.policy),
    accounts: [...state.accounts.values()].map(accountView),
    lanes: [...state.lanes.values()].map(laneView),
    ...rollingDay(state, {}, nowMs),
    requestCounts: counts,
    requests: [...settled, ...state.openRequests()].sort((a, b) => a.seq - b.seq).map(recordedView),
  };
  return { view, policy: state.policy };
}
