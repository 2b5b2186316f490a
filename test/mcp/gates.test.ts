import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { HTTP_LIMITS } from '../../src/config/http-limits.js';
import { LIMITS } from '../../src/core/limits.js';
import { Allowance } from '../../src/mcp/http-allowance.js';
import { longPing, nestedPing } from '../support/fuzz/wire.js';
import { ask, INITIALIZE, message, serveHere } from '../support/serve-here.js';

const PING = message(1, 'ping');

async function dial(port) {
  const socket = connect(port, '127.0.0.1');
  onTestFinished(() => socket.destroy());
  await once(socket, 'connect');
  return socket;
}

test('each check refuses with its own status, and lets through what it should', async () => {
  const { caller, port } = await serveHere();
  const { bearer, open } = await caller();
  const { post } = await open();
  const cases = [
    [421, { host: `evil.example:${port}` }],
    [421, { host: `127.0.0.1.evil.example:${port}` }],
    [421, { host: `127.0.0.1:${port + 1}` }],
    [421, { host: 'localhost' }],
    [200, { host: `LocalHost:${port}` }],
    [200, { host: `[::1]:${port}` }],
    [403, { origin: 'http://evil.example' }],
    [403, { origin: 'null' }],
    [403, { origin: '' }],
    [403, { origin: `https://127.0.0.1:${port}` }],
    [403, { origin: `http://127.0.0.1:${port + 1}` }],
    [200, { origin: `http://localhost:${port}` }],
    [401, { authorization: undefined }],
    [401, { authorization: bearer }],
    [401, { authorization: `Bearer ${bearer.slice(0, -1)}` }],
    [200, { authorization: `bearer ${bearer}` }],
    [415, { 'content-type': 'text/plain' }],
    [415, { 'content-type': undefined }],
    [200, { 'content-type': 'application/json; charset=utf-8' }],
    [406, { accept: 'text/html' }],
    [200, { accept: '*/*' }],
    [200, { accept: 'text/event-stream, application/json;q=0.9' }],
    [400, { 'mcp-protocol-version': '1999-01-01' }],
    [200, { 'mcp-protocol-version': '2025-06-18' }],
    [400, { 'mcp-session-id': undefined }],
    [404, { 'mcp-session-id': '0'.repeat(32) }],
    [411, { 'transfer-encoding': 'chunked' }],
    [400, { padding: 'x'.repeat(HTTP_LIMITS.headerBytes) }],
    [200, { padding: 'x'.repeat(HTTP_LIMITS.headerBytes - 1024) }],
    // An earlier check answers first.
    [421, { host: 'evil.example', origin: 'null', authorization: undefined }],
    [403, { origin: 'null', authorization: undefined }],
    [401, { authorization: undefined, 'content-type': 'text/plain' }],
  ];

  const seen = [];
  for (const [, headers] of cases) seen.push([(await post(PING, headers)).status, headers]);

  expect(seen).toEqual(cases);
});

test('a refusal says what is wanted, and no reply may be cached or read by another origin', async () => {
  const { caller, url } = await serveHere();
  const { post } = await caller();

  const replies = [
    await ask(url, { body: INITIALIZE }),
    await post('', {}, { method: 'GET' }),
    await ask(url, { method: 'OPTIONS', headers: { origin: 'http://evil.example' } }),
    await ask(`${url}/more`),
    await post(INITIALIZE),
  ];

  expect(replies).toMatchObject([
    { status: 401, headers: { 'www-authenticate': 'Bearer realm="waybill"' } },
    { status: 405, headers: { allow: 'POST, DELETE' } },
    { status: 403 },
    { status: 404, json: { error: { message: expect.stringContaining('/mcp') } } },
    { status: 200, headers: { 'mcp-session-id': expect.stringMatching(/^[\da-f]{32}$/) } },
  ]);
  for (const { headers } of replies) {
    expect(headers['cache-control']).toBe('no-store');
    expect(Object.keys(headers).join()).not.toContain('access-control');
  }
});

test('a body is one message within the limits', async () => {
  const { post } = await (await (await serveHere()).caller()).open();
  const refused = (code) => ({ status: 400, json: { error: { code } } });

  expect(await post('{')).toMatchObject(refused(-32700));
  expect(await post('')).toMatchObject(refused(-32700));
  expect(await post(`[${PING}]`)).toMatchObject(refused(-32600));
  expect(await post(nestedPing(1, LIMITS.messageDepth + 1))).toMatchObject(refused(-32600));
  expect(await post(longPing(1, LIMITS.messageBytes + 1))).toMatchObject({ status: 413 });
  expect(await post(longPing(1, LIMITS.messageBytes))).toMatchObject({ json: { id: 1, result: {} } });
  expect(await post(`\uFEFF${PING}\r\n`)).toMatchObject({ json: { id: 1, result: {} } });
  const malformed = await post(message(1, 'initialize', {}));
  expect([malformed.status, malformed.headers['mcp-session-id']]).toEqual([400, undefined]);
});

