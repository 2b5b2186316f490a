import type { ErrorCode } from '../../core/error-codes.js';
import type { Actor } from '../../journal/line.js';
import type { Answer } from '../../machines/events.js';
import { liveRequest } from '../checks/expiry.js';
import type { Engine } from '../engine.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';
import type { Opened } from './open.js';
import { type SimulateInput, simulate } from './simulate.js';

export interface Errand {
  /** When to stop looking for its effect, in milliseconds. */
  until: number;
  /** Makes the one call to a service. Without it, the errand is for a person. */
  perform?(): Promise<Answer | { kind: 'refused'; code: ErrorCode; text: string }>;
}

async function perform(
  engine: Engine,
  actor: Actor,
  requestId: string,
  call: NonNullable<Errand['perform']>,
): Promise<Request> {
  const answer = await call();
  return engine.ledger.commit(actor, (commit) => {
    const request = requestOf(commit.state, requestId);
    // The effect may have been seen before the service's answer arrived.
    if (request.settled) return request;
    return commit.record(
      requestId,
      answer.kind === 'refused'
        ? { type: 'Declined', code: answer.code, message: answer.text }
        : { type: 'Answered', answer },
    );
  });
}

/**
 * Opens a request whose effect somebody else brings about, and hands it over. The handing over is on disk
 * first, and only the call that recorded it goes on to the service, so a retry never asks twice.
 */
export async function commission(
  engine: Engine,
  actor: Actor,
  input: SimulateInput,
  handover: Errand,
): Promise<Opened> {
  const simulated = await simulate(engine, actor, { ...input, isHandedOver: true });
  const { id, digest } = simulated.request;
  const { request, isOurs } = await engine.ledger.commit(actor, (commit) => {
    const open = liveRequest(commit, id);
    if (open.handover) return { request: open, isOurs: false };
    if (!open.approval)
      commit.record(id, { type: 'Approved', digest, approval: { by: 'caller' }, byHand: true });
    return {
      request: commit.record(id, { type: 'HandedOver', until: new Date(handover.until).toISOString() }),
      isOurs: true,
    };
  });
  return {
    ...simulated,
    request: isOurs && handover.perform ? await perform(engine, actor, id, handover.perform) : request,
  };
}
