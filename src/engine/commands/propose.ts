import type { Actor } from '../../journal/line.js';
import { forOperator } from '../../policy/policy.js';
import { assertDecidable } from '../checks/duplicates.js';
import { liveRequest } from '../checks/expiry.js';
import { assertReady } from '../checks/gate.js';
import type { Engine } from '../engine.js';
import { execute } from './execute.js';
import type { Opened } from './open.js';
import { type SimulateInput, simulate } from './simulate.js';
import type { WaitOptions } from './status.js';

/** Queues a request for the operator. If a connect token's budget covers it, it is signed at once instead. */
export async function propose(
  engine: Engine,
  actor: Actor,
  input: SimulateInput,
  waitOptions: WaitOptions,
): Promise<Opened> {
  const { request, deduplicated } = await simulate(engine, actor, { ...input, proposed: true });
  if (request.state !== 'simulated') return { request, deduplicated };
  // The key may belong to an earlier simulation that skipped the deploy gate, so check the gate here.
  const { chain, operation, initcodeHash: gated } = request.intent;
  const initcodeHash = gated ? undefined : engine.gatedCodeOf(operation);
  if (initcodeHash) await engine.read((state) => assertReady(engine, state, { chain, initcodeHash }));
  await engine.read((state) => assertDecidable(state, request));
  if (request.asked) return { request, deduplicated };
  if (request.intent.owner !== undefined)
    return { request: await execute(engine, actor, request.id, request.digest, waitOptions), deduplicated };
  // The key may belong to a simulation that the caller could approve. A proposal still goes to the operator.
  const queued = await engine.ledger.commit(actor, (commit) => {
    const live = liveRequest(commit, request.id);
    if (live.state !== 'simulated' || live.asked) return live;
    return commit.record(live.id, { type: 'OperatorAsked', verdict: forOperator(live.verdict) });
  });
  return { request: queued, deduplicated };
}
