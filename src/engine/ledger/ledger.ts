import { setImmediate as endOfTick } from 'node:timers/promises';
import { ageMs, type Clock, moment } from '../../core/clock.js';
import type { Signer } from '../../core/ed25519.js';
import { invalidArgument, systemCode, WaybillError } from '../../core/errors.js';
import { MAX_READING_AGE_MS, stalled } from '../../core/freshness.js';
import type { JournalStore, LockedStore } from '../../core/store.js';
import type { Actor } from '../../journal/line.js';
import type { RequestEvent } from '../../machines/events.js';
import type { Request } from '../state/archive.js';
import type { State } from '../state/state.js';
import { type Commit, Draft } from './commit.js';
import { attempt, type Job, JobQueue, type Settle } from './queue.js';
import { isTransient, needsNewReplica, Reader } from './reader.js';
import type { Replica } from './replica.js';
import type { VaultLink } from './vault-link.js';

export const ENGINE: Actor = { kind: 'engine' };

// A large group takes tens of milliseconds, in which the node's replies to earlier sends would lie unread.
const LINES_BETWEEN_YIELDS = 8;

function outcomeUnknown(cause: unknown, requestId: string | undefined): WaybillError {
  const why = cause instanceof WaybillError ? cause.message.replace(/\.$/, '') : systemCode(cause);
  return new WaybillError('outcome_unknown', {
    message: `The journal could not be written (${why ?? 'unknown cause'}). This step sent nothing, but its record may have survived.`,
    hint: 'Once the disk or database works again, retry with the same idempotency key. A new key could pay twice.',
    requestId,
  });
}

function indexCorrupt(): WaybillError {
  return new WaybillError('io_error', {
    message: "The journal's index turned out to be damaged, so this step was not written. Nothing was sent.",
    hint: 'Repeat the same call. The index is being built again.',
  });
}

/**
 * The one loop: take the lock, read what others appended, decide, append, sync, release. Reads queue with
 * the decisions, so nobody sees a line, or acts on one, before it is durable.
 */
export class Ledger {
  readonly #reader: Reader;
  readonly #queue = new JobQueue((group) => this.#answer(group));
  #signer: Signer | undefined;
  #isVaultReconciled = false;
  /** The last group was served to its end, so the state is that of durable lines. */
  #isCaughtUp = false;

  constructor(
    private readonly store: JournalStore,
    private readonly vaultLink: VaultLink,
    private readonly clock: Clock,
    newReplica: () => Replica,
  ) {
    this.#reader = new Reader(store, newReplica);
  }

  read<T>(look: (state: State) => T): Promise<T> {
    return this.#queue.add(undefined, (commit) => look(commit.state));
  }

  /** `decide` runs under the lock, so it may touch the vault and must not call a chain. */
  commit<T>(actor: Actor, decide: (commit: Commit) => T | Promise<T>): Promise<T> {
    return this.#queue.add(actor, decide);
  }

  /** Records what was found outside the lock. If the request has changed since, the next pass looks again. */
  recordIfUnchanged(seen: Request, event: RequestEvent): Promise<void> {
    return this.commit(ENGINE, (commit) => {
      if (commit.state.isUnchanged(seen)) commit.record(seen.id, event);
    });
  }

  /** The stored lines to the present end, from the nearest mark before a line and a time. */
  reread(seq: number, timeMs: number) {
    return this.read(({ publicKey }) => {
      const { replica } = this.#reader;
      const mark = replica.markBefore(seq, timeMs);
      return { mark, publicKey, batches: this.store.read(mark.position, replica.position) };
    });
  }

