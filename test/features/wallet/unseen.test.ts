import { pad, toEventSelector, toHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { readReceipt } from '../../../src/chains/evm/receipt.js';
import { LIMITS } from '../../../src/core/limits.js';
import { newAddress } from '../../support/chain.js';
import { on, rpcError } from '../../support/faults/proxy.js';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { callTo, startTokenWorld, told, WITHOUT_SIMULATION } from '../../support/token-world.js';
import { placeContract } from '../../support/tokens.js';

test('a named token that pays without a log, unseen by a partial simulation, is counted and not called refused', async () => {
  const world = await startTokenWorld({ policy: () => 'assets.CASH = { per_day = "250" }' });
  const { chain, proxy, token, recipient, pay, send, simulate, execute, refusal } = world;
  await placeContract(chain, 'SilentToken', token.address);
  proxy.use(WITHOUT_SIMULATION);
  const paid = await send(pay('100'));
  expect([paid.state, ...told(paid.moved)]).toEqual(['confirmed', `transfer 100 CASH ${recipient}`]);

  // With two in one block, the balances cannot tell which of them paid.
  const both = [await simulate(pay('60')), await simulate(pay('60'))];
  await chain.automine(false);
  for (const request of both) await execute(request, 0);
  await chain.mine();
  for (const { requestId } of both)
    await expect
      .poll(() => world.server.call('get_transaction_status', { requestId }))
      .toMatchObject({ waiting: { reason: 'effect_unseen' } });
  expect(await token.balanceOf(recipient)).toBe(220_000_000n);
  expect((await refusal(pay('31'))).message).toContain('on top of 220');

  for (const request of both) {
    await expect.poll(async () => (await world.status(request)).state).toBe('unknown');
    expect(await world.status(request)).toMatchObject({
      final: true,
      next: expect.stringContaining('Do not pay again under any key'),
    });
  }
  expect((await refusal(pay('31'))).message).toContain('on top of 220');
  const { days } = await world.home.json(['audit', 'spending']);
  expect(days.find(({ assetName }) => assetName === 'CASH')).toMatchObject({ paid: '100', pending: '120' });
});

test.for([
  ['asks the node for the logs', []],
  ['goes by the balances', [on('eth_getLogs', () => rpcError('the method does not exist'))]],
])('a receipt without its logs does not fail a transfer: it %s', async ([_how, rules]) => {
  const { proxy, token, recipient, pay, send } = await startTokenWorld();
  proxy.use(
    on('eth_getTransactionReceipt', async (call, next) => {
      const { result } = await next(call);
      return { result: result && { ...result, logs: [] } };
    }),
  );
  for (const rule of rules) proxy.use(rule);

  const paid = await send(pay('10'));

  expect([paid.state, ...told(paid.moved)]).toEqual(['confirmed', `transfer 10 CASH ${recipient}`]);
  expect(await token.balanceOf(recipient)).toBe(10_000_000n);
});

test('an allowance that is used within its own block, with no logs to show it, is not called refused', async () => {
  const { chain, proxy, token, recipient, address, simulate, execute, server } = await startTokenWorld({
    policy: ({ recipient }) => `spenders = ["${recipient}"]`,
  });
  proxy.use(
    on('eth_getTransactionReceipt', async (call, next) => {
      const { result } = await next(call);
      return { result: result && { ...result, logs: [] } };
    }),
  );
  proxy.use(on('eth_getLogs', () => ({ result: [] })));
  await chain.automine(false);
  const { requestId } = await execute(
    await simulate({ type: 'approve', asset: 'CASH', spender: recipient, amount: '10' }),
    0,
  );

  // It pays no tip, so it comes second in the block.
  await token.sendFrom(recipient, 'transferFrom', address, recipient, token.units('10'));

  expect(await token.balanceOf(recipient)).toBe(10_000_000n);
  await expect
    .poll(() => server.call('get_transaction_status', { requestId }))
    .toMatchObject({ waiting: { reason: 'effect_unseen' } });
});

test('an allowance counts when a call sets it anew, and when only the receipt shows it', async () => {
  const world = await startTokenWorld({
    policy: ({ token, recipient }) => `
      contracts = ["${token.address}"]
      spenders = ["${recipient}"]
      assets.CASH = { per_day = "300" }`,
  });
  const { chain, home, proxy, recipient, token, pay, send, status, refusal } = world;
  const resetting = await placeContract(chain, 'ResettingToken', token.address);
  for (const amount of ['100', '90']) {
    const { preflight } = await send(callTo(resetting, 'setAllowance', recipient, token.units(amount)));
    expect(told(preflight.outflows)).toEqual([`allowance ${amount} CASH ${recipient}`]);
  }

  proxy.use(WITHOUT_SIMULATION);
  await initOperator(home);
  const blind = await send(callTo(resetting, 'setAllowance', recipient, token.units('80')));
  expect(told(blind.preflight.outflows)).toEqual([]);
  await home.json(['requests', 'approve', blind.requestId, '--digest', blind.preflight.intentDigest], SIGNED);
  expect((await status(blind)).state).toBe('confirmed');
  expect((await refusal(pay('31'))).message).toContain('on top of 270');
});

test('a flood of small transfers in a receipt does not hide the large one behind it', async () => {
  const [signer, asset, contract] = [newAddress(), newAddress(), newAddress()];
  const transfer = (amount) => ({
    address: asset,
    topics: [toEventSelector('Transfer(address,address,uint256)'), pad(signer), pad(newAddress())],
    data: pad(toHex(amount)),
  });
  const logs = [...Array.from({ length: LIMITS.movementsPerCall }, () => transfer(1)), transfer(1000)];
  const { moved } = await readReceipt(
    {},
    { status: 1n, logs },
    {},
    {
      lane: { signer },
      operation: { type: 'contract_call' },
      call: { to: contract, value: '0', data: '0x12345678', gas: '100000' },
      outflows: [],
    },
  );
  expect(moved).toEqual([
    {
      kind: 'transfer',
      asset,
      from: signer,
      to: 'unknown',
      amountBaseUnits: `${LIMITS.movementsPerCall + 1000}`,
    },
  ]);
});
