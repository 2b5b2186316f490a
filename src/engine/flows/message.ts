import type { ChainView } from '../../core/chain-view.js';
import type { Depths } from '../../core/driver.js';
import { toWaybillError, type WaybillError } from '../../core/errors.js';
import { completed, type MessageQuery, messageIn } from '../../core/message.js';
import { signedAtOf } from '../../machines/context.js';
import type { RequestEvent } from '../../machines/events.js';
import { accepts, hasTag } from '../../machines/request.js';
import type { Engine } from '../engine.js';
import { depthOf } from '../lanes/depth.js';
import type { LaneMemory } from '../lanes/lane-memory.js';
import { onLane } from '../lanes/lanes.js';
import { ENGINE } from '../ledger/ledger.js';
import { checkedBlockOf, type Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';
import { type LaneRef, laneKey, laneRefOf } from '../state/state.js';
import type { Flow } from './flow.js';

/** How long a paid purchase may still be fetched again, and a response is kept. */
export const DELIVERY_MS = 24 * 60 * 60_000;

// Beyond this many, a block that holds a use is checked again only once it should be final.
const CHECKED_EARLY = 8;

/** Why the last look at a lane's messages failed, by this process's memory of the lane. */
const faults = new WeakMap<LaneMemory, WaybillError>();

type Heights = Pick<MessageQuery, 'confirmedHeight' | 'finalHeight'>;

export const queryOf = (request: Request, heights: Heights, hint?: string): MessageQuery => ({
  message: completed(messageIn(request.intent), request.signature ?? {}),
  signer: request.intent.lane.signer,
  since: checkedBlockOf(request),
  hint: hint ?? request.observation?.hash ?? request.delivery?.receipt,
  ...heights,
});

interface Look {
  view: ChainView;
  depths: Depths;
  finalHeight: number | undefined;
  checksEarly: boolean;
  hint?: string;
}

async function examine(
  { view, depths, finalHeight, checksEarly, hint }: Look,
  request: Request,
): Promise<RequestEvent | undefined> {
  const { observation, intent } = request;
  const confirmedHeight = view.head.number - depths.confirmations + 1;
  const found = observation
    ? ({ ...observation, outcome: 'used' } as const)
    : await view.messageOutcome?.(queryOf(request, { finalHeight, confirmedHeight }, hint));
  if (!found) return undefined;
  const { outcome, ...sighting } = found;
  const { deep, final } = depthOf(sighting.block, view.head, depths, finalHeight);
  if (observation && !final && !checksEarly) return undefined;
  const status = await view.blockStatus(sighting.block, intent.block);
  if (observation && status === 'orphaned') return { type: 'Reorged' };
  if (status !== 'canonical' || !deep) return undefined;
  // What is unexplained claims nothing, so it need not wait to be final.
  if (final || outcome === 'unknown') return { type: 'MessageEnded', outcome, sighting };
  return outcome === 'used' && !observation ? { type: 'Witnessed', sighting } : undefined;
}

async function lookAt(engine: Engine, ref: LaneRef, requests: Request[], hint?: string): Promise<void> {
  const depths = await engine.read((state) => state.depthsOn(ref.chain));
  const events = await onLane(engine, ref, ({ history }) =>
    engine.driver(ref.chain).observe(history, async (view) => {
      const { finalDepth } = depths;
      const finalHeight =
        finalDepth === undefined ? await view.finalHeight() : view.head.number - finalDepth + 1;
      engine.memory(ref).lacksFinality = finalHeight === undefined;
      const look = { view, depths, finalHeight, checksEarly: requests.length <= CHECKED_EARLY, hint };
      return Promise.all(requests.map((request) => examine(look, request)));
    }),
  );
  if (!events.some(Boolean)) return;
  await engine.ledger.commit(ENGINE, (commit) => {
    for (const [index, { id, stage, observation }] of requests.entries()) {
      // The seller's reply may have moved the request meanwhile, which changes nothing on chain.
      const [event, latest] = [events[index], requestOf(commit.state, id)];
      if (event && latest.stage === stage && latest.observation?.block.hash === observation?.block.hash)
        commit.record(id, event);
    }
  });
}

/** Records what the chain shows of one lane's signed messages. It never throws: a fault is kept as the reason for the wait. */
async function trackMessages(engine: Engine, requests: Request[], hint?: string): Promise<void> {
  const [first] = requests;
  if (!first) return;
  const ref = laneRefOf(first.intent);
  const isOverdue = (request: Request) =>
    accepts(request, 'Lapsed') && engine.clock.now() - Date.parse(signedAtOf(request) ?? '') >= DELIVERY_MS;
  try {
    for (const request of requests.filter(isOverdue))
      await engine.ledger.recordIfUnchanged(request, { type: 'Lapsed' });
    const undecided = requests.filter((request) => accepts(request, 'MessageEnded'));
    if (undecided.length > 0) await lookAt(engine, ref, undecided, hint);
    faults.delete(engine.memory(ref));
  } catch (error) {
    faults.set(engine.memory(ref), toWaybillError(error));
  }
}

export const messageFlow: Flow = {
  advance: (engine, request) => trackMessages(engine, [request]),
  explain(engine, state, request, wait) {
    if (hasTag(request, 'unsigned')) return state.frozen && { reason: 'frozen' };
    if (wait === 'delivery') return undefined;
    const memory = engine.memory(laneRefOf(request.intent));
    const cause = faults.get(memory);
    if (cause) return { reason: 'lane_blocked', cause };
    return memory.lacksFinality ? { reason: 'no_finality' } : undefined;
  },
  watch: {
    backoff: { share: 1 / 4, leastMs: 2000, mostMs: 60_000 },
    async run(engine, requests) {
      const lanes = new Map<string, Request[]>();
      for (const request of requests) {
        const key = laneKey(laneRefOf(request.intent));
        lanes
          .set(key, lanes.get(key) ?? [])
          .get(key)
          ?.push(request);
      }
      await Promise.all([...lanes.values()].map((each) => trackMessages(engine, each)));
    },
  },
};
