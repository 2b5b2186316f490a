import { setImmediate as endOfTick } from 'node:timers/promises';
import { ageMs, type Clock, moment } from '../core/clock.js';
import type { Signer } from '../core/ed25519.js';
import { hasCode, systemCode, WaybillError } from '../core/errors.js';
import { MAX_READING_AGE_MS, stalled } from '../core/freshness.js';
import type { JournalStore, LockedStore, Position } from '../core/store.js';
import { SpoiledRun } from '../journal/index/run.js';
import { type Actor, damaged } from '../journal/line.js';
import { Draft, type Tx } from './draft.js';
import { Overtaken, type Replica } from './replica.js';
import type { State } from './state.js';

// Signing happens under the lock, so a group is capped to keep others from waiting long.
const GROUP_SIZE = 100;

export const ENGINE: Actor = { kind: 'engine' };

/** Ties the journal to its vault. Both methods run under the lock. */
export interface Binding {
  /** Gives the journal's key, and makes the vault if the home is new. */
  open(state: State): Promise<Signer>;
  /** Mends what a crash between the two stores has left. It runs before this process's first decision. */
  mend(tx: Tx): Promise<void>;
  appended(state: State): Promise<void>;
}

interface Job {
  /** Undefined for a read. */
  actor?: Actor;
  run(tx: Tx): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  wrote?: { requestId?: string };
}

function outcomeUnknown(cause: unknown, requestId: string | undefined): WaybillError {
  const why = cause instanceof WaybillError ? cause.message.replace(/\.$/, '') : systemCode(cause);
  return new WaybillError('outcome_unknown', {
    message: `The journal could not be written (${why ?? 'unknown cause'}). This step sent nothing, but its record may have survived.`,
    hint: 'Once the disk or database works again, retry with the same idempotency key. A new key could pay twice.',
    requestId,
  });
}

function indexSpoiled(): WaybillError {
  return new WaybillError('io_error', {
    message: "The journal's index turned out to be damaged, so this step was not written. Nothing was sent.",
    hint: 'Repeat the same call. The index is being built again.',
  });
}

/** The store is out of reach for now, which says nothing against what has been read from it. */
const isPassing = (error: unknown) =>
  error instanceof WaybillError && ['lock_timeout', 'database_unavailable'].includes(error.code);

/**
 * The one loop: take the lock, read what others appended, decide, append, sync, release. Reads queue with
 * the decisions, so nobody sees a line, or acts on one, before it is durable.
 */
export class Ledger {
  readonly #store: JournalStore;
  readonly #binding: Binding;
  readonly #clock: Clock;
  readonly #queue: Job[] = [];
  readonly #newReplica: () => Replica;
  #replica: Replica;
  /** The furthest that this process has seen the journal reach. */
  #furthest: { position: Position; seq: number } = { position: 0, seq: 0 };
  #signer: Signer | undefined;
  #mended = false;
  #draining: Promise<void> | undefined;
  /** Set once this process can no longer trust what it has read. */
  #fatal: unknown;

  constructor(store: JournalStore, binding: Binding, clock: Clock, newReplica: () => Replica) {
    this.#store = store;
    this.#binding = binding;
    this.#clock = clock;
    this.#newReplica = newReplica;
    this.#replica = newReplica();
  }

  /** `look` must not keep the state, which changes. The requests in it do not. */
  read<T>(look: (state: State) => T): Promise<T> {
    return this.#enqueue(undefined, (tx) => look(tx.state));
  }

  /** `decide` runs under the lock, so it may touch the vault and must not call a chain. */
  commit<T>(actor: Actor, decide: (tx: Tx) => T | Promise<T>): Promise<T> {
    return this.#enqueue(actor, decide);
  }

