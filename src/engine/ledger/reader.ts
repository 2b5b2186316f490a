import { hasCode, type WaybillError } from '../../core/errors.js';
import type { Damage, JournalStore, LockedStore, Position } from '../../core/store.js';
import { CorruptSegment } from '../../journal/index/segment.js';
import { damaged, damageIn, type Head } from '../../journal/line.js';
import { IndexAhead, type Replica } from './replica.js';

/** The store is out of reach for now, which says nothing against what has been read from it. */
export const isTransient = (error: unknown): boolean =>
  hasCode(error, 'lock_timeout', 'database_unavailable');

/** The journal is sound, and a new replica will do. */
export const needsNewReplica = (error: unknown): boolean =>
  error instanceof CorruptSegment || error instanceof IndexAhead;

function soundEnd({ damage, end }: LockedStore): Position {
  if (damage) throw damaged(damage);
  return end;
}

/** Keeps a replica level with the journal, and remembers what must outlast any one replica. */
export class Reader {
  replica: Replica;
  /** The furthest that this process has seen the journal reach. */
  #furthest: { position: Position; head?: Head } = { position: 0 };
  /** Set once this process can no longer trust what it has read. */
  #fatal: unknown;

  constructor(
    private readonly store: JournalStore,
    private readonly newReplica: () => Replica,
  ) {
    this.replica = newReplica();
  }

  assertSound(): void {
    if (this.#fatal) throw this.#fatal;
    this.replica.assertSound();
  }

  refuseAll(reason: WaybillError): void {
    this.#fatal ??= reason;
  }

  /** A long history is read outside the lock, so that a starting process holds nobody up. */
  async readHistory(): Promise<void> {
    const endOf = () => this.store.withLock(async (locked) => soundEnd(locked));
    await this.#readTo(await this.replica.resume(endOf));
  }

  async catchUp(locked: LockedStore): Promise<void> {
    if (locked.damage) await this.#addToMark(locked.damage);
    await this.#readTo(soundEnd(locked));
  }

  /** The lines that this process has applied are durable, and end here. */
  appended(position: Position): void {
    this.replica.reached(position);
    this.#noteFurthest();
  }

  async startOver(): Promise<void> {
    const old = this.replica;
    this.replica = this.newReplica();
    await old.close();
  }

  #noteFurthest(): void {
    this.#furthest = { position: this.replica.position, head: this.replica.state.head };
  }

  /** Adds how far this process has read to the damage marker, so that restoring a shorter copy does not clear it. */
  async #addToMark(damage: Damage): Promise<void> {
    const { head } = this.#furthest;
    if (head && head.seq > (damage.seen?.seq ?? 0))
      await this.store.markDamaged({ ...damage, seen: head }).catch(() => undefined);
  }

  async #readTo(end: Position): Promise<void> {
    const { position, head } = this.#furthest;
    const seen = position > 0 ? head : undefined;
    try {
      if (seen && end < position)
        throw damaged({ line: seen.seq, reason: 'was cut off after a process had read it' });
      await this.replica.readTo(end, () => this.assertSound());
      this.#noteFurthest();
    } catch (error) {
      if (needsNewReplica(error) || isTransient(error)) throw error;
      this.#fatal = error;
      if (hasCode(error, 'journal_damaged'))
        await this.store.markDamaged({ ...damageIn(error), seen }).catch(() => undefined);
      throw error;
    }
  }
}
