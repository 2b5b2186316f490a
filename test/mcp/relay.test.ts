import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { relaySettings } from '../../src/config/serving.js';
import { LIMITS } from '../../src/core/limits.js';
import { relay } from '../../src/mcp/relay.js';
import { CITRATE_PROOF, challengeFor, endsOf, WAYBILL_PROOF } from '../../src/util/mcp-proof.js';
import { longPing } from '../support/fuzz/wire.js';
import { ask, INITIALIZE, message, serveHere, stateless } from '../support/serve-here.js';

const TOKEN = `cnmcp_${'0'.repeat(64)}`;
const KEY = createHash('sha256').update(TOKEN).digest();

const failure = (code) => ({ error: { code: -32000, data: { code } } });

function startRelay(url, token) {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const replies = [];
  output.on('data', (line) => replies.push(JSON.parse(line)));
  const done = relay({ url: new URL(url), token }, { input, output, write: (text) => output.write(text) });
  const send = (...lines) => input.write(`${lines.join('\n')}\n`);
  async function exchange(line) {
    send(line);
    await once(output, 'data');
    return replies.at(-1);
  }
  function finish() {
    input.end();
    return done.then(() => replies);
  }
  return { replies, send, exchange, finish };
}

/** Gives its URL, and all that it has been sent. */
async function listen(server) {
  const heard = { text: '', connections: 0 };
  server.on('connection', (socket) => {
    heard.connections++;
    socket
      .on('error', () => {})
      .on('data', (chunk) => {
        heard.text += chunk;
      });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, heard };
}

const proofFor = ({ headers, socket }) => ({
  [WAYBILL_PROOF.answerHeader]: WAYBILL_PROOF.prove(
    KEY,
    Buffer.from(headers[WAYBILL_PROOF.challengeHeader], 'hex'),
    endsOf(socket, 'server'),
  ),
});

test("the server answers Citrate's challenge, for live tokens only", async () => {
  expect(CITRATE_PROOF.prove(KEY, Buffer.alloc(32))).toBe(
    '43743b179aac0fc9745796ea245e14c840e9f77c55063cf81049200e880651fd',
  );
  const { url, caller } = await serveHere();
  const [revoked, live] = [await caller('revoked'), await caller('live')];
  await revoked.revoke();
  async function proves({ bearer }) {
    const { headers, isAnswered } = challengeFor(CITRATE_PROOF, bearer);
    return isAnswered((await ask(url, { headers })).headers['x-citrate-identity']);
  }

  expect([await proves(live), await proves(revoked)]).toEqual([true, false]);
  expect(await ask(url, { headers: { 'x-citrate-identity-challenge': 'abc' } })).toMatchObject({
    status: 400,
  });
});

test.for([
  ['says yes to everything', (_, response) => response.writeHead(204).end()],
  ['guesses', (_, response) => response.writeHead(204, { 'x-waybill-identity': '0'.repeat(64) }).end()],
  ['redirects', (_, response) => response.writeHead(307, { location: '/mcp' }).end()],
  ['never ends its reply', (_, response) => response.writeHead(200).write('…')],
])('an impostor that %s hears neither the token nor the message', async ([, handle]) => {
  const { url, heard } = await listen(createServer(handle));
  const { send, finish } = startRelay(url, TOKEN);

  send(INITIALIZE, message(undefined, 'notifications/initialized'));

  expect(await finish()).toMatchObject([{ id: 0, ...failure('server_unproven') }]);
  expect(heard.text).toContain('identity-challenge');
  expect(heard.text).not.toMatch(/cnmcp_|initialize/);
});

test("an impostor cannot pass on the real server's proof", async () => {
  const { port, caller } = await serveHere();
  let passedOn = '';
  const { url, heard } = await listen(
    createTcpServer((socket) => {
      const real = connect(port, '127.0.0.1');
      socket.on('data', (chunk) => real.write(`${chunk}`.replace(/(Host: [\d.]+):\d+/i, `$1:${port}`)));
      socket.on('close', () => real.destroy());
      real.pipe(socket);
      real.on('data', (chunk) => {
        passedOn += chunk;
      });
    }),
  );

  const reply = await startRelay(url, (await caller()).bearer).exchange(INITIALIZE);

  expect(reply).toMatchObject(failure('server_unproven'));
  expect(passedOn).toMatch(/x-waybill-identity: [\da-f]{64}/);
  expect(heard.text).not.toContain('cnmcp_');
});

test('if the connection is lost after the proof, the token goes on no other', async () => {
  const { url, heard } = await listen(
    createServer((request, response) =>
      response.writeHead(204, { ...proofFor(request), connection: 'close' }).end(),
    ),
  );

  expect(await startRelay(url, TOKEN).exchange(INITIALIZE)).toHaveProperty('error');
  expect(heard.connections).toBe(1);
  expect(heard.text).not.toContain('cnmcp_');
});

test('a message whose answer is lost is not sent again, and its outcome is called unknown', async () => {
  const { url, heard } = await listen(
    createServer((request, response) =>
      request.headers.authorization ? response.destroy() : response.writeHead(204, proofFor(request)).end(),
    ),
  );

  expect(await startRelay(url, TOKEN).exchange(message(7, 'tools/call'))).toMatchObject(
    failure('outcome_unknown'),
  );
  expect(heard.text.match(/cnmcp_/g)).toHaveLength(1);
});

test('calls run side by side, a cancel ends one, and bad lines are answered', async () => {
  const { url, caller, waits } = await serveHere();
  const { send, exchange, finish } = startRelay(url, (await caller()).bearer);
  expect(await exchange(message('probe', 'server/discover'))).toMatchObject({ id: 'probe', error: {} });

  send(INITIALIZE, message('slow', 'tools/call', { name: 'wait' }));
  await expect.poll(() => waits).toHaveLength(1);
  expect(await exchange(message(1, 'ping'))).toMatchObject({ id: 1, result: {} });
  send(message(undefined, 'notifications/cancelled', { requestId: 'slow' }));
  await expect.poll(() => waits[0].aborted).toBe(true);
  send('{', '[]', '', longPing(2, LIMITS.messageBytes + 1), '{"id":3,"method":"ping"}');

  expect((await finish()).slice(3).map(({ id, error }) => [id, error.code])).toEqual([
    [null, -32700],
    [null, -32600],
    [2, -32600],
    [3, -32600],
  ]);
});

test('after a restart, many calls at once share one new session, under the same name', async () => {
  const { url, caller, stop, start, waits } = await serveHere({ limits: { sessionsPerToken: 1 } });
  const { send, exchange, replies } = startRelay(url, (await caller()).bearer);
  await exchange(INITIALIZE);
  await stop();
  expect(await exchange(message(1, 'ping'))).toMatchObject(failure('server_unreachable'));

  await start();
  send(...[2, 3, 4, 5].map((id) => message(id, 'tools/call', { name: 'wait' })));
  await expect.poll(() => waits.map(({ aborted }) => aborted)).toEqual([false, false, false, false]);
  await stop();

  const answered = { result: { structuredContent: { actor: { name: 'by-hand' } } } };
  await expect.poll(() => replies.slice(2)).toMatchObject(Array(4).fill(answered));
  await start();
});

test('requests that name their revision need no session, and a cancel ends one', async () => {
  const resources = [
    { uri: 'x://{part}', name: 'x', description: 'Echoes.', read: async (_, parts) => parts },
  ];
  const { url, caller, waits, stop, start } = await serveHere({ resources });
  const { send, exchange, replies } = startRelay(url, (await caller()).bearer);
  const answerTo = (...request) => exchange(stateless(...request).line);

  send(stateless('slow', 'tools/call', { name: 'wait' }).line);
  await expect.poll(() => waits).toHaveLength(1);
  send(message(undefined, 'notifications/cancelled', { requestId: 'slow' }));
  await expect.poll(() => waits[0].aborted).toBe(true);
  await stop();
  await start();

  // No header could carry this address as it is.
  expect(await answerTo(1, 'resources/read', { uri: 'x://支払い 1' })).toMatchObject({
    result: { resultType: 'complete', contents: [{ text: '{"part":"支払い 1"}' }] },
  });
  expect(await answerTo(2, 'no/such')).toMatchObject({ id: 2, error: { code: -32601 } });
  expect(await answerTo(3, 'tools/call', { name: 'wait' }, '2099-01-01')).toMatchObject({
    error: { code: -32022 },
  });
  await answerTo(4, 'subscriptions/listen', { notifications: { toolsListChanged: true } });
  await expect
    .poll(() => replies.slice(3))
    .toMatchObject([{ method: 'notifications/subscriptions/acknowledged' }, { id: 4, result: {} }]);
  expect(waits).toHaveLength(1);
});

test("the relay takes our variables or Citrate's, and no URL that could take the token elsewhere", () => {
  const urlOf = (env) => relaySettings({ CITRATE_NODE_MCP_TOKEN: `${TOKEN}\r\n`, ...env }).url.href;

  expect(urlOf({})).toBe('http://127.0.0.1:47204/mcp');
  expect(urlOf({ CITRATE_NODE_MCP_PORT: '5' })).toBe('http://127.0.0.1:5/mcp');
  expect(urlOf({ CITRATE_NODE_MCP_URL: 'http://[::1]:6/mcp' })).toBe('http://[::1]:6/mcp');
  expect(urlOf({ WAYBILL_URL: 'http://localhost:7/mcp', CITRATE_NODE_MCP_PORT: 'x' })).toBe(
    'http://localhost:7/mcp',
  );
  expect(urlOf({ WAYBILL_URL: 'https://a.example/mcp' })).toBe('https://a.example/mcp');
  const urls = [
    'http://a.example/mcp',
    'https://u@a.example/mcp',
    'http://u@localhost/mcp',
    'http://localhost',
    TOKEN,
    '',
  ];
  for (const WAYBILL_URL of urls) expect(() => urlOf({ WAYBILL_URL })).toThrow(/^WAYBILL_URL(?!.*cnmcp_)/);
  expect(() => urlOf({ CITRATE_NODE_MCP_PORT: '65536' })).toThrow('CITRATE_NODE_MCP_PORT');
  expect(() => urlOf({ WAYBILL_TOKEN: `Bearer ${TOKEN}` })).toThrow(/^WAYBILL_TOKEN(?!.*cnmcp_)/);
});
