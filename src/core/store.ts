import type { Clock } from './clock.js';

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
  /** The furthest line that a process had read. A journal without it is incomplete, even if it verifies. */
  seen?: { seq: number; hash: string };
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
  /**
   * Throws `lock_timeout` when the wait for the lock runs out. A store may take the lock from a holder that
   * has stalled, and must then refuse its appends and its writes to the vault.
   */
  withLock<T>(work: (locked: LockedStore) => Promise<T>): Promise<T>;
  /**
   * Calls `heard` soon after another process appends, if the store can tell. Some appends may be missed. Calling it
   * again with the same function renews the watch, and costs nothing while that still stands.
   */
  listen?(heard: () => void): void;
  /** Stops every process that uses this journal, until it is verified or repaired. */
  markDamaged(damage: Damage): Promise<void>;
  close(): Promise<void>;
}

interface TextStore {
  load(): Promise<string | undefined>;
  /** Replaces the whole text, atomically and durably. */
  save(text: string): Promise<void>;
}

/** Holds the sealed vault. It is written only under the journal's lock. */
export type VaultStore = TextStore;

/** Picks one process for work that would be wasteful, though safe, to do twice. */
export interface Leases {
  /** True while this process holds the lease. */
  acquire(name: string): Promise<boolean>;
  release(name: string): Promise<void>;
}

/** A journal's whole lines at one moment. Reading it writes nothing and needs no key. */
export interface Snapshot {
  end: Position;
  /** The length of an unfinished last line. */
  tornBytes: number;
  lines(): AsyncIterable<StoredLine[]>;
  /** The lines after `end`, as they are written. */
  later(stop: AbortSignal): AsyncIterable<StoredLine[]>;
}

/** Marks a storage as the source or target of a journal's move. Nothing is signed while it is marked. */
export interface Move {
  side: 'left' | 'arriving';
  id: string;
}

export type Batches = AsyncIterable<readonly Uint8Array[]> | Iterable<readonly Uint8Array[]>;

/** What restore, repair and move may do under the lock. Each write is atomic and durable. */
export interface Maintenance extends LockedStore {
  readonly move: Move | undefined;
  setMove(move: Move | undefined): Promise<void>;
  /**
   * Keeps the first `kept` lines, and puts `more` in place of the rest. Processes that have read the journal
   * must then restart. `aside` is the name under which what is replaced is kept, and the result is where.
   */
  rewrite(kept: number, more: Batches, aside?: string): Promise<string | undefined>;
  removeVault(): Promise<void>;
}

interface Named {
  /** Where it is, for messages. It holds no secret. */
  readonly name: string;
}

export const RECEIVERS = ['webhook', 'ntfy', 'slack'] as const;
export type ReceiverName = (typeof RECEIVERS)[number];

/** All that the processes of a home share: in files, or in a database. */
export interface Storage extends JournalStore, Named {
  readonly vault: VaultStore & Named;
  readonly leases: Leases;
  /** How far the notices to a receiver have got. */
  cursorOf(receiver: ReceiverName): TextStore & Named;
  /** Whether a journal has been begun here. Like `withLock` and `withSnapshot`, it throws `journal_moved`. */
  hasJournal(): Promise<boolean>;
  withSnapshot<T>(work: (snapshot: Snapshot) => Promise<T>): Promise<T>;
  /** The same lock as `withLock`, whatever part the storage has in a move. */
  withMaintenance<T>(work: (maintenance: Maintenance) => Promise<T>): Promise<T>;
  /** Changes with each `rewrite`. */
  generation(): Promise<string | undefined>;
  /** A name for `rewrite` to keep lines under. */
  nameAside(tag: string): string;
  damage(): Promise<Damage | undefined>;
  clearDamage(): Promise<void>;
}

export interface StorageOptions {
  clock: Clock;
  lockTimeoutMs: number;
  /** Tells the user something that is no part of a result, such as a torn line that was set aside. */
  report(message: string): void;
}
