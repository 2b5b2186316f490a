import { pad, parseEther, toHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress, startChain } from '../support/chain.js';
import { clockAhead } from '../support/clock-ahead.js';
import { expectNothingSigned } from '../support/evidence.js';
import { approvalOf, configFor, startWorld } from '../support/world.js';

const low = (value) => toHex(value, { size: 20 });
const repeated = (digit) => `0x${digit.repeat(40)}`;
const between = (start, end) => `0x${start}${end.padStart(40 - start.length, '0')}`;
const startedAgo = (seconds) => ['--timestamp', `${Math.floor(Date.now() / 1000) - seconds}`];

const EVERYWHERE = [low(0), low(1), low(0xdead), repeated('e'), `0x${'f'.repeat(39)}e`];

test.each([
  ['Ethereum', 1, [low(0x11), low(0x100)]],
  ['BNB Smart Chain', 56, [low(0x64), low(0x1000), low(0x2006), low(0x3000)]],
  ['HyperEVM', 999, [low(0x800), repeated('2'), repeated('3'), between('20', 'c8')]],
  ['Arbitrum One', 42161, [low(0x64), low(0xa4b05), between('a4b', '73657175656e636572')]],
  ['Base', 8453, [between('42', '6'), between('42', '16')]],
  ['EVM chain', 424242, []],
])('%s (%i) pays in both fee modes and refuses its reserved addresses', async (name, chainId, reserved) => {
  const world = await startWorld({ chainId });
  const { chain, home, server, agent } = world;
  expect((await server.call('get_wallet_capabilities')).chains).toMatchObject([{ chain: chain.id, name }]);

  for (const to of [...EVERYWHERE, ...reserved]) {
    const { code } = await server.refusal('simulate_transaction', agent.input('lost', { to }));
    expect(code, to).toBe('reserved_recipient');
  }

  home.configure(configFor(chain.id, chain.url, { settings: 'fee_mode = "legacy"' }));
  for (const [sender, type] of [
    [agent, '0x2'],
    [await world.newAgent(), '0x0'],
  ]) {
    const { state, transactionId } = await sender.send(`type ${type}`, { waitSeconds: 45 });
    expect(state).toBe('confirmed');
    expect(await chain.rpc('eth_getTransactionByHash', transactionId)).toMatchObject({
      type,
      chainId: toHex(chainId),
    });
  }
  expect(await chain.balance(world.recipient)).toBe(parseEther('0.02'));
});

test('BNB Smart Chain gets a tip although its base fee and suggested price are zero', async () => {
  const args = ['--base-fee', '0', '--gas-price', '0', '--disable-min-priority-fee'];
  const { agent, chain } = await startWorld({ chainId: 56, args });

  const { transactionId } = await agent.send('invoice-17', { waitSeconds: 45 });

  const { maxPriorityFeePerGas } = await chain.rpc('eth_getTransactionByHash', transactionId);
  expect(BigInt(maxPriorityFeePerGas)).toBeGreaterThanOrEqual(50_000_000n);
});

test("Base's L1 fee is counted in the ceiling, and called an estimate", async () => {
  const { agent, chain } = await startWorld({ chainId: 8453 });
  const l1Fee = parseEther('0.01');
  // PUSH32 the fee, store it and return it: an oracle with one answer.
  await chain.rpc('anvil_setCode', between('42', 'f'), `0x7f${pad(toHex(l1Fee)).slice(2)}5f5260205ff3`);
  await chain.mine();

  const { outflows, warnings } = (await agent.simulate('invoice-17')).preflight;

  expect(BigInt(outflows[1].amountBaseUnits)).toBeGreaterThan(l1Fee);
  expect(warnings).toEqual([expect.stringContaining('estimate'), expect.stringContaining('no policy')]);
});

test('a chain from before EIP-1559 gets legacy fees without being told', async () => {
  const { agent, chain } = await startWorld({ args: ['--hardfork', 'berlin'] });

  const { transactionId } = await agent.send('invoice-17', { waitSeconds: 45 });

  expect(await chain.rpc('eth_getTransactionReceipt', transactionId)).toMatchObject({ type: '0x0' });
});

test('a node of another chain is refused, at simulation and at execution', async () => {
  const world = await startWorld({ chainId: 1 });
  const simulated = await world.agent.simulate('earlier');
  const other = await startChain({ chainId: 56 });
  await other.fund(world.address);
  world.home.configure(configFor(world.chain.id, other.url));
  const { server, input } = await world.newAgent();

  for (const [tool, fields] of [
    ['get_balance', { accountId: world.accountId, chain: world.chain.id }],
    ['simulate_transaction', input('later')],
    ['execute_transaction', approvalOf(simulated)],
  ]) {
    expect((await server.refusal(tool, fields)).code, tool).toBe('chain_id_mismatch');
  }
  await expectNothingSigned(world);
});

test('a development chain that has been idle for an hour still pays', async () => {
  const { agent } = await startWorld({ args: startedAgo(3600) });

  expect((await agent.send('invoice-17', { waitSeconds: 45 })).state).toBe('confirmed');
});

test('a latest block over 120 s old, or over 15 s ahead, stops simulation and execution', async () => {
  const world = await startWorld({ chainId: 1 });
  const simulated = await world.agent.simulate('earlier');

  async function expectStale({ server, input }, how) {
    const stale = { code: 'stale_block', message: expect.stringContaining(how) };
    expect(await server.refusal('simulate_transaction', input('later'))).toMatchObject(stale);
    expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject(stale);
  }
  await expectStale(await world.newAgent(clockAhead(125)), 'old');
  await world.chain.rpc('evm_increaseTime', 100);
  await world.chain.rpc('evm_mine');
  await expectStale(world.agent, 'ahead');

  await expectNothingSigned(world);
});

test('a listed contract and an EIP-7702 account can be paid, unless their code reverts', async () => {
  const [contract, reverting, delegated] = [newAddress(), newAddress(), newAddress()];
  const world = await startWorld();
  const { chain } = world;
  // It writes to storage, so it needs more gas than a plain transfer.
  await chain.rpc('anvil_setCode', contract, '0x345f5500');
  await chain.rpc('anvil_setCode', reverting, '0x5f5ffd');
  await chain.rpc('anvil_setCode', delegated, `0xef0100${contract.slice(2)}`);
  await chain.mine();

  const toAccount = await world.agent.send('account', { to: delegated, waitSeconds: 45 });
  const policy = `recipients = ["${contract}", "${reverting}"]`;
  world.home.configure(configFor(chain.id, chain.url, { policy }));
  const { send, server, input } = await world.newAgent();
  const toContract = await send('contract', { to: contract, waitSeconds: 45 });

  for (const { state, preflight, operation } of [toAccount, toContract]) {
    expect(state).toBe('confirmed');
    expect(preflight.warnings).toEqual([expect.stringContaining('runs its code')]);
    expect(await chain.balance(operation.to)).toBe(parseEther('0.01'));
  }
  expect((await server.refusal('simulate_transaction', input('revert', { to: reverting }))).code).toBe(
    'simulation_failed',
  );
});
