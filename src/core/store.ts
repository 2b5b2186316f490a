/** A place between two lines. The start is 0, and other values mean something only to their store. */
export type Position = number;

export interface StoredLine {
  /** Without the line ending. */
  bytes: Uint8Array;
  /** The position after it. */
  end: Position;
}

/** A fault in the journal's history that someone has already found. */
export interface Damage {
  line: number;
  reason: string;
}

/** What a store offers while its lock is held. */
export interface LockedStore {
  /** The end of the journal. Everything before it is durable. */
  readonly end: Position;
  /** Set once the journal has been marked as damaged. */
  readonly damage: Damage | undefined;
  now(): number;
  /** Resolves once the lines are durable. If it rejects, they may or may not have survived. */
  append(lines: readonly Uint8Array[], expectedEnd: Position): Promise<Position>;
}

export interface JournalStore {
  /** Whether `position` is still the end of a sound journal. It takes no lock and creates nothing. */
  endsAt(position: Position): Promise<boolean>;
  /** Lines in batches. `to` must be an end that the store gave. */
  read(from: Position, to: Position): AsyncIterable<StoredLine[]>;
  /** Throws `lock_timeout` when the wait for the lock runs out. */
  withLock<T>(work: (locked: LockedStore) => Promise<T>): Promise<T>;
  /** Stops every process that uses this journal, until it is verified or repaired. */
  markDamaged(damage: Damage): Promise<void>;
  close(): Promise<void>;
}

/** Holds the sealed vault. It is written only under the journal's lock. */
export interface VaultStore {
  load(): Promise<string | undefined>;
  /** Replaces the whole text, atomically and durably. */
  save(text: string): Promise<void>;
}

/** Picks one process to do work that is safe, only wasteful, to do twice. */
export interface Leases {
  /** True while this process holds the lease. */
  acquire(name: string): Promise<boolean>;
  release(name: string): Promise<void>;
}
