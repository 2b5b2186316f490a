import { hasCode, type WaybillError } from '../../core/errors.js';
import { CUT_OFF, type JournalStore, type LockedStore, type Position } from '../../core/store.js';
import { SpoiledRun } from '../../journal/index/run.js';
import { damaged, damageIn } from '../../journal/line.js';
import { Overtaken, type Replica } from './replica.js';

/** The store is out of reach for now, which says nothing against what has been read from it. */
export const isPassing = (error: unknown): boolean => hasCode(error, 'lock_timeout', 'database_unavailable');

/** The journal is sound, and a new replica will do. */
export const needsNewReplica = (error: unknown): boolean =>
  error instanceof SpoiledRun || error instanceof Overtaken;

function soundEnd({ damage, end }: LockedStore): Position {
  if (damage) throw damaged(damage);
  return end;
}

/** Keeps a replica level with the journal, and remembers what must outlast any one replica. */
export class Reader {
  replica: Replica;
  /** The furthest that this process has seen the journal reach. */
  #furthest: { position: Position; seq: number } = { position: 0, seq: 0 };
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

  catchUp(locked: LockedStore): Promise<void> {
    return this.#readTo(soundEnd(locked));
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
    this.#furthest = { position: this.replica.position, seq: this.replica.state.head.seq };
  }

  async #readTo(end: Position): Promise<void> {
    try {
      if (end < this.#furthest.position) throw damaged({ line: this.#furthest.seq, reason: CUT_OFF });
      await this.replica.readTo(end);
      this.#noteFurthest();
    } catch (error) {
      if (needsNewReplica(error) || isPassing(error)) throw error;
      this.#fatal = error;
      if (hasCode(error, 'journal_damaged'))
        await this.store.markDamaged(damageIn(error)).catch(() => undefined);
      throw error;
    }
  }
}