test('a request that does not arrive in time is ended, and a call may take longer than that', async () => {
  const { port, caller, waits, stop } = await serveHere({ limits: { requestMs: 500 } });
  const call = (await (await caller()).open()).wait();
  await expect.poll(() => waits).toHaveLength(1);
  const head = `POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\n`;

  const answers = await Promise.all(
    ['', head, `${head}Content-Length: 9\r\n\r\n{`].map(async (start) => {
      const socket = await dial(port);
      socket.write(start);
      return (await text(socket)).split('\r\n')[0];
    }),
  );

  expect(answers).toEqual(Array(3).fill('HTTP/1.1 408 Request Timeout'));
  await stop();
  expect(await call).toMatchObject({ status: 200 });
});

test('past the limit on connections, an anonymous one is dropped, and if there is none the new one is turned away', async () => {
  const { port, caller, waits } = await serveHere({ limits: { connections: 2 } });
  const dropped = text(await dial(port));
  const session = await (await caller()).open();
  for (const id of [2, 3]) session.wait(id).catch(() => {});
  await expect.poll(() => waits.length).toBe(2);

  expect(await dropped).toBe('');
  expect(await text(await dial(port))).toMatch(/^HTTP\/1.1 503/);
});

test("one token's rate and calls in progress are bounded, and cost another nothing", async () => {
  const { caller, waits } = await serveHere({ limits: { requestsPerMinute: 3, inProgressPerToken: 1 } });
  const [greedy, other] = [await caller('greedy'), await caller('other')];
  const session = await greedy.open();
  const leaving = new AbortController();
  const call = session.wait(2, { signal: leaving.signal }).catch(() => undefined);
  await expect.poll(() => waits).toHaveLength(1);

  expect((await session.post(PING)).json.error.message).toContain('1 requests in progress');
  leaving.abort();
  await call;
  await expect.poll(session.ping).toBe(200);

  const limited = await session.post(PING);
  expect(limited).toMatchObject({ status: 429, json: { error: { data: { code: 'too_many_requests' } } } });
  expect(Number(limited.headers['retry-after'])).toBeGreaterThan(0);
  expect(await (await other.open()).ping()).toBe(200);
  await greedy.revoke();
  expect(await (await caller('greedy')).post(INITIALIZE)).toMatchObject({ status: 429 });
});

test("the rate's allowance comes back when it was promised, and never exceeds a minute's", async () => {
  let now = 0;
  const allowance = new Allowance({ elapsed: () => now }, { ...HTTP_LIMITS, requestsPerMinute: 2 });
  const tryAt = (ms) => {
    now = ms;
    return allowance.spend(async () => {}).catch(({ more }) => more.data.retryAfterSeconds);
  };

  const waits = [];
  for (const ms of [0, 0, 0, 15_000, 30_000, 900_000, 900_000, 900_000]) waits.push((await tryAt(ms)) ?? 0);

  expect(waits).toEqual([0, 0, 30, 15, 0, 0, 0, 30]);
});

test('a route gets its own paths, behind the Host check, and its fault is told only to the operator', async () => {
  const handle = ({ url }, response) => {
    if (url.endsWith('fault')) throw new Error('private words');
    response.end(JSON.stringify(url));
  };
  const { url, reports } = await serveHere({ routes: [{ prefix: '/page', handle }] });
  const get = (path, headers) => ask(new URL(path, url), { method: 'GET', headers });

  expect(await get('/page/a?b')).toMatchObject({ json: '/page/a?b' });
  expect(await get('/pages')).toMatchObject({ status: 404 });
  expect(await get('/page', { host: 'evil.example' })).toMatchObject({ status: 421 });
  const fault = await get('/page/fault');
  expect([fault.status, JSON.stringify(fault).includes('private')]).toEqual([500, false]);
  expect(reports).toEqual([expect.stringContaining('private words')]);
});

test('with a damaged journal nobody is let in', async () => {
  const { caller, home } = await serveHere();
  const { post } = await (await caller()).open();

  appendFileSync(home.journalFile, 'nonsense\n');

  expect(await post(PING)).toMatchObject({
    status: 503,
    json: { error: { data: { code: 'journal_damaged' } } },
  });
});
