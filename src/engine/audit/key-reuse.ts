import { sha256 } from '../../core/digest.js';
import { damaged } from '../../journal/line.js';
import { laneKey, laneRefOf } from '../state.js';
import { Scan, type Source } from './scan.js';

const shortHash = (key: string) => Number.parseInt(sha256(key).slice(0, 13), 16);

/**
 * Proves that no idempotency key was signed for twice. It keeps eight bytes for each rather than the key, and
 * reads the journal again, for the keys concerned, only if two of those are equal.
 */
export class KeyReuse {
  #hashes = new Float64Array(1024);
  #count = 0;

  signed(key: string): void {
    if (this.#count === this.#hashes.length) {
      const grown = new Float64Array(2 * this.#count);
      grown.set(this.#hashes);
      this.#hashes = grown;
    }
    this.#hashes[this.#count++] = shortHash(key);
  }

  async assertNone(source: Source): Promise<void> {
    const sorted = this.#hashes.subarray(0, this.#count).sort();
    const suspects = new Set(sorted.filter((hash, index) => hash === sorted[index - 1]));
    if (suspects.size === 0) return;
    const laneByKey = new Map<string, string>();
    for await (const { fact, request } of new Scan(source).steps()) {
      const { event, seq } = fact;
      // What was paid on a chain that is gone may be paid again on its successor.
      if (event.type === 'LaneReset')
        for (const [key, lane] of laneByKey) if (lane === laneKey(event)) laneByKey.delete(key);
      const key = request?.intent.idempotencyKey;
      if (event.type !== 'Signed' || !request || key === undefined || !suspects.has(shortHash(key))) continue;
      if (laneByKey.has(key))
        throw damaged({ line: seq, reason: 'signs for an idempotency key that was signed for before' });
      laneByKey.set(key, laneKey(laneRefOf(request.intent)));
    }
  }
}
