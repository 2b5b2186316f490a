import { sha256 } from '../../core/digest.js';
import type { Leases } from '../../core/store.js';
import { inTurn } from '../../util/in-turn.js';
import type { Connection } from './connection.js';
import type { Database, Link } from './database.js';

const STALE_MS = 4000;

const keyOf = (name: string) => BigInt(`0x${sha256(name).slice(0, 15)}`);

/** Advisory locks of a session of their own, which the server ends when its process falls silent. */
export class PostgresLeases implements Leases {
  readonly #link: Link;
  readonly #held = new Map<string, Connection>();
  #beating: Connection | undefined;
  /** A session can take one lock twice, and must then free it twice. */
  readonly #inOrder = inTurn();

  constructor(database: Database) {
    this.#link = database.link({ idle_session_timeout: STALE_MS });
  }

  acquire(name: string): Promise<boolean> {
    return this.#inOrder(async () => this.#held.get(name)?.isAlive || this.#take(name));
  }

  release(name: string): Promise<void> {
    return this.#inOrder(async () => {
      const connection = this.#held.get(name);
      this.#held.delete(name);
      // A failure ends the session, which frees it as well.
      await connection?.query(`SELECT pg_advisory_unlock(${keyOf(name)})`).catch(() => undefined);
    });
  }

  #take(name: string): Promise<boolean> {
    return this.#link.run(async (connection) => {
      if (this.#beating !== connection) connection.keepBeating(STALE_MS / 4);
      this.#beating = connection;
      const [row] = await connection.query<{ taken: boolean }>(
        `SELECT pg_try_advisory_lock(${keyOf(name)}) AS taken`,
      );
      if (row?.taken) this.#held.set(name, connection);
      return row?.taken ?? false;
    });
  }
}
