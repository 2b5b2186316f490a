import type { ErrorCode } from '../../core/error-codes.js';
import type { Actor } from '../../journal/line.js';
import type { Answer } from '../../machines/events.js';
import type { Engine } from '../engine.js';
import { requestOf } from '../lookup.js';
import type { Request } from '../replay/archive.js';
import { liveRequest } from '../requests/expiry.js';
import type { Simulated } from '../requests/open.js';
import { type SimulateInput, simulate } from '../requests/simulate.js';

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
  return engine.ledger.commit(actor, (tx) => {
    const request = requestOf(tx.state, requestId);
    // The effect may have been seen before the service's answer arrived.
    if (request.settled) return request;
    return tx.record(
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
  errand: Errand,
): Promise<Simulated> {
  const simulated = await simulate(engine, actor, { ...input, isErrand: true });
  const { id, digest } = simulated.request;
  const { request, isOurs } = await engine.ledger.commit(actor, (tx) => {
    const open = liveRequest(tx, id);
    if (open.errand) return { request: open, isOurs: false };
    if (!open.approval) tx.record(id, { type: 'Approved', digest, approval: { by: 'caller' }, byHand: true });
    return {
      request: tx.record(id, { type: 'HandedOver', until: new Date(errand.until).toISOString() }),
      isOurs: true,
    };
  });
  return {
    ...simulated,
    request: isOurs && errand.perform ? await perform(engine, actor, id, errand.perform) : request,
  };
}
