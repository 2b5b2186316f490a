import { sha256 } from '../../core/digest.js';
import { invariant } from '../../core/errors.js';
import type { Batches, Damage, Maintenance, Move, Position } from '../../core/store.js';
import { type Connection, literal, type Query } from './connection.js';
import type { Database } from './database.js';
import type { Lineage } from './lineage.js';
import { CHANNEL, insertLines, JOURNAL_LOCK, type Status } from './schema.js';

// The lock is the session's and outlasts the commit. The new transaction keeps a silent holder under the time-out.
const COMMIT = 'COMMIT AND CHAIN';

const REWRITE_MS = 600_000;

/**
 * The journal's lock, for as long as it is held. Every write goes through the session that holds it, so a process
 * that has lost the lock cannot write. Each is one message, so that none can stall half-way, where no time-out runs.
 */
export class Hold implements Maintenance {
  readonly end: Position;
  readonly damage: Damage | undefined;
  readonly move: Move | undefined;
  readonly #takenAt: number;
  #end: Position;

  constructor(
    private readonly database: Database,
    private readonly connection: Connection,
    private readonly lineage: Lineage,
    private readonly status: Status,
  ) {
    this.end = this.#end = status.end;
    this.damage = status.damage ?? undefined;
    this.move = status.move ?? undefined;
    this.#takenAt = database.options.clock.elapsed();
  }

  /** The database's, so that all hosts judge an expiry or a day's spending by one clock. */
  readonly now = (): number =>
    Math.floor(this.status.nowMs + this.database.options.clock.elapsed() - this.#takenAt);

  readonly append = async (lines: readonly Uint8Array[], expectedEnd: Position): Promise<Position> => {
    invariant(expectedEnd === this.#end, 'the journal ends where its writer expects');
    const last = lines.at(-1);
    if (!last) return expectedEnd;
    await this.commit(`${insertLines(lines, expectedEnd)}; NOTIFY ${CHANNEL}`);
    this.#end += lines.length;
    this.lineage.saw({ generation: this.status.generation, end: this.#end, lastHash: sha256(last) });
    return this.#end;
  };

  readonly setMove = (move: Move | undefined): Promise<void> =>
    this.commit(`UPDATE waybill.home SET move = ${literal(move && JSON.stringify(move))}; NOTIFY ${CHANNEL}`);

  readonly removeVault = (): Promise<void> =>
    this.commit(`DELETE FROM waybill.documents WHERE name = 'vault'`);

  readonly rewrite = async (kept: number, more: Batches, aside?: string): Promise<string | undefined> => {
    const rest = `FROM waybill.lines WHERE seq >= (SELECT seq FROM waybill.lines ORDER BY seq OFFSET ${kept} LIMIT 1)`;
    const [last] = await this.#query<{ end: Position }>({
      text: `${aside ? `INSERT INTO waybill.set_aside SELECT ${literal(aside)}, seq, line ${rest};` : ''}
        DELETE ${rest}; SELECT coalesce(max(seq), 0)::float8 AS "end" FROM waybill.lines`,
      query_timeout: REWRITE_MS,
    });
    let end = last?.end ?? 0;
    for await (const lines of more) {
      await this.#query(insertLines(lines, end));
      end += lines.length;
    }
    await this.commit(`UPDATE waybill.home SET generation = DEFAULT; NOTIFY ${CHANNEL}`);
    this.#end = end;
    this.lineage.forget();
    return aside && `waybill.set_aside, under the name ${aside}`;
  };

  async commit(statements: string): Promise<void> {
    await this.#query(`${statements}; ${COMMIT}`);
  }

  /**
   * A line whose COMMIT was never acknowledged can be visible before a synchronous standby has it.
   * A commit of our own waits for all that came before.
   */
  async settle(): Promise<void> {
    if (this.status.acknowledged !== this.end) await this.commit('UPDATE waybill.home SET version = version');
  }

  /** A sequence keeps its value through a rollback, so the note to the next holder costs no sync. */
  async release(): Promise<void> {
    const note =
      this.#end === this.status.acknowledged ? '' : `SELECT setval('waybill.acknowledged', ${this.#end});`;
    // A failure ends the session, which frees the lock as well.
    await this.connection
      .query(`${note} ROLLBACK; SELECT pg_advisory_unlock(${JOURNAL_LOCK})`)
      .catch(() => undefined);
  }

  #query<Row>(query: Query): Promise<Row[]> {
    return this.connection.query<Row>(query).catch((error: unknown) => {
      throw this.database.explain(error);
    });
  }
}
