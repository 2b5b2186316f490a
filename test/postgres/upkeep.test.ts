import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { sql } from '../../scripts/postgres-server.js';
import { newHome, REGISTRY } from '../../src/app/product.js';
import { current, waitFor } from '../../src/engine/commands/status.js';
import { Engine } from '../../src/engine/engine.js';
import { JOURNAL_LOCK } from '../../src/journal/postgres/schema.js';
import { systemClock } from '../../src/util/timers.js';
import { signIn, startDesk, TOOLS } from '../support/console.js';
import { makeHome, newMasterKey } from '../support/home.js';
import { startHttp } from '../support/http.js';
import { PASSPHRASE } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { configFor, startWorld } from '../support/world.js';
import { hostBeside, open, standbyOf, startWire, usePostgres } from './server.js';

const postgres = usePostgres();

async function startOnDatabase() {
  const url = await postgres.newDatabase();
  const world = await startWorld({ env: { WAYBILL_DATABASE_URL: url } });
  return { ...world, url, rent: await world.agent.send('rent', { waitSeconds: 25 }) };
}

test('a standby that lacks a payment is noticed once promoted, and a retry does not pay again', async () => {
  const wire = await startWire(postgres.urlOf('postgres'));
  const { agent, newAgent, home, chain, recipient } = await startWorld({
    env: { WAYBILL_DATABASE_URL: wire.url },
  });
  await agent.send('first', { waitSeconds: 25 });
  const standby = await standbyOf(postgres.urlOf('postgres'));
  // From here on it receives nothing, like one that lags.
  await standby.promote();
  await agent.send('rent', { waitSeconds: 25 });

  wire.leadTo(standby);

  await expect(agent.send('rent')).rejects.toThrow('journal_damaged');
  expect(await home.refusal(['account', 'list'])).toMatchObject({ code: 'journal_damaged' });
  await agent.server.close();
  // What is left is sound, and a routine check must not take that for the whole.
  expect(await home.refusal(['journal', 'verify'])).toMatchObject({
    code: 'journal_damaged',
    message: expect.stringContaining('since been lost'),
  });
  expect((await home.run(['doctor'])).code).toBe(1);
  expect((await home.json(['journal', 'repair', '--yes'])).linesLost).toBeGreaterThanOrEqual(5);
  expect(await home.json(['replay'])).toMatchObject({ freeze: { cause: 'repaired' } });
  await home.json(['unfreeze', '--force']);
  // The lost key is unknown, so there is only the chain to go by.
  await expect((await newAgent()).send('rent')).rejects.toThrow('nonce_drift');
  expect(await chain.balance(recipient)).toBe(2n * 10n ** 16n);
});

test('audits, a backup, its restore into a database and into files, and a new master key all work', async () => {
  const { home, rent, accountId, url } = await startOnDatabase();
  const [backup, keyFile, key] = [join(home.root, 'backup'), join(home.root, 'next.key'), newMasterKey()];

  expect((await home.run(['replay', rent.requestId])).stdout).toContain('confirmed');
  const { hash } = await home.json(['backup', 'create', backup]);
  for (const place of [await postgres.newDatabase(), undefined]) {
    const restored = hostBeside(home, place);
    expect(await restored.json(['backup', 'restore', backup])).toMatchObject({ accounts: 1, frozen: true });
    expect(await restored.json(['journal', 'verify', '--head', hash])).toMatchObject({ requests: 1 });
  }
  expect(await home.refusal(['backup', 'restore', backup])).toMatchObject({ code: 'file_exists' });

  writeFileSync(keyFile, key);
  await home.json(['vault', 'rotate', '--new-key-file', keyFile]);
  expect(await home.refusal(['account', 'list'])).toMatchObject({ code: 'wrong_master_key' });
  const host = makeHome({ env: { WAYBILL_DATABASE_URL: url, WAYBILL_MASTER_KEY: key } });
  expect((await host.json(['account', 'list'])).accounts).toMatchObject([{ accountId }]);
  expect(await host.refusal(['freeze'], { env: { WAYBILL_DATABASE_URL: undefined } })).toMatchObject({
    code: 'journal_moved',
  });
});

test('an edited row stops every host, and a repair sets the rest aside and retires its keys', async () => {
  const { home, url, agent, newAgent } = await startOnDatabase();
  const [{ seq }] = await sql(
    url,
    `UPDATE waybill.lines SET line = convert_to(replace(convert_from(line, 'UTF8'), '"0.01"', '"0.02"'), 'UTF8')
      WHERE position('"Simulated"' IN line) > 0 RETURNING seq::int`,
  );
  await sql(url, `CREATE ROLE auditor LOGIN PASSWORD '${postgres.password}' IN ROLE pg_read_all_data`);
  const auditor = hostBeside(home, Object.assign(new URL(url), { username: 'auditor' }).href);

  expect(await auditor.run(['journal', 'verify'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(`could not be marked[^]*journal_damaged: Line ${seq} `),
  });
  expect(await home.refusal(['journal', 'verify'])).toMatchObject({ code: 'journal_damaged', line: seq });
  await expect(agent.send('wages')).rejects.toThrow('journal_damaged');
  const { linesLost } = await home.json(['journal', 'repair']);

  expect(await sql(url, 'SELECT seq FROM waybill.set_aside')).toHaveLength(linesLost);
  await expect(agent.send('wages')).rejects.toThrow('journal_mismatch');
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, requests: 0 });
  await home.json(['unfreeze', '--force']);
  await expect((await newAgent()).send('rent')).rejects.toThrow('idempotency_key_retired');
});

