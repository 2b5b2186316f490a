import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { sql, startPostgres, startStandby } from '../../scripts/postgres-server.js';
import { databaseIn } from '../../src/config/database.js';
import { PostgresStorage } from '../../src/journal/postgres/storage.js';
import { systemClock } from '../../src/util/timers.js';
import { makeHome } from '../support/home.js';

/** One server for the tests of a file. */
export function usePostgres() {
  const postgres = {};
  beforeAll(async () => void Object.assign(postgres, await startPostgres()));
  afterAll(() => postgres.stop?.());
  return postgres;
}

export function open(url, options = {}) {
  const storage = new PostgresStorage(databaseIn({ WAYBILL_DATABASE_URL: url }), {
    clock: systemClock,
    lockTimeoutMs: 60_000,
    report() {},
    ...options,
  });
  onTestFinished(() => storage.close());
  return storage;
}

/** Another host: a home of its own, with the same master key. */
export const hostBeside = (home, url, config) =>
  makeHome({ config, env: { WAYBILL_DATABASE_URL: url, WAYBILL_MASTER_KEY: home.env.WAYBILL_MASTER_KEY } });

/**
 * The network between a process and the database. `when` awaits the next query that `matches`, and has `act` decide
 * what becomes of it: `act` may `pass` it on, `cut` the connection, or pass it on and `loseReply`.
 */
export async function startWire(url) {
  const sockets = new Set();
  let [trap, port] = [null, Number(new URL(url).port)];
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    const cut = () => [near, far].map((socket) => socket.destroy());
    let onReply = (chunk) => near.write(chunk);
    let [unread, isGreeted] = [Buffer.alloc(0), false];
    for (const socket of [near, far]) sockets.add(socket.on('error', cut).on('close', cut));
    far.on('data', (chunk) => onReply(chunk));
    near.on('data', (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      // Every message but the first has a type before its length.
      for (let head = Number(isGreeted); unread.length >= head + 4; head = 1) {
        const size = head + unread.readUInt32BE(head);
        if (unread.length < size) return;
        const message = unread.subarray(0, size);
        [unread, isGreeted] = [unread.subarray(size), true];
        const pass = () => far.write(message);
        const loseReply = ({ silently = false } = {}) => {
          onReply = silently ? () => {} : cut;
          pass();
        };
        const sprung = trap?.matches(message.toString('latin1')) && trap;
        if (sprung) trap = null;
        if (sprung) sprung.resolve(sprung.act({ pass, cut, loseReply }));
        else pass();
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return {
    url: Object.assign(new URL(url), { port: server.address().port }).href,
    /** As a name does that follows the primary. */
    leadTo(server) {
      port = server.port;
      for (const socket of sockets) socket.destroy();
    },
    when: (matches, act) =>
      new Promise((resolve) => {
        trap = { matches, act, resolve };
      }),
  };
}

export async function standbyOf(url) {
  const standby = await startStandby(url);
  onTestFinished(() => standby.stop());
  return { ...standby, promote: () => sql(standby.urlOf('postgres'), 'SELECT pg_promote()') };
}

export const commits = (query) => query.includes('COMMIT');
export const commitsSignature = (query) =>
  commits(query) && query.includes(Buffer.from('"Signed"').toString('hex'));
