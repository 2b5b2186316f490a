import type { Counts } from '../../core/chain-view.js';
import { isAcknowledged, type Reply } from '../../core/outcomes.js';
import { attemptOf, awaitsTrial } from '../../machines/context.js';
import { accepts, hasTag } from '../../machines/request.js';
import { coalesce } from '../../util/coalesce.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { currentAttempt, type Request } from '../state/archive.js';
import type { LaneRef } from '../state/state.js';
import { laneOptionsOf } from './lanes.js';

// One fault fails a whole batch, so transactions are sent singly until this many in a row have succeeded.
const SINGLE_SENDS = 2;
const BATCH_GROWTH = 4;

const GATHER_MS = 50;

interface Answered {
  requestId: string;
  hash: string;
  reply: Reply;
}

/** A reply is journalled only when it changes, so a node that goes on refusing does not fill the journal. */
function recordReply(commit: Commit, { requestId, hash, reply }: Answered): void {
  const request = commit.state.request(requestId);
  if (!request || !accepts(request, 'Broadcast')) return;
  const known = attemptOf(request, hash)?.reply;
  if (!isAcknowledged(known) && known?.kind !== reply.kind)
    commit.record(requestId, { type: 'Broadcast', hash, reply });
}

/** Buffers a node's replies so that they share one disk sync. A reply that a crash loses only causes a resend. */
class Replies {
  /** Set once one could not be journalled. */
  failure: { error: unknown } | undefined;
  readonly #gathered: Answered[] = [];
  readonly #recordings: Promise<void>[] = [];

  constructor(private readonly engine: Engine) {}

  add(answered: Answered): void {
    if (this.#gathered.push(answered) === 1)
      void this.engine.clock.sleep(GATHER_MS, { ref: false }).then(() => this.#record());
  }

  /** Resolves once every reply is on disk. */
  async close(): Promise<void> {
    this.#record();
    await Promise.all(this.#recordings);
    if (this.failure) throw this.failure.error;
  }

  #record(): void {
    for (const answered of this.#gathered.splice(0)) {
      const recording = this.engine.ledger.commit(ENGINE, (commit) => recordReply(commit, answered));
      this.#recordings.push(
        recording.catch((error: unknown) => {
          this.failure ??= { error };
        }),
      );
    }
  }
}

/** Another process may have sent the same bytes first, and they may be mined already. */
const wentWell = (reply: Reply | undefined) => isAcknowledged(reply) || reply?.kind === 'nonce_used';

/** Whether the node has some transaction at this nonce. If not, higher nonces would only queue or be refused. */
const fillsNonce = ({ nonce = 0 }: Request, reply: Reply | undefined, counts: Counts | undefined) =>
  wentWell(reply) || reply?.kind === 'rival' || nonce < (counts?.pending ?? 0);

async function sendDue(engine: Engine, ref: LaneRef): Promise<void> {
  const driver = engine.driver(ref.chain);
  const memory = engine.memory(ref);
  // Read through the ledger, so every signature here is already durable.
  const [requests, { history }] = await engine.read(
    (state) => [state.signedRequests(ref), laneOptionsOf(state, ref)] as const,
  );
  memory.retain(new Set(requests.map(({ current }) => current)));
  const replies = new Replies(engine);
  const window = Math.min(driver.info.sendWindow, memory.sendWindow ?? Infinity);
  const batch: { request: Request; hash: string; bytes: Uint8Array }[] = [];
  let streak = 0;
  const batchSize = () =>
    streak < SINGLE_SENDS ? 1 : Math.min(streak * BATCH_GROWTH, driver.info.sendsAtOnce);

  /** False if it left a gap. */
  async function sendBatch(): Promise<boolean> {
    const { counts } = memory;
    const sent = await Promise.all(
      batch.splice(0).map(async ({ request, hash, bytes }) => {
        const reply = await driver.send(history, { hash, bytes, signer: ref.signer });
        if (isAcknowledged(reply)) memory.forgotten.delete(hash);
        memory.backOff(hash, engine.clock.elapsed());
        replies.add({ requestId: request.id, hash, reply });
        return { request, reply };
      }),
    );
    streak = sent.every(({ reply }) => wentWell(reply)) ? streak + sent.length : 0;
    return sent.every(({ request, reply }) => fillsNonce(request, reply, counts));
  }

  for (const request of requests) {
    const { counts } = memory;
    const attempt = currentAttempt(request);
    const nonce = request.nonce ?? 0;
    if (replies.failure || !counts || hasTag(request, 'held') || nonce >= counts.mined + window) break;
    if (!attempt || request.abandoned) continue;
    if (awaitsTrial(request)) break;
    const { hash } = attempt;
    const used = nonce < counts.mined || request.inclusion !== undefined;
    // Bytes that were never sent go out even if the nonce looks used, since the node's count may be wrong.
    const needsNoResend =
      isAcknowledged(attempt.reply) || (used && attempt.reply !== undefined) || request.inclusion;
    if (needsNoResend && !memory.forgotten.has(hash)) continue;

    if (memory.isDue(hash, engine.clock.elapsed())) {
      batch.push({ request, hash, bytes: engine.custody.signedBytes(request.id, attempt) });
      if (batch.length >= batchSize() && !(await sendBatch())) break;
    } else if (!fillsNonce(request, attempt.reply, counts)) break;
  }
  await sendBatch();
  await replies.close();
}

/** Sends the stored bytes of whatever the node has not acknowledged, in nonce order. Always safe to repeat. */
export function flush(engine: Engine, ref: LaneRef): Promise<void> {
  const memory = engine.memory(ref);
  memory.flush ??= coalesce(() => sendDue(engine, ref));
  return memory.flush();
}
