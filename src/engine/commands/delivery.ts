import type { SellerReply } from '../../core/message.js';
import type { Actor } from '../../journal/line.js';
import { isDelivered } from '../../machines/context.js';
import { accepts } from '../../machines/request.js';
import { assertNotFrozen } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';

export function recordSending(commit: Commit, id: string, lastsMs: number): Request {
  return commit.record(id, { type: 'PaymentSent', until: new Date(commit.now + lastsMs).toISOString() });
}

/** Takes the next turn to send a purchase's payment. Undefined if the request has moved since it was `seen`. */
export function takeSending(
  engine: Engine,
  actor: Actor,
  seen: Request,
  lastsMs: number,
): Promise<Request | undefined> {
  return engine.ledger.commit(actor, (commit) => {
    if (!commit.state.isUnchanged(seen)) return undefined;
    // A freeze cannot take an authorization back, but it can keep one from leaving again.
    if (seen.state !== 'confirmed') assertNotFrozen(commit.state);
    return recordSending(commit, seen.id, lastsMs);
  });
}

export function recordReply(engine: Engine, actor: Actor, id: string, reply: SellerReply): Promise<Request> {
  return engine.ledger.commit(actor, (commit) => {
    const request = requestOf(commit.state, id);
    const isNews = accepts(request, 'SellerReplied') && !isDelivered(request);
    return isNews ? commit.record(id, { type: 'SellerReplied', reply }) : request;
  });
}
