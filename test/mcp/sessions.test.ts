import { expect, test } from 'vitest';
import { HTTP_LIMITS } from '../../src/config/http-limits.js';
import { WaybillError } from '../../src/core/errors.js';
import { httpClient } from '../support/serve.js';
import { message, serveHere } from '../support/serve-here.js';

async function openMany({ open }, count) {
  const sessions = [];
  while (sessions.length < count) sessions.push(await open());
  return sessions;
}

const pings = (sessions) => Promise.all(sessions.map(({ ping }) => ping()));

test("another token's session looks like none, and only its own token can end it", async () => {
  const { caller } = await serveHere();
  const [mine, theirs] = [await (await caller('mine')).open(), await (await caller('theirs')).open()];
  const borrowed = { 'mcp-session-id': theirs.id };

  const unknown = await mine.post(message(1, 'ping'), { 'mcp-session-id': 'f'.repeat(32) });
  expect(await mine.post(message(1, 'ping'), borrowed)).toMatchObject({ status: 404, json: unknown.json });
  expect(await mine.post('', borrowed, { method: 'DELETE' })).toMatchObject({ status: 404 });
  expect(await mine.post('', {}, { method: 'DELETE' })).toMatchObject({ status: 204 });
  expect(await pings([mine, theirs])).toEqual([404, 200]);
});

test('a token with too many sessions loses the one it has left unused longest', async () => {
  const { caller } = await serveHere();
  const [other, busy] = [await (await caller('other')).open(), await caller('busy')];
  const [first, second, third] = await openMany(busy, HTTP_LIMITS.sessionsPerToken);
  await first.ping();

  const last = await busy.open();

  expect(await pings([other, first, second, third, last])).toEqual([200, 200, 404, 200, 200]);
});

test('a full table takes from the token that holds most', async () => {
  const { caller } = await serveHere({ limits: { sessions: 4 } });
  const few = await openMany(await caller('few'), 1);
  const many = await openMany(await caller('many'), 3);

  const late = await (await caller('late')).open();

  expect(await pings([...few, ...many, late])).toEqual([200, 404, 200, 200, 200]);
});

test("revoking ends a token's waits and sessions, and a new token of that name inherits none", async () => {
  const { caller, waits } = await serveHere();
  const agent = await caller();
  const session = await agent.open();
  const call = session.wait();
  await expect.poll(() => waits).toHaveLength(1);

  await agent.revoke();

  expect(await session.ping()).toBe(401);
  expect(await call).toMatchObject({ json: { id: 2, result: {} } });
  const reissued = await caller();
  expect(await reissued.post(message(1, 'ping'), { 'mcp-session-id': session.id })).toMatchObject({
    status: 404,
  });
});

test('a wait ends when its call is cancelled, when its client leaves, and when the server stops', async () => {
  const { caller, waits, stop } = await serveHere();
  const session = await (await caller()).open();
  const ended = () => waits.map(({ aborted }) => aborted);
  const leaving = new AbortController();
  const calls = [];
  // The last two share an id, as a careless client's may.
  for (const [id, more] of [[0], [1, { signal: leaving.signal }], ['same'], ['same']]) {
    calls.push(session.wait(id, more).catch(() => 'left'));
    await expect.poll(() => waits).toHaveLength(calls.length);
  }

  await session.post(message(undefined, 'notifications/cancelled', { requestId: 0 }));
  await expect.poll(ended).toEqual([true, false, false, false]);
  leaving.abort();
  await expect.poll(ended).toEqual([true, true, false, false]);
  await stop();

  const actor = { kind: 'mcp', name: 'by-hand', token: 'agent' };
  const answered = { json: { id: 'same', result: { structuredContent: { actor } } } };
  expect(await Promise.all(calls)).toMatchObject([{ status: 202 }, 'left', answered, answered]);
});

test('a tool that is not offered, or not for this token, is neither listed nor called', async () => {
  const { caller, url } = await serveHere();
  const reader = await httpClient(url, (await caller('reader', { readOnly: true })).bearer);

  const { tools } = await reader.client.listTools();

  expect(tools.map(({ name }) => name)).toContain('list_accounts');
  expect(tools.filter(({ name, annotations }) => name === 'absent' || !annotations.readOnlyHint)).toEqual([]);
  for (const name of ['absent', 'simulate_transaction', 'create_wallet'])
    await expect(reader.attempt(name)).rejects.toMatchObject({
      code: -32602,
      data: { code: 'unknown_tool' },
    });
  expect(reader.client.getInstructions()).not.toContain('execute_transaction');
});

test("resources are listed and read, with a template's parts decoded and a failure coded", async () => {
  const resource = (uri, more) => ({
    uri,
    name: uri,
    description: 'Echoes.',
    read: async ({ token }, parts) => ({ token: token.name, ...parts }),
    ...more,
  });
  const fail = () =>
    Promise.reject(new WaybillError('invalid_address', { message: 'Bad.', hint: 'Mend it.' }));
  const { caller, url } = await serveHere({
    resources: [
      resource('x://a.b'),
      resource('x://{shelf}/find?q={query}'),
      resource('x://bad/{part}', { read: fail }),
      resource('x://absent', { isOffered: () => false }),
    ],
  });
  const { client } = await httpClient(url, (await caller()).bearer);
  const read = (uri) => client.readResource({ uri }).then(({ contents }) => JSON.parse(contents[0].text));

  expect((await client.listResources()).resources).toMatchObject([{ uri: 'x://a.b' }]);
  expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2);
  expect(await read('x://a+b/find?q=c+d%26e,f/g')).toEqual({
    token: 'agent',
    shelf: 'a+b',
    query: 'c d&e,f/g',
  });
  await expect(read('x://a/find?q=100%')).rejects.toMatchObject({ code: -32602 });
  await expect(read('x://bad/1')).rejects.toMatchObject({ code: -32602, data: { code: 'invalid_address' } });
  for (const uri of ['x://absent', 'x://a-b'])
    await expect(read(uri)).rejects.toMatchObject({ code: -32602, data: { uri } });
});
