import { setTimeout as delay } from 'node:timers/promises';
import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { sql } from '../../scripts/postgres-server.js';
import { newAddress, startChain } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { configFor, payer } from '../support/world.js';
import { commitsSignature, hostBeside, standbyOf, startWire, usePostgres } from './server.js';

const postgres = usePostgres();

const PAYMENTS = 300;
const NO_WAIT = 30;
const WORTH_A_RETRY =
  /outcome_unknown|database_unavailable|lock_timeout|revalidation_stale|Connection closed|Not connected/;

async function synchronousStandbyOf(url) {
  const standby = await standbyOf(url);
  await sql(url, `ALTER SYSTEM SET synchronous_standby_names = '*'`);
  await sql(url, 'SELECT pg_reload_conf()');
  await expect
    .poll(() => sql(url, 'SELECT sync_state FROM pg_stat_replication'))
    .toEqual([{ sync_state: 'sync' }]);
  return standby;
}

test('three hosts make 300 payments, each once, through a kill, a pause, a lost COMMIT, a restart and a failover', async () => {
  const [url, chain, keyHolder] = [postgres.urlOf('postgres'), await startChain(), makeHome()];
  const config = configFor(chain.id, chain.url);
  const hosts = await Promise.all(
    [0, 1, 2].map(async () => {
      const wire = await startWire(url);
      const home = hostBeside(keyHolder, wire.url, config);
      return { wire, home, server: await home.server() };
    }),
  );
  const [killed, paused, deaf] = hosts;
  const { accountId, addresses } = await killed.server.call('create_wallet', { label: 'payer' });
  await chain.fund(addresses.evm, '100');
  const recipients = Array.from({ length: PAYMENTS }, newAddress);
  const failures = [];

  // An agent that hears no answer asks the next host, with the same key.
  async function pay(index) {
    for (let attempt = 0; attempt < 200; attempt++) {
      const agent = payer(hosts[(index + attempt) % 3].server, accountId, chain.id, recipients[index]);
      try {
        return await agent.send(`invoice-${index}`);
      } catch (error) {
        if (!WORTH_A_RETRY.test(error.message)) throw error;
        failures.push(error.message);
        await delay(50);
      }
    }
    throw new Error(`payment ${index} was never taken: ${failures.at(-1)}`);
  }
  let next = 0;
  const payUpTo = (count) =>
    Promise.all(
      Array.from({ length: NO_WAIT }, async () => {
        while (next < count) await pay(next++);
      }),
    );
  const length = async () => Number((await sql(url, 'SELECT max(seq) FROM waybill.lines'))[0].max);

  let standby = null;
  const faults = [
    () =>
      killed.wire.when(commitsSignature, async ({ pass }) => {
        pass();
        await killed.server.kill();
        killed.server = await killed.home.server();
      }),
    () =>
      paused.wire.when(commitsSignature, async ({ pass }) => {
        const { pid } = paused.server;
        process.kill(pid, 'SIGSTOP');
        try {
          // It is inside its transaction and holds the lock, so nothing is written until the database takes that away.
          const before = await length();
          await expect.poll(() => deaf.server.call('create_wallet', { label: 'in the pause' })).toBeDefined();
          expect(await length()).toBeGreaterThan(before);
          pass();
        } finally {
          process.kill(pid, 'SIGCONT');
        }
      }),
    () => deaf.wire.when(commitsSignature, ({ loseReply }) => loseReply()),
    () =>
      killed.wire.when(commitsSignature, ({ pass }) => {
        pass();
        return postgres.crashAndRecover();
      }),
    () =>
      paused.wire.when(commitsSignature, async ({ pass }) => {
        pass();
        await postgres.crash();
        for (const { wire } of hosts) wire.leadTo(standby);
        await standby.promote();
      }),
  ];
  for (const [index, fault] of faults.entries()) {
    if (fault === faults.at(-1)) standby = await synchronousStandbyOf(url);
    await Promise.all([fault(), payUpTo(((index + 1) * PAYMENTS) / faults.length)]);
  }

  const open = async () => (await deaf.home.json(['requests', 'list', '--open'])).transactions;
  await expect.poll(() => chain.count(addresses.evm)).toBe(PAYMENTS);
  await expect.poll(open).toEqual([]);
  expect(await Promise.all(recipients.map(chain.balance))).toEqual(recipients.map(() => parseEther('0.01')));
  expect(await chain.count(addresses.evm, 'pending')).toBe(PAYMENTS);
  expect(failures.filter((failure) => failure.includes('outcome_unknown')).length).toBeGreaterThanOrEqual(2);
  expect(await paused.home.json(['journal', 'verify'])).toMatchObject({ ok: true, requests: PAYMENTS });
  expect([...failures, ...hosts.map(({ server }) => server.stderr)].join()).not.toContain(postgres.password);
  expect(hosts.flatMap(({ home }) => home.entries())).toEqual([]);

  // An index counts in bytes on a file and in lines on a database, so the one that a move leaves must not mislead.
  const repeat = (server) => payer(server, accountId, chain.id, recipients[0]).send('invoice-0');
  const { requestId } = await repeat(deaf.server);
  await Promise.all(hosts.map(({ server }) => server.close()));
  for (const [to, env] of [
    ['file', { WAYBILL_DATABASE_URL: undefined }],
    ['postgresql', {}],
  ]) {
    await deaf.home.json(['journal', 'move', '--to', to]);
    const server = await deaf.home.server({ env });
    expect(await repeat(server)).toMatchObject({ requestId, state: 'confirmed' });
    await server.close();
  }
  // Only a start from the index gets past this.
  await sql(deaf.wire.url, `UPDATE waybill.lines SET line = 'unreadable' WHERE seq = 2`);
  for (const { home } of [deaf, killed])
    expect(await repeat(await home.server())).toMatchObject({ requestId, state: 'confirmed' });
  expect(await chain.count(addresses.evm, 'pending')).toBe(PAYMENTS);
});
