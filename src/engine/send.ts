import { coalesce } from '../core/coalesce.js';
import { isAcknowledged, type Reply } from '../core/driver.js';
import { attemptOf } from '../machines/context.js';
import type { Tx } from './draft.js';
import type { Engine } from './engine.js';
import { settingOf } from './lanes.js';
import { ENGINE } from './ledger.js';
import type { LaneRef } from './state.js';

/** A reply is journalled when it is news, so a node that goes on refusing does not fill the journal. */
function recordReply(tx: Tx, requestId: string, hash: string, reply: Reply): void {
  const request = tx.state.request(requestId);
  if (request?.state !== 'signed' && request?.state !== 'broadcast') return;
  const known = attemptOf(request, hash)?.reply;
  if (!isAcknowledged(known) && known?.kind !== reply.kind)
    tx.record(requestId, { type: 'Broadcast', hash, reply });
}

async function sendDue(engine: Engine, ref: LaneRef): Promise<void> {
  const driver = engine.driver(ref.chain);
  const memory = engine.memory(ref);
  // Read through the ledger, so every signature here is already durable.
  const [requests, { history }] = await engine.ledger.read(
    (state) => [state.signedRequests(ref), settingOf(state, ref)] as const,
  );
  memory.retain(new Set(requests.map(({ current }) => current)));
  const recorded: Promise<void>[] = [];
  let failure: { error: unknown } | undefined;

  for (const request of requests) {
    const { counts } = memory;
    const attempt = attemptOf(request, request.current);
    const nonce = request.nonce ?? 0;
    if (failure || !counts || request.held || nonce >= counts.mined + driver.info.sendWindow) break;
    if (!attempt || request.abandoned) continue;
    const { hash } = attempt;
    const used = nonce < counts.mined || request.inclusion !== undefined;
    // Bytes that have never left go out whatever the count says: a node that overstates it must not strand them.
    const settledWithNode =
      isAcknowledged(attempt.reply) || (used && attempt.reply !== undefined) || request.inclusion;
    if (settledWithNode && !memory.forgotten.has(hash)) continue;

    let reply = attempt.reply;
    if (memory.isDue(hash, engine.clock.elapsed())) {
      const answer = await driver.send(history, {
        hash,
        bytes: engine.custody.signedBytes(request.id, attempt),
      });
      if (isAcknowledged(answer)) memory.forgotten.delete(hash);
      memory.backOff(hash, engine.clock.elapsed());
      const recording = engine.ledger.commit(ENGINE, (tx) => recordReply(tx, request.id, hash, answer));
      recorded.push(
        recording.catch((error: unknown) => {
          failure ??= { error };
        }),
      );
      reply = answer;
    }
    // Higher nonces would only queue behind a gap, or be refused for it.
    const filled =
      isAcknowledged(reply) ||
      reply?.kind === 'nonce_used' ||
      reply?.kind === 'rival' ||
      nonce < counts.pending;
    if (!filled) break;
  }
  await Promise.all(recorded);
  if (failure) throw failure.error;
}

/** Sends the stored bytes of whatever the node has not acknowledged, in nonce order. Always safe to repeat. */
export function flush(engine: Engine, ref: LaneRef): Promise<void> {
  const memory = engine.memory(ref);
  memory.flush ??= coalesce(() => sendDue(engine, ref));
  return memory.flush();
}
