import pg from 'pg';
import type { Clock } from '../../core/clock.js';
import { systemCode } from '../../core/errors.js';
import { scrub } from '../../core/text.js';
import { inTurn } from '../../util/in-turn.js';
import { atMost } from '../../util/timers.js';
import { connectBound } from './channel-binding.js';
import { assertOwnSession, examineServer } from './fitness.js';
import { REMEDIES, remedyForConnecting, Unfit } from './unfit.js';

export interface DatabaseAddress {
  /** It may hold a password, so it goes to the driver and nowhere else. */
  url: string;
  name: string;
  channelBinding?: 'require' | 'prefer' | 'disable';
  /** The operator has declared that its commits are durable although it runs with fsync off. */
  isDurable?: boolean;
}

export interface ConnectionOptions {
  clock: Clock;
  /** How long to wait for any one answer. */
  timeoutMs: number;
  /** Run-time parameters of the session. */
  settings: Record<string, string | number>;
}

export type Query = string | (pg.QueryConfig & { query_timeout?: number });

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

/** Neither the server's error messages nor the socket's hold the password. */
export function reasonOf(error: unknown): string {
  const text = (error instanceof Error && error.message) || (systemCode(error) ?? 'unknown cause');
  return scrub(text).replace(/\.$/, '');
}

export const literal = (value: string | undefined): string =>
  value === undefined ? 'NULL' : pg.escapeLiteral(value);

/** One session, which any failure ends for good. The server then frees its locks, and nothing more is sent on it. */
export class Connection {
  readonly #client: pg.Client;
  readonly #clock: Clock;
  readonly #inOrder = inTurn();
  #ended: Error | undefined;
  #warning: string | undefined;
  #pid = 0;

  private constructor(
    { url, channelBinding = 'disable' }: DatabaseAddress,
    { clock, timeoutMs }: ConnectionOptions,
  ) {
    this.#clock = clock;
    this.#client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'waybill',
      connectionTimeoutMillis: timeoutMs,
      query_timeout: timeoutMs,
      keepAlive: true,
      enableChannelBinding: channelBinding !== 'disable',
    });
    this.#client.on('error', (error) => this.destroy(error));
  }

  /** `probesPooler` may cost a second connection, for a moment. */
  static async open(
    address: DatabaseAddress,
    options: ConnectionOptions,
    probesPooler: boolean,
  ): Promise<Connection> {
    const connection = await Connection.#connect(address, options);
    try {
      const server = await examineServer(connection, address.isDurable);
      connection.#pid = server.pid;
      // A pooler announces a process id of its own. Our settings must not reach a session that others share.
      if (probesPooler && server.pid !== Reflect.get(connection.#client, 'processID')) {
        const other = await Connection.#connect(address, options);
        await assertOwnSession(connection, other).finally(() => other.close());
      }
      await connection.#prepare({ synchronous_commit: server.commit, ...options.settings });
      return connection;
    } catch (error) {
      connection.destroy();
      throw error;
    }
  }

  static async #connect(address: DatabaseAddress, options: ConnectionOptions): Promise<Connection> {
    let connection: Connection;
    try {
      connection = new Connection(address, options);
    } catch (error) {
      // The driver reads the URL and its certificate files here, and its error could quote either.
      throw new Unfit(`its URL cannot be used (${systemCode(error) ?? 'it is malformed'})`, REMEDIES.url);
    }
    const client = connection.#client;
    const connecting = address.channelBinding === 'require' ? connectBound(client) : client.connect();
    await connecting.catch((error: unknown) => {
      const remedy = remedyForConnecting(error, Reflect.get(client.connection.stream, 'authorizationError'));
      connection.destroy();
      throw remedy ? new Unfit(reasonOf(error), remedy) : error;
    });
    return connection;
  }

  /** The id of the server's process for this session. */
  get pid(): number {
    return this.#pid;
  }

  get isAlive(): boolean {
    return !this.#ended;
  }

  /** The rows of the last statement that has columns. Queries run in the order in which they were asked. */
  query<Row>(query: Query): Promise<Row[]> {
    return this.#inOrder(() => this.#run<Row>(query));
  }

  /** Sends a heartbeat query until the returned function is called. */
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

  async #prepare(settings: ConnectionOptions['settings']): Promise<void> {
    const all = Object.entries({ ...SETTINGS, ...settings });
    await this.query(all.map(([name, value]) => `SET ${name} = ${literal(`${value}`)};`).join(''));
    this.#client.on('notice', ({ code, message }) => {
      if (code === '01000') this.#warning = message;
    });
  }

  /** Calls `heard` for each NOTIFY on the channel, and when this session ends, since some may then be missed. */
  async listen(channel: string, heard: (senderPid?: number) => void): Promise<void> {
    this.#client.on('notification', ({ processId }) => heard(processId)).on('end', () => heard());
    await this.query(`LISTEN ${channel}`);
  }
}
