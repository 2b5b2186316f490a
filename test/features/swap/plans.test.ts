import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { settingsFrom } from '../../../src/app/product.js';
import { newAddress } from '../../support/chain.js';
import { makeHome } from '../../support/home.js';
import { startPlanWorld } from '../../support/plan-world.js';
import { COIN, deployToken, ROUTER } from '../../support/tokens.js';
import { configFor } from '../../support/world.js';

const SWAP_ONLY = ['mcp', '--tools', 'swap'];

test("an ephemeral server gives paraswap-mcp's result, follows it to its receipts, and writes no file", async () => {
  const { chain, usd, gold, api, user, order, send } = await startPlanWorld({ chainId: 42161 });
  await usd.approve(user, ROUTER, '50');
  const home = makeHome({
    env: {
      WAYBILL_HOME: undefined,
      WAYBILL_MASTER_KEY: undefined,
      PARASWAP_API_URL: api.url,
      PARASWAP_ALLOWED_CHAINS: '42161',
      PARASWAP_RPC_URLS_42161: chain.url,
    },
  });
  const server = await home.server({ args: [...SWAP_ONLY, '--ephemeral'] });
  const { tools } = await server.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['build_swap_transaction', 'track_swap']);

  const plan = await server.call('build_swap_transaction', order({ src_symbol: 'USDC' }));
  const approval = (amount) => ({ to: usd.address, data: usd.encode('approve', ROUTER, usd.units(amount)) });
  expect(plan).toMatchObject({
    chain: { id: 42161, name: 'Arbitrum One' },
    quote: {
      src_amount: '200',
      src_token: { address: usd.address, chain_id: 42161, symbol: 'USDC', symbol_unverified: true },
      dest_amount_estimate: '99.99',
      dest_amount_minimum: '97.490249999999999999',
      slippage_bps: 250,
      note: expect.any(String),
    },
    allowance_check: {
      spender: ROUTER,
      approve_included: true,
      reset_included: true,
      current_allowance: '50',
    },
    transactions: [
      { ...approval('0'), value: '0', chain_id: 42161 },
      { ...approval('200'), purpose: expect.stringMatching(/^approve exactly 200 /) },
      { to: ROUTER, value: '0' },
    ],
    warnings: [],
  });
  expect(plan.quote.dest_token).toEqual({ address: gold.address, decimals: 18, chain_id: 42161 });
  expect(JSON.stringify(plan.transactions)).not.toContain('USDC');

  const hashes = await send(...plan.transactions);
  expect(
    await server.call('track_swap', { request_id: plan.request_id, transaction_hashes: hashes.toReversed() }),
  ).toMatchObject({
    state: 'confirmed',
    final: false,
    transactions: hashes.map((hash, index) => ({ hash, index, status: 'succeeded' })),
    dest_amount_received: '99.989999999999999999',
  });
  expect(await gold.balanceOf(user)).toBe(gold.units('99.99') - 1n);
  expect(await usd.allowance(user, ROUTER)).toBe(0n);

  await server.close();
  expect(readdirSync(home.root)).toEqual([]);
  expect(server.stderr).toBe('');
});

test('a plan outlives its server: the CLI tracks it, the next server settles it, and the journal verifies', async () => {
  const { chain, usd, gold, api, user, home, send } = await startPlanWorld({
    chainId: 8453,
    args: ['--slots-in-an-epoch', '1'],
  });
  const planning = ['swap', 'plan', '--chain', chain.id, '--from', user, '--amount', '200usd', '--for'];
  const tokens = `tokens = { USD = "${usd.address}" }`;
  home.configure(`${configFor(chain.id, chain.url, { settings: tokens })}\n${api.config}`);
  home.env.PARASWAP_RPC_URLS_8453 = undefined;
  expect(await home.refusal([...planning, 'GOLD'])).toMatchObject({ code: 'unsupported_asset', exit: 2 });
  const plan = await home.json([...planning, gold.address]);
  expect(plan.quote).toMatchObject({ src_amount: '200', src_token: { address: usd.address } });
  const track = ['swap', 'track', plan.request_id];
  const [approved] = await send(plan.transactions[0]);
  expect(await home.json([...track, '--hash', approved], { exit: 5 })).toMatchObject({ state: 'approved' });
  const [swapped] = await send(plan.transactions[1]);
  const { code, stdout } = await home.run([...track, '--hash', swapped]);
  expect(code).toBe(0);
  expect(stdout).toContain(`${approved}  succeeded  approve exactly 200`);

  await chain.mine(3);
  await home.server({ args: SWAP_ONLY });
  await expect.poll(() => home.entries().at(-1).event.sent.at(-1).stage).toBe('final');
  expect(await home.json(['replay', plan.request_id])).toMatchObject({
    state: 'confirmed',
    final: true,
    transactionId: swapped,
  });
  expect(await home.json(['journal', 'verify'])).toMatchObject({ requests: 1, transactions: 0 });
});

