import { invariant } from '../../core/errors.js';
import { MAX_CLOCK_SKEW_MS } from '../../core/freshness.js';
import type {
  Damage,
  JournalStore,
  LockedStore,
  Move,
  Position,
  StorageOptions,
  StoredLine,
} from '../../core/store.js';
import { damaged } from '../line.js';
import { assertAtHome } from '../refusals.js';
import { type Connection, type DatabaseAddress, literal } from './connection.js';
import { Database, type Link } from './database.js';
import { assertMayWrite } from './fitness.js';
import { Hold } from './hold.js';
import { Lineage } from './lineage.js';
import { CHANNEL, createSchema, hasSchema, JOURNAL_LOCK, SELECT_LINES, statusQuery } from './schema.js';

// How long a holder of the lock may be silent. Less than others wait for it, and than clocks may differ.
const silenceMs = (lockTimeoutMs: number) => Math.round(Math.min(Math.max(lockTimeoutMs / 2, 1000), 5000));

const setDamage = (damage: Damage | undefined) =>
  `UPDATE waybill.home SET damage = ${literal(damage && JSON.stringify(damage))}`;

/** A journal in PostgreSQL. A position is a line's number. */
export class PostgresStore implements JournalStore {
  readonly name: string;
  protected readonly database: Database;
  /** For all that needs no lock. */
  protected readonly reader: Link;
  protected readonly lineage: Lineage;
  readonly #writer: Link;
  #hold: Hold | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #hasSchema = false;
  #toldOfSkew = false;
  #writerPid: number | undefined;
  #listening: Connection | undefined;

  constructor(address: DatabaseAddress, options: StorageOptions) {
    this.name = address.name;
    this.database = new Database(address, options);
    this.lineage = new Lineage(address.name);
    this.reader = this.database.link({ lock_timeout: Math.ceil(options.lockTimeoutMs) });
    this.#writer = this.database.link({
      lock_timeout: Math.ceil(options.lockTimeoutMs),
      idle_in_transaction_session_timeout: silenceMs(options.lockTimeoutMs),
    });
  }

  /** Queries every time, since a notification may arrive after another host has already reported its write to a caller. */
  async endsAt(position: Position): Promise<boolean> {
    const status = await this.status();
    if (!status) return position === 0;
    if (status.end !== position || status.damage || status.move || status.lost) return false;
    this.lineage.saw(status);
    return true;
  }

  async *read(from: Position, to: Position): AsyncIterable<StoredLine[]> {
    for (let position = from; position < to; ) {
      const query = { name: 'lines', text: SELECT_LINES, values: [position, to] };
      const lines = await this.reader.run((connection) => connection.query<StoredLine>(query));
      position = lines.at(-1)?.end ?? to;
      yield lines;
    }
  }

  withLock<T>(work: (locked: LockedStore) => Promise<T>): Promise<T> {
    return this.withMaintenance((hold) => {
      this.assertAtHome(hold.move);
      this.database.isInUse = true;
      return work(hold);
    });
  }

  withMaintenance<T>(work: (hold: Hold) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#turn = this.#turn
        .then(() => this.#whileHeld((hold) => work(hold).then(resolve, reject)))
        .catch(reject);
    });
  }

  listen(heard: () => void): void {
    const begin = async (connection: Connection) => {
      if (this.#listening === connection) return;
      this.#listening = connection;
      await connection.listen(CHANNEL, (senderPid) => {
        if (senderPid !== this.#writerPid) heard();
      });
      // Lines may have come while nobody listened.
      heard();
    };
    if (!this.#listening?.isAlive) this.reader.run(begin).catch(() => undefined);
  }

  async markDamaged(damage: Damage): Promise<void> {
    await this.reader.run((connection) => connection.query(setDamage(damage)));
  }

  async damage(): Promise<Damage | undefined> {
    return (await this.status())?.damage ?? undefined;
  }

  async clearDamage(): Promise<void> {
    await this.reader.run((connection) => connection.query(setDamage(undefined)));
  }

  async close(): Promise<void> {
    await this.#turn;
    await this.database.close();
  }

  protected get hold(): Hold {
    invariant(this.#hold, "the journal's lock is held");
    return this.#hold;
  }

  /** Undefined until the first write. */
  protected status() {
    const ask = (line: Position) => ({ name: 'status', text: statusQuery('$1'), values: [line] });
    return this.reader.run(async (connection) =>
      (await this.hasSchema(connection)) ? this.lineage.status(connection, ask) : undefined,
    );
  }

  protected async hasSchema(connection: Connection): Promise<boolean> {
    if (!this.#hasSchema && (await hasSchema(connection, this.name))) this.#hasSchema = true;
    return this.#hasSchema;
  }

  protected async ensureSchema(connection: Connection): Promise<void> {
    if (!(await this.hasSchema(connection))) await createSchema(connection);
  }

  protected assertAtHome(move: Move | null | undefined): void {
    const hint = 'Unset WAYBILL_DATABASE_URL, on the host and in the home that the journal was moved to.';
    assertAtHome(this.name, move ?? undefined, hint);
  }

  /** The caller has its result before the lock is freed, which saves it a round trip. */
  async #whileHeld(work: (hold: Hold) => Promise<void>): Promise<void> {
    const [hold, connection] = await this.#writer.run((connection) =>
      this.#take(connection).catch((error: unknown) => {
        connection.destroy();
        throw error;
      }),
    );
    const stopBeating = connection.keepBeating(silenceMs(this.database.options.lockTimeoutMs) / 4);
    this.#hold = hold;
    try {
      await work(hold);
    } finally {
      this.#hold = undefined;
      stopBeating();
      await hold.release();
    }
  }

  async #take(connection: Connection): Promise<[Hold, Connection]> {
    await this.ensureSchema(connection);
    if (this.#writerPid === undefined) await assertMayWrite(connection);
    this.#writerPid = connection.pid;
    const status = await this.lineage.status(
      connection,
      (line) => `BEGIN; SELECT pg_advisory_lock(${JOURNAL_LOCK}); ${statusQuery(line)}`,
    );
    const hold = new Hold(this.database, connection, this.lineage, status);
    if (status.lost) {
      // Only a process that saw the line knows of the loss. Unless it is marked, a host that starts later would sign.
      if (!status.damage) await hold.commit(setDamage(status.lost));
      throw damaged(status.lost);
    }
    await hold.settle();
    this.lineage.saw(status);
    this.#noteSkew(hold.now());
    return [hold, connection];
  }

  #noteSkew(nowMs: number): void {
    const { clock, report } = this.database.options;
    const skewMs = Math.abs(clock.now() - nowMs);
    if (skewMs <= MAX_CLOCK_SKEW_MS || this.#toldOfSkew) return;
    this.#toldOfSkew = true;
    report(
      `This machine's clock is ${Math.round(skewMs / 1000)} s from that of ${this.name}, which the journal follows. Set the wrong one, or payments may be refused.`,
    );
  }
}