  async close(): Promise<void> {
    this.#reader.refuseAll(invalidArgument('This Waybill has been closed.', 'Open a new one.'));
    await this.#queue.drained();
    if (this.#isCaughtUp) await this.#reader.replica.saveOnClose();
    await this.#reader.replica.close();
    await this.store.close();
  }

  async #answer(group: Job[]): Promise<void> {
    try {
      for (const settle of await this.#serve(group)) settle();
      this.#isCaughtUp = true;
      this.#reader.replica.saveIfDue();
    } catch (error) {
      this.#isCaughtUp = false;
      if (needsNewReplica(error)) {
        for (const job of await this.#startOver(group)) job.reject(indexCorrupt());
        return;
      }
      // Those still queued would each wait the same time for the same lock.
      if (isTransient(error)) group.push(...this.#queue.takeAll());
      for (const job of group) job.reject(error);
    }
  }

  async #serve(group: Job[]): Promise<Settle[]> {
    this.#reader.assertSound();
    const { replica } = this.#reader;
    if (group.every(({ actor }) => !actor) && (await this.store.endsAt(replica.position))) {
      const { state } = replica;
      const settlers = await Promise.all(group.map((job) => attempt(job, { state } as Commit)));
      replica.assertSound();
      return settlers;
    }
    if (replica.position === 0) await this.#reader.readHistory();
    return this.store.withLock(async (locked) => {
      await this.#reader.catchUp(locked);
      this.#signer ??= await this.vaultLink.open(replica.state);
      if (!this.#isVaultReconciled) await this.#reconcileVault(locked, this.#signer);
      await this.vaultLink.caughtUp(replica.state);
      return this.#decide(locked, this.#signer, group);
    });
  }

  /** Drops the state. Jobs that only read it are queued again, and those that wrote are returned. */
  async #startOver(group: Job[]): Promise<Job[]> {
    this.#isVaultReconciled = false;
    await this.#reader.startOver();
    this.#queue.putBack(group.filter(({ wrote }) => !wrote));
    return group.filter(({ wrote }) => wrote);
  }

  async #reconcileVault(locked: LockedStore, signer: Signer): Promise<void> {
    let failure: { error: unknown } | undefined;
    const job: Job = {
      actor: ENGINE,
      run: (commit) => this.vaultLink.reconcileVault(commit, this.#reader.replica),
      resolve() {},
      reject(error) {
        failure = { error };
      },
    };
    for (const settle of await this.#decide(locked, signer, [job])) settle();
    if (failure) throw failure.error;
    this.#isVaultReconciled = true;
  }

  async #decide(locked: LockedStore, signer: Signer, group: Job[]): Promise<Settle[]> {
    const began = moment(this.clock);
    const { replica } = this.#reader;
    const draft = new Draft(replica.replayer, signer);
    const hooks: [Job, () => Promise<void>][] = [];
    const settlers = new Map<Job, Settle>();
    let yieldedAt = 0;
    for (const job of group) {
      if (draft.lines.length - yieldedAt >= LINES_BETWEEN_YIELDS) {
        yieldedAt = draft.lines.length;
        await endOfTick();
      }
      const touched = (requestId?: string) => {
        job.wrote = { requestId: requestId ?? job.wrote?.requestId };
      };
      const afterCommit = (work: () => Promise<void>) => hooks.push([job, work]);
      const commit = draft.begin(job.actor ?? ENGINE, locked.now(), touched, afterCommit);
      settlers.set(job, await attempt(job, commit));
      replica.assertSound();
    }
    if (draft.lines.length > 0) {
      const paused = ageMs(this.clock, began) > MAX_READING_AGE_MS;
      try {
        if (paused) throw stalled();
        this.#reader.appended(await locked.append(draft.lines, replica.position));
      } catch (error) {
        // The state is now ahead of the journal.
        return (await this.#startOver(group)).map(
          (job) => () => job.reject(paused ? error : outcomeUnknown(error, job.wrote?.requestId)),
        );
      }
    }
    for (const [job, work] of hooks)
      await work().catch((error: unknown) => settlers.set(job, () => job.reject(error)));
    // The lines stand whether or not the vault can be told of them now. The next append or start tells it.
    if (draft.lines.length > 0) await this.vaultLink.appended(replica.state).catch(() => undefined);
    return [...settlers.values()];
  }
}
