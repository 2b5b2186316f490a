import type { Signer } from '../core/ed25519.js';
import { Hex32 } from '../core/intent.js';
import {
  damaged,
  decodeLine,
  type Entry,
  encodeLine,
  type Head,
  hashLine,
  isSignedBy,
  NO_HASH,
} from './line.js';

const FORGED = "is not signed by the journal's key";

/** Follows a journal line by line, and refuses any line that does not continue it. */
export class HashChain {
  head: Head = { seq: 0, hash: NO_HASH };
  /** From the first line. */
  publicKey: string | undefined;
  #unchecked: Uint8Array | undefined;

  /** Continues from a line that has already been verified. */
  resume({ seq, hash }: Head, publicKey: string | undefined): void {
    this.head = { seq, hash };
    this.publicKey = publicKey;
  }

  /** Leaves the signature unchecked: `verifySignature` must follow before anything acts on the entry. */
  follow(bytes: Uint8Array): Entry {
    const number = this.head.seq + 1;
    const line = decodeLine(bytes, number, this.publicKey);
    if (line.seq !== number) {
      const reason = `has sequence number ${line.seq}, so a line was dropped, repeated or moved`;
      throw damaged({ line: number, reason });
    }
    if (line.prev !== this.head.hash) {
      // Either line may be the altered one, and only a signature tells which.
      this.verifySignature();
      throw damaged({ line: number, reason: 'does not follow from the line before it' });
    }
    this.#advance(line, bytes);
    this.#unchecked = bytes;
    return line;
  }

  /** Each line holds the hash of the one before, so the last signature authenticates them all. */
  verifySignature(): void {
    if (this.#unchecked && !(this.publicKey && isSignedBy(this.#unchecked, this.publicKey))) {
      throw damaged({ line: this.head.seq, reason: FORGED });
    }
    this.#unchecked = undefined;
  }

  /** Signs the next line. It joins the chain only if `accept` does not throw. */
  extend(entry: Entry, signer: Signer, accept: (hash: string) => void): Uint8Array {
    const bytes = encodeLine(entry, this.head.hash, signer);
    accept(hashLine(bytes));
    this.#advance(entry, bytes);
    return bytes;
  }

  #advance({ seq, event }: Entry, bytes: Uint8Array): void {
    if (seq === 1) {
      const key = Hex32.safeParse('publicKey' in event ? event.publicKey : undefined);
      if (!key.success) throw damaged({ line: 1, reason: "does not hold the journal's public key" });
      this.publicKey = key.data;
    }
    this.head = { seq, hash: hashLine(bytes) };
  }
}

/**
 * The first line, up to `last`, that the key did not sign. A valid signature covers all earlier lines, so the
 * search checks one line in `STRIDE` and then bisects the stretch that it has kept.
 */
export async function firstForgedLine(
  batches: AsyncIterable<{ bytes: Uint8Array }[]>,
  publicKey: string,
  last: number,
): Promise<{ line: number; reason: string } | undefined> {
  const STRIDE = 1024;
  let sound = 0;
  let stretch: Uint8Array[] = [];
  const forged = (index: number) => !isSignedBy(stretch[index] ?? new Uint8Array(), publicKey);
  for await (const batch of batches) {
    for (const { bytes } of batch) {
      stretch.push(bytes);
      if (stretch.length < STRIDE && sound + stretch.length < last) continue;
      if (forged(stretch.length - 1)) {
        let [low, high] = [0, stretch.length - 1];
        while (low < high) {
          const middle = (low + high) >> 1;
          if (forged(middle)) high = middle;
          else low = middle + 1;
        }
        return { line: sound + low + 1, reason: FORGED };
      }
      sound += stretch.length;
      stretch = [];
      if (sound >= last) return undefined;
    }
  }
  return undefined;
}
