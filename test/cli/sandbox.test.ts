import { readdirSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { useBinary } from '../support/in-process.js';
import { payer } from '../support/world.js';

beforeEach(useBinary);

/** A user whose own settings would stop a server, and whose temporary folder can be watched. */
function startSandbox(args) {
  const home = makeHome({ env: { CRYPTO_MCP_TRANSFER_POLICY: 'not ours' } });
  return { ...home.start(args, { env: { TMPDIR: home.root } }), left: () => readdirSync(home.root) };
}

test('the demo pays once through a kill, replays it up to confirmed, and leaves nothing behind', async () => {
  const { done, left } = startSandbox(['demo']);

  const { code, stdout, stderr } = await done;

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toMatch(/SIGKILL.*the same request, confirmed.*shows 1 payment,.*holds 0\.25 ETH/s);
  expect(stdout.match(/ Signed /g)).toHaveLength(1);
  expect(stdout).toMatch(/ confirmed\n$/);
  expect(left()).toEqual([]);
});

test('a demo that is interrupted leaves nothing behind', async () => {
  const { child, done, left } = startSandbox(['demo']);
  await expect.poll(left, { interval: 5 }).not.toEqual([]);

  child.kill('SIGINT');

  await done;
  expect(left()).toEqual([]);
});

test('dev prints a configuration that lets a client pay, and Ctrl-C removes the chain and account', async () => {
  const { child, output, done, left } = startSandbox(['dev']);
  // A SIGKILL would leave anvil running.
  onTestFinished(async () => {
    child.kill('SIGINT');
    await done;
  });
  await expect.poll(() => output.stderr).toContain('Ctrl-C');
  await expect.poll(() => output.stdout).toMatch(/\n}\n$/);

  const client = new Client({ name: 'test-agent', version: '1.0.0' });
  onTestFinished(() => client.close());
  const { waybill } = JSON.parse(output.stdout).mcpServers;
  await client.connect(new StdioClientTransport({ ...waybill, stderr: 'ignore' }));
  const call = async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;
  const [{ accountId }] = (await call('list_accounts')).accounts;
  const [{ chain }] = (await call('get_wallet_capabilities')).chains;
  const paid = await payer({ call }, accountId, chain, newAddress()).send('first', { waitSeconds: 45 });
  expect(paid.state).toBe('confirmed');

  child.kill('SIGINT');
  expect((await done).code).toBe(0);
  // The client's server outlives the sandbox, and must not bring its files back.
  expect(await call('create_wallet')).not.toHaveProperty('accountId');
  expect(left()).toEqual([]);
  await expect(fetch(/http:\/\/127\.0\.0\.1:\d+/.exec(output.stderr)[0])).rejects.toThrow('fetch failed');
});