  /** The stored lines to the present end, from the nearest mark before a line and a time. */
  reread(seq: number, timeMs: number) {
    return this.read(({ publicKey }) => {
      const mark = this.#replica.markBefore(seq, timeMs);
      return { mark, publicKey, batches: this.#store.read(mark.position, this.#replica.position) };
    });
  }

  async close(): Promise<void> {
    this.#fatal ??= new WaybillError('invalid_argument', {
      message: 'This Waybill has been closed.',
      hint: 'Open a new one.',
    });
    await this.#draining;
    await this.#replica.close();
    await this.#store.close();
  }

  #enqueue<T>(actor: Actor | undefined, run: (tx: Tx) => T | Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#queue.push({ actor, run, reject, resolve: (value) => resolve(value as T) });
      this.#draining ??= this.#drain();
    });
  }

  async #drain(): Promise<void> {
    while (this.#queue.length > 0) {
      await endOfTick();
      const group = this.#queue.splice(0, GROUP_SIZE);
      try {
        for (const settle of await this.#serve(group)) settle();
        this.#replica.saveIfDue();
      } catch (error) {
        if (error instanceof SpoiledRun || error instanceof Overtaken) {
          for (const job of await this.#startOver(group)) job.reject(indexSpoiled());
          continue;
        }
        // Those still queued would each wait the same time for the same lock.
        if (isPassing(error)) group.push(...this.#queue.splice(0));
        for (const job of group) job.reject(error);
      }
    }
    this.#draining = undefined;
  }

  async #serve(group: Job[]): Promise<(() => void)[]> {
    if (this.#fatal) throw this.#fatal;
    const replica = this.#replica;
    replica.assertSound();
    if (group.every(({ actor }) => !actor) && (await this.#store.endsAt(replica.position))) {
      const { state } = replica;
      const settlers = await Promise.all(group.map((job) => attempt(job, () => job.run({ state } as Tx))));
      replica.assertSound();
      return settlers;
    }
    // A long history is read outside the lock, so that a starting process holds nobody up.
    if (replica.position === 0)
      await this.#catchUp(
        await replica.resume(() => this.#store.withLock(async (locked) => soundEnd(locked))),
      );
    return this.#store.withLock(async (locked) => {
      await this.#catchUp(soundEnd(locked));
      this.#signer ??= await this.#binding.open(replica.state);
      if (!this.#mended) await this.#mend(locked, this.#signer);
      return this.#decide(locked, this.#signer, group);
    });
  }

  /** Drops the state. Whoever only looked at it looks again, and those who wrote on the strength of it are returned. */
  async #startOver(group: Job[]): Promise<Job[]> {
    const old = this.#replica;
    this.#replica = this.#newReplica();
    this.#mended = false;
    await old.close();
    this.#queue.unshift(...group.filter(({ wrote }) => !wrote));
    return group.filter(({ wrote }) => wrote);
  }

  async #mend(locked: LockedStore, signer: Signer): Promise<void> {
    let failure: { error: unknown } | undefined;
    const job: Job = {
      actor: ENGINE,
      run: (tx) => this.#binding.mend(tx),
      resolve() {},
      reject(error) {
        failure = { error };
      },
    };
    for (const settle of await this.#decide(locked, signer, [job])) settle();
    if (failure) throw failure.error;
    this.#mended = true;
  }

  async #decide(locked: LockedStore, signer: Signer, group: Job[]): Promise<(() => void)[]> {
    const began = moment(this.#clock);
    const replica = this.#replica;
    const draft = new Draft(replica.replayer, signer);
    const sequels: [Job, () => Promise<void>][] = [];
    const settlers = new Map<Job, () => void>();
    for (const job of group) {
      const touched = (requestId?: string) => {
        job.wrote = { requestId: requestId ?? job.wrote?.requestId };
      };
      const tx = draft.begin(job.actor ?? ENGINE, locked.now(), touched, (work) => sequels.push([job, work]));
      settlers.set(job, await attempt(job, () => job.run(tx)));
      replica.assertSound();
    }
    if (draft.lines.length > 0) {
      const paused = ageMs(this.#clock, began) > MAX_READING_AGE_MS;
      try {
        if (paused) throw stalled();
        replica.reached(await locked.append(draft.lines, replica.position));
        this.#furthest = { position: replica.position, seq: replica.state.head.seq };
      } catch (error) {
        // The state is now ahead of the journal.
        return (await this.#startOver(group)).map(
          (job) => () => job.reject(paused ? error : outcomeUnknown(error, job.wrote?.requestId)),
        );
      }
    }
    for (const [job, work] of sequels)
      await work().catch((error: unknown) => settlers.set(job, () => job.reject(error)));
    // The lines stand whether or not the vault can be told of them now. The next append or start tells it.
    if (draft.lines.length > 0) await this.#binding.appended(replica.state).catch(() => undefined);
    return [...settlers.values()];
  }

  async #catchUp(end: Position): Promise<void> {
    const replica = this.#replica;
    if (end < this.#furthest.position) {
      this.#fatal = damaged({
        line: this.#furthest.seq,
        reason: 'was cut off after this process had read it',
      });
      throw this.#fatal;
    }
    try {
      await replica.readTo(end);
      this.#furthest = { position: replica.position, seq: replica.state.head.seq };
    } catch (error) {
      if (error instanceof SpoiledRun || error instanceof Overtaken || isPassing(error)) throw error;
      this.#fatal = error;
      if (hasCode(error, 'journal_damaged')) {
        const { line, reason } = error.details;
        await this.#store.markDamaged({ line: Number(line), reason: String(reason) }).catch(() => undefined);
      }
      throw error;
    }
  }
}

function soundEnd({ damage, end }: LockedStore): Position {
  if (damage) throw damaged(damage);
  return end;
}

/** Runs a job now, and returns the function that tells its caller once that is allowed. */
async function attempt(job: Job, run: () => unknown): Promise<() => void> {
  try {
    const value = await run();
    return () => job.resolve(value);
  } catch (error) {
    return () => job.reject(error);
  }
}
