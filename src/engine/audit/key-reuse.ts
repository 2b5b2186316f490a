import { sha256 } from '../../core/digest.js';
import type { Intent } from '../../core/intent.js';
import { type Archive, memoryArchive } from '../state/archive.js';
import { keyLink } from '../state/links.js';
import { Scan, type Source } from './scan.js';

const shortHash = (name: string) => Number.parseInt(sha256(name).slice(0, 13), 16);

const namesOf = ({ requestId, idempotencyKey, owner }: Intent) => [
  requestId,
  ...(idempotencyKey === undefined ? [] : [keyLink(idempotencyKey, owner)]),
];

/**
 * A scan forgets settled requests, so it cannot see an id or an idempotency key come back. This keeps eight
 * bytes for each, and only if two are equal replays the journal again, remembering the requests concerned.
 */
export class KeyReuse {
  #hashes = new Float64Array(1024);
  #count = 0;

  note(intent: Intent): void {
    for (const name of namesOf(intent)) {
      if (this.#count === this.#hashes.length) {
        const grown = new Float64Array(2 * this.#count);
        grown.set(this.#hashes);
        this.#hashes = grown;
      }
      this.#hashes[this.#count++] = shortHash(name);
    }
  }

  /** Throws `journal_damaged` at the first line that reuses one unlawfully. */
  async assertLawful(source: Source): Promise<void> {
    const sorted = this.#hashes.subarray(0, this.#count).sort();
    const repeated = new Set(sorted.filter((hash, index) => hash === sorted[index - 1]));
    if (repeated.size === 0) return;
    const isRepeated = (name: string) => repeated.has(shortHash(name));
    const kept = memoryArchive();
    const archive: Archive = {
      ...kept,
      opened() {},
      settled: (request) => namesOf(request.intent).some(isRepeated) && kept.settled(request),
      link: (name, id) => isRepeated(name) && kept.link(name, id),
    };
    await new Scan(source, undefined, archive).finish();
  }
}