test('of two hosts with a webhook one delivers, the other goes on when it stops, and one at fault keeps no lease', async () => {
  const { home, url, agent, chain } = await startOnDatabase();
  const heard = [];
  const receiver = await startHttp(async (request, response) => {
    heard.push((await json(request)).data);
    response.writeHead(204).end();
  });
  const top = `[webhook]\nurl = "${receiver.url}"`;
  const env = { WAYBILL_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString('base64')}` };
  const serve = () => startServe(hostBeside(home, url, configFor(chain.id, chain.url, { top })), { env });
  const servers = [await serve(), await serve()];

  const wages = await agent.send('wages', { waitSeconds: 25 });
  const cursor = `SELECT FROM waybill.documents, waybill.lines
    WHERE name = 'webhook' AND seq = (content::json->>'seq')::int AND position('${wages.requestId}' IN line) > 0`;
  await expect.poll(() => sql(url, cursor)).toHaveLength(1);
  const leader = servers.find(({ consoleUrl }) => heard[0].url.startsWith(consoleUrl));
  expect((await leader.stop()).code).toBe(0);
  const tax = await agent.send('tax', { waitSeconds: 25 });

  await expect.poll(() => heard.map(({ requestId }) => requestId)).toEqual([wages.requestId, tax.requestId]);

  // The journal's lock has a key of its own, so these are the lane's lease and the webhook's.
  const leases = () =>
    sql(
      url,
      `SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE locktype = 'advisory' AND datname = current_database() AND classid <> ${JOURNAL_LOCK >> 32n}`,
    );
  await expect.poll(leases).toHaveLength(1);
  await chain.rpc('evm_setAutomine', false);
  await agent.send('unmined');
  await expect.poll(leases).toHaveLength(2);
  await sql(url, 'UPDATE waybill.home SET generation = DEFAULT');
  await expect.poll(leases).toEqual([]);
});

test("one host's console approves what an agent asked of another, and shows it", async () => {
  const url = await postgres.newDatabase();
  const { home, guest, received } = await startDesk({ env: { WAYBILL_DATABASE_URL: url } });
  const host = hostBeside(home, url, readFileSync(join(home.path, 'config.toml'), 'utf8'));
  const { call } = await signIn((await startServe(host, { tools: TOOLS })).origin);

  const simulated = await guest.simulate('rent');
  const { requestId } = await guest.execute(simulated);
  expect((await call('overview')).inbox).toMatchObject([{ requestId }]);
  await call('approve', { requestId, digest: simulated.preflight.intentDigest, passphrase: PASSPHRASE });

  expect(await guest.status({ requestId }, 25)).toMatchObject({ state: 'confirmed' });
  expect(await received()).toBe(10n ** 16n);
  expect(JSON.stringify(await call('history'))).toContain(requestId);
  expect(JSON.stringify(await call('timeline', { requestId }))).toContain('confirmed');
  expect(JSON.stringify(await call('spending'))).toContain('0.01');
  expect(await call('verify')).toMatchObject({ requests: 1 });
  await call('freeze');
  expect(await guest.send('wages')).toMatchObject({ state: 'simulated', waiting: { reason: 'frozen' } });
});

test('callers who wait on one host are woken by what another writes, and only those whom it concerns', async () => {
  const url = await postgres.newDatabase();
  const { agent, home } = await startWorld({ env: { WAYBILL_DATABASE_URL: url } });
  const [rent, wages] = [await agent.simulate('rent'), await agent.simulate('wages')];
  // A long sleep never ends by itself, so only a notification can end a wait.
  let asleep = 0;
  const sleep = (ms, options) => {
    if (ms > 100) asleep++;
    return systemClock.sleep(ms > 100 ? 1e6 : ms, options);
  };
  const store = open(url);
  const vault = newHome(home.env, () => {}).vault(store);
  const engine = await Engine.open({
    registry: REGISTRY,
    store,
    vault,
    drivers: [],
    clock: { ...systemClock, sleep },
    report() {},
  });
  const stop = new AbortController();
  const wait = async ({ requestId }) =>
    (await waitFor(engine, await current(engine, requestId), { until: Infinity, signal: stop.signal })).state;
  const [woken, other] = [[wait(rent), wait(rent)], wait(wages)];
  await expect.poll(() => asleep).toBe(3);

  await agent.execute(rent, 25);

  expect(await Promise.all(woken)).toEqual(['confirmed', 'confirmed']);
  expect(asleep).toBe(3);
  stop.abort();
  expect(await other).toBe('simulated');
  await engine.close();
});
