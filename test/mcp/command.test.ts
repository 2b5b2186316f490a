import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { newAddress, startChain } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { startServe } from '../support/serve.js';
import { connectToken } from '../support/tokens-connect.js';
import { configFor, payer } from '../support/world.js';

test('an agent pays once and within its budget, over HTTP and through the relay, across a kill, until it is revoked', async () => {
  const chain = await startChain();
  const home = makeHome({ config: configFor(chain.id, chain.url) });
  const { accountId, addresses } = await home.json(['account', 'create']);
  await chain.fund(addresses.evm);
  const { token } = await connectToken(home, 'agent', ['--budget', '1 ETH']);
  const first = await startServe(home, { tools: 'wallet' });
  const elsewhere = makeHome({ env: { WAYBILL_URL: first.url, WAYBILL_TOKEN: token } });
  const [direct, relayed] = [await first.connect(token), await elsewhere.server({ args: ['relay'] })];
  const recipient = newAddress();
  expect(await relayed.client.listTools()).toEqual(await direct.client.listTools());

  const { requestId } = await payer(direct, accountId, chain.id, recipient).send('invoice-1');
  await first.stop('SIGKILL');
  await expect(relayed.client.ping()).rejects.toMatchObject({ data: { code: 'server_unreachable' } });
  const second = await startServe(home, { tools: 'wallet', port: first.port });
  const retried = await payer(relayed, accountId, chain.id, recipient).send('invoice-1', { waitSeconds: 45 });

  expect(retried).toMatchObject({ requestId, state: 'confirmed' });
  expect(await chain.balance(recipient)).toBe(10n ** 16n);
  const guest = payer(relayed, accountId, chain.id, recipient);
  const beyond = await guest.send('invoice-2', { amount: '0.995' });
  expect(beyond).toMatchObject({
    state: 'simulated',
    waiting: { reason: 'operator' },
    policy: { rule: 'token.budget' },
  });
  expect(await home.refusal(['serve', '--port', `${second.port}`])).toMatchObject({
    code: 'port_unavailable',
    message: `Port ${second.port} is already in use.`,
    exit: 1,
  });

  expect((await home.json(['token', 'revoke', 'agent'])).rejectedRequests).toEqual([beyond.requestId]);
  expect(await chain.count(addresses.evm)).toBe(1);
  await expect(direct.client.ping()).rejects.toMatchObject({ code: 401 });
  await expect(relayed.client.ping()).rejects.toMatchObject({ data: { code: 'server_unproven' } });
  const { code, stdout, stderr } = await second.stop();
  expect(code).toBe(0);
  expect(stdout + stderr + relayed.stderr).not.toContain(token);
  expect(existsSync(elsewhere.path)).toBe(false);
});

test('a relay with no token is bad usage', async () => {
  expect(await makeHome().run(['relay'])).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('WAYBILL_TOKEN is not set'),
  });
});
