import { once } from 'node:events';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { message, REVISION, serveHere, stateless } from '../support/serve-here.js';

const WAIT = ['tools/call', { name: 'wait' }];

test('a wait ends when its client leaves, when its token is revoked, and when the server stops', async () => {
  const { caller, waits, stop } = await serveHere();
  const [kept, revoked] = [await caller('kept'), await caller('revoked')];
  const ended = () => waits.map(({ aborted }) => aborted);
  const leaving = new AbortController();
  const calls = [];
  for (const [who, more] of [[kept, { signal: leaving.signal }], [revoked], [kept]]) {
    calls.push(who.postStateless(...WAIT, more).catch(() => 'left'));
    await expect.poll(() => waits).toHaveLength(calls.length);
  }

  leaving.abort();
  await expect.poll(ended).toEqual([true, false, false]);
  await revoked.revoke();
  await expect.poll(ended).toEqual([true, true, false]);
  expect(await revoked.postStateless('tools/list')).toMatchObject({ status: 401 });
  await stop();

  const answered = (token) => ({
    json: {
      result: { resultType: 'complete', structuredContent: { actor: { name: 'no-handshake', token } } },
    },
  });
  expect(await Promise.all(calls)).toMatchObject(['left', answered('revoked'), answered('kept')]);
});

test('a call knows afterwards whether its answer was delivered', async () => {
  const [started, delivered] = [[], []];
  const report = {
    name: 'report',
    connectTokens: 'all',
    input: z.strictObject({ waits: z.boolean() }),
    async run({ signal, afterReply }, { waits }) {
      started.push(waits);
      if (waits) await once(signal, 'abort');
      afterReply(async () => delivered.push(!signal.aborted));
      return {};
    },
  };
  const { postStateless } = await (await serveHere({ tools: [report] })).caller();
  const call = (waits, more) => postStateless('tools/call', { name: 'report', arguments: { waits } }, more);
  const leaving = new AbortController();

  await call(false);
  const left = call(true, { signal: leaving.signal }).catch(() => 'left');
  await expect.poll(() => started).toHaveLength(2);
  leaving.abort();

  expect(await left).toBe('left');
  await expect.poll(() => delivered).toEqual([true, false]);
});

test('a call runs only if its headers and body name one revision that we speak', async () => {
  const { caller, waits } = await serveHere();
  const { postStateless, open } = await caller();
  const session = await open();
  const inSession = { 'mcp-protocol-version': '2025-06-18' };

  const replies = [
    await postStateless(...WAIT, { revision: '2099-01-01' }),
    await postStateless(...WAIT, { revision: '2025-06-18' }),
    await postStateless(...WAIT, { headers: { 'mcp-protocol-version': undefined } }),
    await postStateless(...WAIT, { headers: { 'mcp-name': 'list_accounts' } }),
    await session.post(stateless(1, ...WAIT).line, inSession),
    await session.post(message(1, ...WAIT), { 'mcp-protocol-version': REVISION }),
  ];

  expect(replies.map(({ status, json }) => [status, json.error.code])).toEqual(
    [-32022, -32022, -32020, -32020, -32020, -32602].map((code) => [400, code]),
  );
  expect(replies[0].json.error.data).toEqual({ supported: [REVISION], requested: '2099-01-01' });
  expect(waits).toEqual([]);
});

test('what a token is shown is its own, and no cache may share or keep it', async () => {
  const resources = [{ uri: 'x://a', name: 'a', description: 'Nothing.', read: async () => ({}) }];
  const { postStateless } = await (await serveHere({ resources })).caller('reader', { readOnly: true });

  const replies = await Promise.all([
    ...['server/discover', 'tools/list', 'resources/list'].map((method) => postStateless(method)),
    postStateless('resources/read', { uri: 'x://a' }, { headers: { 'mcp-name': 'x://a' } }),
  ]);

  expect(replies).toMatchObject(
    Array(4).fill({
      headers: { 'cache-control': 'no-store' },
      json: { result: { cacheScope: 'private', ttlMs: 0 } },
    }),
  );
  const [discovered, listed] = replies.map(({ json }) => json.result);
  expect(discovered.instructions).toContain('read-only');
  expect(listed.tools.map(({ name }) => name)).toContain('list_accounts');
  expect(listed.tools.filter(({ annotations }) => !annotations.readOnlyHint)).toEqual([]);
  expect(await postStateless('tools/call', { name: 'execute_transaction' })).toMatchObject({
    json: { error: { data: { code: 'unknown_tool' } } },
  });
});

test("both revisions draw on a token's one rate limit", async () => {
  const { caller } = await serveHere({ limits: { requestsPerMinute: 2 } });
  const { postStateless, open } = await caller();
  await open();

  expect(await postStateless('tools/list')).toMatchObject({ status: 200 });
  expect(await postStateless('tools/list')).toMatchObject({ status: 429 });
});
