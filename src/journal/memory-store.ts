import type { Clock } from '../core/clock.js';
import { invariant } from '../core/errors.js';
import type { Damage, JournalStore, LockedStore, Position, StoredLine } from '../core/store.js';
import { inTurn } from '../util/in-turn.js';

/** A journal that lasts as long as the process. A position is a count of lines. */
export class MemoryStore implements JournalStore {
  readonly #lines: Uint8Array[] = [];
  readonly #clock: Clock;
  #damage: Damage | undefined;
  readonly #inOrder = inTurn();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async endsAt(position: Position): Promise<boolean> {
    return position === this.#lines.length && !this.#damage;
  }

  async *read(from: Position, to: Position): AsyncIterable<StoredLine[]> {
    yield this.#lines.slice(from, to).map((bytes, index) => ({ bytes, end: from + index + 1 }));
  }

  withLock<T>(work: (locked: LockedStore) => Promise<T>): Promise<T> {
    return this.#inOrder(() =>
      work({
        end: this.#lines.length,
        damage: this.#damage,
        now: () => this.#clock.now(),
        append: async (lines, expectedEnd) => {
          invariant(expectedEnd === this.#lines.length, 'the journal ends where its writer expects');
          return this.#lines.push(...lines);
        },
      }),
    );
  }

  async markDamaged(damage: Damage): Promise<void> {
    this.#damage = damage;
  }

  async close(): Promise<void> {
    await this.#inOrder(async () => undefined);
  }
}
