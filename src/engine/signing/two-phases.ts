import { SignatureNeeded } from '../../custody/signers/remote-key.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import type { SigningQueue } from '../lanes/lane-memory.js';
import type { Commit } from '../ledger/commit.js';

/** How many requests are ahead of this one. */
export function placeIn(queue: SigningQueue, requestId: string): number {
  const place = [...queue.keys()].indexOf(requestId);
  return place < 0 ? queue.size : place;
}

/**
 * Makes a decision that signs. With a local key that is one commit. With a remote one, the first commit finds what is
 * to be signed, the signer is asked outside the lock, and the next commit makes the whole decision again. A nonce is
 * taken only by the line that stores its signature, so a failure or a kill in between leaves no gap. A signature that
 * no longer fits is dropped, and has never left this process.
 */
export async function commitSigning<T>(
  engine: Engine,
  actor: Actor,
  decide: (commit: Commit) => T,
  { queue = new Map(), requestId = '' }: { queue?: SigningQueue; requestId?: string } = {},
): Promise<T> {
  const asked: SignatureNeeded[] = [];
  let letNextGo: (() => void) | undefined;

  function attempt(commit: Commit) {
    try {
      const value = decide(commit);
      queue.delete(requestId);
      return { value };
    } catch (thrown) {
      if (!(thrown instanceof SignatureNeeded)) {
        // Under the lock, so that those behind it in the same append expect the right nonces.
        queue.delete(requestId);
        throw thrown;
      }
      asked.push(thrown);
      // The ledger may run a decision twice.
      letNextGo?.();
      const ahead = [...queue.values()][placeIn(queue, requestId) - 1];
      queue.set(
        requestId,
        new Promise((resolve) => {
          letNextGo = resolve;
        }),
      );
      return { needed: thrown, ahead };
    }
  }

  try {
    for (;;) {
      const attempted = engine.ledger.commit(actor, attempt);
      letNextGo?.();
      const outcome = await attempted;
      if (!outcome.needed) return outcome.value;
      await Promise.all([outcome.needed.fetch(), outcome.ahead]);
    }
  } finally {
    queue.delete(requestId);
    letNextGo?.();
    for (const { forget } of asked) forget();
  }
}
