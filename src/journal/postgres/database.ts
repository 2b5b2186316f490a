import { WaybillError } from '../../core/errors.js';
import { TELL_OPERATOR } from '../../core/next-step.js';
import type { StorageOptions } from '../../core/store.js';
import { Connection, type ConnectionOptions, type DatabaseAddress, reasonOf } from './connection.js';
import { remedyFor, sqlState, Unfit } from './unfit.js';

const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 250;

// Beyond the wait for the lock, which the server itself ends.
const ANSWER_MS = 3000;

const LOCK_NOT_AVAILABLE = '55P03';
const UNDEFINED_TABLE = '42P01';
/** A lost connection, a session that timed out, too many clients, or a server that is stopping or starting. */
const TRANSIENT = /^(08|25P03|53300|57)/;

function unavailable({ name }: DatabaseAddress, why: string): WaybillError {
  return new WaybillError('database_unavailable', {
    message: `There is no usable answer from ${name}: ${why}.`,
    hint: 'Once it answers again, repeat the same call with the same idempotency key. A new key could pay twice.',
  });
}

/** A session that is opened on first use, and again after it has failed. */
export interface Link {
  /** `work` is repeated while the database is briefly away, so it must be safe to do twice. */
  run<T>(work: (connection: Connection) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Opens sessions on one database, retries transient failures and turns the rest into Waybill errors. */
export class Database {
  readonly #links: Link[] = [];
  /** Until it has answered once, a failure is more likely a wrong URL than a restart, and is not retried. */
  #hasAnswered = false;
  /** Startup is over: this process has held the journal's lock, with the right to write. */
  isInUse = false;

  constructor(
    readonly address: DatabaseAddress,
    readonly options: StorageOptions,
  ) {}

  link(settings: ConnectionOptions['settings'] = {}): Link {
    const { clock, lockTimeoutMs } = this.options;
    const options = { clock, settings, timeoutMs: lockTimeoutMs + ANSWER_MS };
    let current: Connection | undefined;
    let opening: Promise<Connection> | undefined;
    let isClosed = false;
    const open = async () => {
      current = await Connection.open(this.address, options, !this.#hasAnswered).finally(() => {
        opening = undefined;
      });
      this.#hasAnswered = true;
      return current;
    };
    const connect = async () => {
      if (isClosed) throw unavailable(this.address, 'this process has closed its connection');
      if (current?.isAlive) return current;
      opening ??= open();
      return opening;
    };
    const link: Link = {
      run: (work) => this.#retry(() => connect().then(work)),
      async close() {
        isClosed = true;
        await opening?.catch(() => undefined);
        await current?.close();
      },
    };
    this.#links.push(link);
    return link;
  }

  async close(): Promise<void> {
    await Promise.all(this.#links.map((link) => link.close()));
  }

  explain(error: unknown): WaybillError {
    if (error instanceof WaybillError) return error;
    const { name } = this.address;
    const state = sqlState(error) ?? '';
    if (state === LOCK_NOT_AVAILABLE) {
      return new WaybillError('lock_timeout', {
        message: `Others have held the journal's lock in ${name} for more than ${this.options.lockTimeoutMs / 1000} s.`,
        hint: 'Repeat the same call. If it lasts, see whether the database awaits a standby, or a move is under way.',
      });
    }
    if (state === UNDEFINED_TABLE) {
      return new WaybillError('journal_missing', {
        message: `A table of the journal has gone from ${name}.`,
        hint: 'Restore the database, or restore a backup into an empty one.',
      });
    }
    const remedy = remedyFor(error);
    if (!remedy) return unavailable(this.address, reasonOf(error));
    if (!this.isInUse) {
      return new WaybillError('invalid_config', {
        message: `Waybill cannot use ${name}: ${reasonOf(error)}.`,
        hint: remedy,
      });
    }
    // A call may already have signed, and must not read as "not paid".
    return new WaybillError('database_unavailable', {
      message: `Waybill can no longer use ${name}: ${reasonOf(error)}.`,
      hint: [
        'Waiting will not mend this.',
        TELL_OPERATOR,
        `${remedy} A new URL or password needs a restart. Then repeat the same call with the same idempotency key. A new key could pay twice.`,
      ],
    });
  }

  async #retry<T>(attempt: () => Promise<T>): Promise<T> {
    const { clock, lockTimeoutMs } = this.options;
    const deadline = clock.elapsed() + lockTimeoutMs;
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      try {
        return await attempt();
      } catch (error) {
        const state = sqlState(error);
        const isTransient = state
          ? TRANSIENT.test(state)
          : !(error instanceof WaybillError || error instanceof Unfit);
        // One more try is always made: the failure may be that of a session that died while this process slept.
        const isLate = pauseMs > FIRST_PAUSE_MS && clock.elapsed() >= deadline;
        if (!isTransient || !this.#hasAnswered || isLate) throw this.explain(error);
      }
      await clock.sleep(pauseMs);
    }
  }
}
