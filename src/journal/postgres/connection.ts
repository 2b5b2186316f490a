import pg from 'pg';
import { atMost, type Clock } from '../../core/clock.js';
import { systemCode, WaybillError } from '../../core/errors.js';
import { inTurn } from '../../core/in-turn.js';
import { scrub } from '../../core/text.js';

export interface DatabaseAddress {
  /** It may hold a password, so it goes to the driver and nowhere else. */
  url: string;
  name: string;
}

export interface ConnectionOptions {
  clock: Clock;
  /** How long to wait for any one answer. */
  patienceMs: number;
  /** Run-time parameters of the session. */
  settings: Record<string, string | number>;
}

export type Query = string | (pg.QueryConfig & { query_timeout?: number });

const OLDEST_VERSION = 14;
const GOODBYE_MS = 1000;

// Whatever the server's or the role's defaults are. Under a stricter isolation, a transaction that waited for
// the lock would not see what the last holder wrote.
const SETTINGS = {
  default_transaction_isolation: 'read committed',
  client_min_messages: 'warning',
  statement_timeout: 0,
  bytea_output: 'hex',
  tcp_user_timeout: 10_000,
};

export function unavailable({ name }: DatabaseAddress, why: string): WaybillError {
  return new WaybillError('database_unavailable', {
    message: `There is no usable answer from ${name}: ${why}.`,
    hint: 'Once it answers again, repeat the same call with the same idempotency key. A new key could pay twice.',
  });
}

export const sqlState = (error: unknown): string | undefined =>
  error instanceof pg.DatabaseError ? error.code : undefined;

/** Neither the server's words nor the socket's hold the password. */
export const reasonOf = (error: unknown): string =>
  scrub((error instanceof Error && error.message) || (systemCode(error) ?? 'unknown cause')).replace(
    /\.$/,
    '',
  );

export const literal = (value: string | undefined): string =>
  value === undefined ? 'NULL' : pg.escapeLiteral(value);

/** One session, which any failure ends for good. The server then frees its locks, and nothing more is sent on it. */
export class Connection {
  readonly #client: pg.Client;
  readonly #clock: Clock;
  readonly #inOrder = inTurn();
  #ended: Error | undefined;
  #warning: string | undefined;

  private constructor(url: string, { clock, patienceMs }: ConnectionOptions) {
    this.#clock = clock;
    this.#client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'waybill',
      connectionTimeoutMillis: patienceMs,
      query_timeout: patienceMs,
      keepAlive: true,
    });
    this.#client.on('error', (error) => this.destroy(error));
  }

  static async open(address: DatabaseAddress, options: ConnectionOptions): Promise<Connection> {
    let connection: Connection;
    try {
      connection = new Connection(address.url, options);
    } catch (error) {
      // The driver reads the URL and its certificate files here, and its words could quote either.
      throw new WaybillError('invalid_config', {
        message: `The URL of ${address.name} cannot be used (${systemCode(error) ?? 'it is malformed'}).`,
        hint: 'Check the percent-encoding and the options in WAYBILL_DATABASE_URL, and that the files it names can be read.',
      });
    }
    try {
      await connection.#client.connect();
      await connection.#prepare(address, options);
      return connection;
    } catch (error) {
      connection.destroy();
      throw error;
    }
  }

  get isAlive(): boolean {
    return !this.#ended;
  }

  /** The rows of the last statement that has columns. Queries run in the order in which they were asked. */
  query<Row>(query: Query): Promise<Row[]> {
    return this.#inOrder(() => this.#run<Row>(query));
  }

  /** Shows the server that this process is running, until the result is called. */
  keepBeating(everyMs: number): () => void {
    const timer = setInterval(() => this.query('SELECT').catch(() => clearInterval(timer)), everyMs).unref();
    return () => clearInterval(timer);
  }

  destroy(cause = new Error('the connection was closed')): void {
    this.#ended ??= cause;
    this.#client.connection.stream.destroy();
  }

  async close(): Promise<void> {
    await this.#inOrder(async () => undefined);
    if (this.isAlive) await atMost(this.#clock, GOODBYE_MS, this.#client.end());
    this.destroy();
  }

  async #run<Row>(query: Query): Promise<Row[]> {
    if (this.#ended) throw this.#ended;
    try {
      const results = [await this.#client.query(query)].flat();
      // A COMMIT whose wait for a standby is cancelled succeeds, and says so only in a warning.
      if (this.#warning) throw new Error(this.#warning);
      return results.findLast(({ fields }) => fields.length > 0)?.rows ?? [];
    } catch (error) {
      this.destroy(new Error(reasonOf(error)));
      throw error;
    }
  }

  async #prepare(address: DatabaseAddress, { settings }: ConnectionOptions): Promise<void> {
    const [server] = await this.query<{
      version: number;
      syncs: boolean;
      isStandby: boolean;
      commit: string;
    }>(
      `SELECT current_setting('server_version_num')::int / 10000 AS version, current_setting('fsync')::bool AS syncs,
        pg_is_in_recovery() AS "isStandby", current_setting('synchronous_commit') AS commit`,
    );
    if (!server || server.isStandby) throw new Error('it is a standby, and not the primary');
    if (server.version < OLDEST_VERSION || !server.syncs) {
      throw new WaybillError('invalid_config', {
        message: `The server of ${address.name} ${server.syncs ? `is PostgreSQL ${server.version}` : 'runs with fsync off'}.`,
        hint: `A journal needs PostgreSQL ${OLDEST_VERSION} or later, with fsync on.`,
      });
    }
    const commit = server.commit === 'remote_apply' ? server.commit : 'on';
    const all = Object.entries({ ...SETTINGS, synchronous_commit: commit, ...settings });
    await this.query(all.map(([name, value]) => `SET ${name} = ${literal(`${value}`)};`).join(''));
    this.#client.on('notice', ({ code, message }) => {
      if (code === '01000') this.#warning = message;
    });
  }

  /** Calls `heard` for each NOTIFY on the channel, and when this session ends, since some may then be missed. */
  async listen(channel: string, heard: () => void): Promise<void> {
    this.#client.on('notification', heard).on('end', heard);
    await this.query(`LISTEN ${channel}`);
  }
}