test('an approval is planned only where it is needed, and the coin goes in and out', async () => {
  const { usd, gold, router, user, send, library } = await startPlanWorld();
  const { build, track } = await library();
  const verbs = ({ transactions }) => transactions.map(({ purpose }) => purpose.split(' ')[0]);
  expect(verbs(await build())).toEqual(['approve', 'swap']);
  await usd.approve(user, ROUTER, '200');
  expect(verbs(await build())).toEqual(['swap']);
  expect(verbs(await build({ amount: '200.000001' }))).toEqual(['reset', 'approve', 'swap']);

  await router.setRate(COIN, gold, '3');
  const selling = await build({ amount: '2', src_token: COIN.address.toLowerCase() }, COIN);
  expect(selling.transactions).toMatchObject([{ to: ROUTER, value: '2000000000000000000' }]);
  expect(selling.allowance_check).toMatchObject({ approve_included: false });
  expect((await track(selling, await send(...selling.transactions))).dest_amount_received).toBe(
    '5.999399999999999999',
  );

  await router.setRate(usd, COIN, '0.001');
  const buying = await build({ dest_token: 'native' }, usd, COIN);
  expect((await track(buying, await send(...buying.transactions))).dest_amount_received).toBe(
    '0.199979999999999999',
  );
});

test('a wrong order is refused before the service is asked', async () => {
  const { usd, api, library } = await startPlanWorld();
  const { build } = await library();
  for (const [code, change] of [
    ['decimals_mismatch', { src_decimals: 18 }],
    ['decimals_mismatch', { dest_decimals: 6 }],
    ['decimals_mismatch', { src_token: 'native' }],
    ['unsupported_chain', { chain_id: 1 }],
    ['unsupported_asset', { dest_token: newAddress() }],
    ['invalid_address', { src_token: 'USDC' }],
    ['invalid_address', { user_address: '0xD8dA6BF26964aF9D7eEd9e03E53415D37aA96045' }],
    ['reserved_recipient', { user_address: `0x${'0'.repeat(40)}` }],
    ['invalid_arguments', { dest_token: usd.address.toLowerCase() }],
    ['invalid_arguments', { slippage_bps: 10_000 }],
    ['invalid_arguments', { src_symbol: '\u001b[2J' }],
    ['invalid_arguments', { receiver: newAddress() }],
    ...[5, '0', '-1', '1,5', '1e3', '0.0000001'].map((amount) => ['invalid_amount', { amount }]),
  ]) {
    await expect(build(change), JSON.stringify(change)).rejects.toMatchObject({ code });
  }
  expect(api.requests).toEqual([]);
});

test('a plan that could not work is refused, and one that only lacks funds is a warning', async () => {
  const { chain, usd, router, library } = await startPlanWorld();
  const { build } = await library();
  expect((await build({ amount: '1001' })).warnings).toEqual([expect.stringContaining('holds only 1000 ')]);

  const taxed = await deployToken(chain, 'taxed');
  await router.setRate(usd, taxed, '1');
  await taxed.setTax(500);
  await expect(build({}, usd, taxed)).rejects.toMatchObject({
    code: 'simulation_failed',
    message: expect.stringContaining(': 189.981 '),
  });
  await router.setPaused(true);
  await expect(build()).rejects.toMatchObject({ code: 'simulation_failed' });
});

test("plans' variables choose the chains and their nodes", () => {
  const nodes = (env, config = {}) =>
    Object.fromEntries(
      settingsFrom(config, env).swap.planChains.map(({ chainId, rpcUrls, isPublic }) => [
        chainId,
        isPublic ? 'public' : rpcUrls.map(({ host }) => host).join(),
      ]),
    );
  expect(nodes({})).toEqual({ 1: 'public', 42161: 'public', 8453: 'public' });
  expect(
    nodes(
      {
        PARASWAP_ALLOWED_CHAINS: ' 56, 8453,1',
        PARASWAP_RPC_URLS_56: 'https://a.example, https://b.example',
      },
      { chains: { 'eip155:8453': { rpc_url: { url: 'https://own.example' } } } },
    ),
  ).toEqual({ 1: 'public', 56: 'a.example,b.example', 8453: 'own.example' });
  expect(settingsFrom({}, { PARASWAP_RPC_URLS_1: 'https://a.example' }).chains).toEqual([]);
});

test.for([
  [{ PARASWAP_ALLOWED_CHAINS: '' }, 'set and empty'],
  ...[',', '1,', '1;8453', 'base', '0', '-1', '1.5'].map((list) => [
    { PARASWAP_ALLOWED_CHAINS: list },
    'not a list',
  ]),
  [{ PARASWAP_ALLOWED_CHAINS: '1,56' }, 'no RPC URL'],
  [{ PARASWAP_ALLOWED_CHAINS: '999', PARASWAP_RPC_URLS_999: 'https://a.example' }, 'no swap router'],
  [{ PARASWAP_RPC_URLS_1: 'wss://a.example' }, 'not an http'],
  [{ PARASWAP_RPC_URL_1: 'https://a.example' }, 'not a setting'],
  [{ PARASWAP_API_URL: 'api.example' }, 'not an http'],
])('%j cannot be honoured', ([env, why]) => {
  expect(() => settingsFrom({}, env)).toThrow(why);
});

test('a server does not start on such a setting, nor keep a wallet in memory', async () => {
  const home = makeHome();
  const env = { PARASWAP_ALLOWED_CHAINS: '' };
  expect(await home.refusal([...SWAP_ONLY, '--ephemeral'], { env })).toMatchObject({
    code: 'invalid_config',
    exit: 2,
  });
  expect(await home.refusal(['mcp', '--ephemeral'])).toMatchObject({ code: 'invalid_arguments', exit: 2 });
});
