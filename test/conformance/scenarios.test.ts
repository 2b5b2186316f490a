import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { startChain } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { startServe } from '../support/serve.js';
import { connectToken } from '../support/tokens-connect.js';
import { configFor } from '../support/world.js';

/** The others need the suite's own tools, resources or prompts, or a capability that we do not declare. */
const SCENARIOS = [
  'server-initialize',
  'ping',
  'tools-list',
  'resources-list',
  'dns-rebinding-protection',
  'server-sse-multiple-streams',
];

/** The suite sends no token, so this adds one. In `Host` and `Origin` it changes only its own port. */
async function withToken({ port }, token) {
  const proxy = createServer((incoming, response) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    for (const name of ['host', 'origin'])
      if (headers[name]) headers[name] = headers[name].replace(`:${incoming.socket.localPort}`, `:${port}`);
    const options = { host: '127.0.0.1', port, path: incoming.url, method: incoming.method, headers };
    const onward = request(options, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test('the server passes the conformance scenarios that apply to it', async () => {
  const chain = await startChain();
  const home = makeHome({ config: configFor(chain.id, chain.url) });
  const { token } = await connectToken(home);
  const url = await withToken(await startServe(home, { tools: 'wallet,requests,gno,swap,node' }), token);
  const { CONFORMANCE_NODE, CONFORMANCE_SUITE } = process.env;

  for (const scenario of SCENARIOS) {
    const args = [CONFORMANCE_SUITE, 'server', '--url', url, '--scenario', scenario];
    const {
      code = 0,
      stdout,
      stderr,
    } = await promisify(execFile)(CONFORMANCE_NODE, args, { cwd: home.root }).catch((failure) => failure);
    // A scenario that ran no check has shown nothing.
    expect.soft(stdout + stderr, scenario).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    expect.soft(code, scenario).toBe(0);
  }
});
