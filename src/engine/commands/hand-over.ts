import type { Progress } from '../../core/service.js';
import type { Actor } from '../../journal/line.js';
import { liveRequest } from '../checks/expiry.js';
import type { Engine } from '../engine.js';
import { callOnce } from '../flows/service.js';
import type { Commit } from '../ledger/commit.js';
import { requestOf } from '../state/lookup.js';
import type { Opened } from './open.js';
import { type SimulateInput, simulate } from './simulate.js';

export interface Handover {
  /** When to stop looking for its effect on chain, in milliseconds. */
  until: number;
  /** The one call to a service. Without it, the request is for a person to sign. */
  call?(): Promise<Progress>;
}

/** Opens a request on a lane, and hands it over to the person or service that will carry it out. */
export async function handOver(
  engine: Engine,
  actor: Actor,
  input: SimulateInput,
  { until, call }: Handover,
): Promise<Opened> {
  const { request, deduplicated } = await simulate(engine, actor, { ...input, isHandedOver: true });
  const { id, digest } = request;
  const record = (commit: Commit) => {
    const open = liveRequest(commit, id);
    if (open.handover) return false;
    if (!open.approval)
      commit.record(id, { type: 'Approved', digest, approval: { by: 'caller' }, byHand: true });
    commit.record(id, { type: 'HandedOver', until: new Date(until).toISOString() });
    return true;
  };
  await callOnce(engine, actor, id, record, call);
  return { request: await engine.read((state) => requestOf(state, id)), deduplicated };
}
