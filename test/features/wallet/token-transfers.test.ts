import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { startTokenWorld, told, WITHOUT_SIMULATION } from '../../support/token-world.js';
import { deployToken, placeContract } from '../../support/tokens.js';
import { approvalOf } from '../../support/world.js';

test('a token that returns nothing is read and paid once, by name or address, and the audit agrees', async () => {
  const { chain, home, server, accountId, address, token, recipient, pay } = await startTokenWorld({
    kind: 'usdt',
  });
  const lane = { accountId, chain: chain.id };
  expect(await server.call('get_balance', { ...lane, asset: 'cash' })).toMatchObject({
    asset: token.address,
    assetName: 'CASH',
    balance: '1000',
    decimals: 6,
  });
  const simulate = (operation) =>
    server.call('simulate_transaction', { ...lane, operation, idempotencyKey: 'rent' });
  const request = await simulate(pay('12.50'));
  expect(request.preflight.simulationCompleteness).toBe('complete');
  expect(told(request.preflight.outflows)).toEqual([`transfer 12.5 CASH ${recipient}`]);
  const paid = await server.call('execute_transaction', { ...approvalOf(request), waitSeconds: 25 });
  expect(paid).toMatchObject({
    state: 'confirmed',
    moved: [{ from: address, to: recipient, amount: '12.5' }],
  });
  expect((await simulate(pay('12.5', { asset: token.address.toLowerCase() }))).requestId).toBe(
    paid.requestId,
  );
  expect(await token.balanceOf(recipient)).toBe(12_500_000n);

  const [sent, balance] = [
    await home.run(['transfer', 'send', '--to', recipient, '--amount', '2.5CASH', '--yes']),
    await home.run(['balance', '--asset', 'CASH']),
  ];
  expect(sent.stdout).toContain(`2.5 CASH from ${address} to ${recipient}`);
  expect(balance.stdout).toBe('985 CASH\n');
  const [reconciled, exported, spending, mixed] = await Promise.all([
    home.run(['audit', 'reconcile']),
    home.run(['audit', 'export']),
    home.json(['audit', 'spending']),
    home.refusal(['transfer', 'simulate', '--to', recipient, '--asset', 'CASH', '--amount', '1ETH']),
  ]);
  expect(reconciled.code, reconciled.stdout).toBe(0);
  expect(exported.stdout).toContain(`"${recipient}","${token.address}","12.5","12500000"`);
  expect(spending.days).toContainEqual(
    expect.objectContaining({ assetName: 'CASH', paid: '15', payments: 2 }),
  );
  expect(mixed).toMatchObject({ code: 'invalid_amount', message: expect.stringContaining('CASH') });
  // The contract calls itself USDC.
  expect(JSON.stringify(server.results) + sent.stdout + sent.stderr).not.toContain('USDC');
  await chain.fund(address, '0');
  expect(await home.refusal(['account', 'delete', accountId, '--yes'])).toMatchObject({
    code: 'account_in_use',
  });
});

test('a payment that would be lost, rounded or unfunded is refused with its own code', async () => {
  const { chain, token, address, pay, refusal } = await startTokenWorld();
  const [other, silent] = [await deployToken(chain), await placeContract(chain, 'SilentToken')];
  await silent.send('mint', address, 5n);
  for (const [operation, code] of [
    [pay('1', { to: token.address }), 'reserved_recipient'],
    [pay('1', { to: other.address }), 'contract_recipient'],
    [pay('0.0000001'), 'invalid_amount'],
    [pay('0'), 'invalid_amount'],
    [pay('1000.000001'), 'insufficient_funds'],
    [pay('1', { asset: 'USDC' }), 'unsupported_asset'],
    [pay('1', { asset: newAddress() }), 'unsupported_asset'],
    [pay('1', { asset: token.address.slice(0, -1) }), 'invalid_address'],
    [pay('1', { asset: silent.address }), 'asset_refused'],
  ])
    expect((await refusal(operation)).code, JSON.stringify(operation)).toBe(code);
  expect(await chain.count(address)).toBe(0);
});

test('a token that returns false is refused before signing, and is not called paid after mining', async () => {
  const { chain, home, token, recipient, pay, refusal, simulate, execute, status } = await startTokenWorld({
    kind: 'false',
  });
  await token.setFailing(true);
  expect((await refusal(pay('5'))).code).toBe('asset_refused');
  await token.setFailing(false);
  const request = await simulate(pay('5'));
  await chain.automine(false);
  await execute(request, 0);
  // `failing` follows the five slots of the ledger.
  await chain.rpc('anvil_setStorageAt', token.address, '0x5', `0x${'1'.padStart(64, '0')}`);
  await chain.mine();
  expect(await status(request)).toMatchObject({
    state: 'failed',
    final: true,
    failureCode: 'asset_refused',
    moved: [],
  });
  expect(await token.balanceOf(recipient)).toBe(0n);
  expect((await home.run(['audit', 'reconcile'])).code).toBe(0);
});

test('a taxed token shows what arrives, and a tax that has risen stops the signing', async () => {
  const { chain, server, address, token, recipient, pay, simulate, execute } = await startTokenWorld({
    kind: 'taxed',
  });
  await token.setTax(100);
  const [first, second] = [await simulate(pay('200')), await simulate(pay('200'))];
  expect(told(first.preflight.outflows)).toEqual([`transfer 200 CASH ${recipient}`]);
  expect(told(first.preflight.inflows)).toEqual([`inflow 198 CASH ${recipient}`]);
  expect(first.preflight.warnings).toEqual([expect.stringContaining('198 arrives')]);
  expect(told((await execute(first)).moved)).toEqual([
    `transfer 2 CASH ${token.address}`,
    `transfer 198 CASH ${recipient}`,
  ]);
  await token.setTax(500);
  expect(await server.refusal('execute_transaction', approvalOf(second))).toMatchObject({
    code: 'effects_changed',
    message: expect.stringContaining('190'),
  });
  expect(await chain.count(address)).toBe(1);

  const surcharging = await placeContract(chain, 'SurchargingToken');
  await surcharging.send('mint', address, 1000n);
  const onTop = await simulate(pay('200', { asset: surcharging.address }));
  expect(onTop.preflight.outflows.slice(0, -1).map(({ amount }) => amount)).toEqual(['200', '2']);
  expect((await execute(onTop)).state).toBe('confirmed');
});

test('tokens in flight are reserved, and a cancel takes only the gas of a plain transfer', async () => {
  const { chain, server, token, recipient, pay, simulate, execute, refusal, status } =
    await startTokenWorld();
  await chain.automine(false);
  const request = await execute(await simulate(pay('600')), 0);
  expect(await refusal(pay('600'))).toMatchObject({
    code: 'insufficient_funds',
    message: expect.stringContaining('600 is in flight'),
  });
  await server.call('cancel_transaction', { requestId: request.requestId });
  await chain.mine();
  const ended = await status(request);
  expect(ended.state).toBe('cancelled');
  expect(Number((await chain.rpc('eth_getTransactionByHash', ended.transactionId)).gas)).toBe(21_000);
  expect(await token.balanceOf(recipient)).toBe(0n);
});

test('without eth_simulateV1 the simulation is partial: a named token is paid, and any other waits', async () => {
  const { chain, proxy, address, token, recipient, pay, simulate, execute, refusal } = await startTokenWorld({
    kind: 'false',
  });
  const unnamed = await deployToken(chain);
  await unnamed.mint(address, '10');
  const stranger = pay('1', { asset: unnamed.address });
  expect((await simulate(stranger)).policy.decision).toBe('allow');

  proxy.use(WITHOUT_SIMULATION);
  expect((await simulate(stranger)).policy).toMatchObject({ decision: 'ask', rule: 'completeness' });
  const named = await simulate(pay('7'));
  expect(named.preflight).toMatchObject({
    simulationCompleteness: 'partial',
    warnings: [expect.stringContaining('partial')],
  });
  expect(told((await execute(named)).moved)).toEqual([`transfer 7 CASH ${recipient}`]);
  await token.setFailing(true);
  expect((await refusal(pay('7'))).code).toBe('asset_refused');
});

test("a token's limits are pinned to its address and decimals, and bind every spelling of it", async () => {
  const limits = 'assets.CASH = { per_transaction = "100", per_day = "150" }';
  const world = await startTokenWorld({ policy: () => limits });
  const { chain, home, proxy, server, token, address, pay, send, refusal } = world;
  const other = await deployToken(chain);
  await other.mint(address, '10');
  expect((await refusal(pay('100.000001'))).rule).toBe('assets.CASH.per_transaction');
  expect((await refusal(pay('1', { asset: other.address }))).rule).toBe('assets');
  expect((await refusal(pay('1', { asset: 'native' }))).rule).toBe('assets');
  await send(pay('100'));
  expect((await refusal(pay('51', { asset: token.address.toLowerCase() }))).rule).toBe('assets.CASH.per_day');
  expect((await server.call('get_wallet_capabilities')).chains).toMatchObject([
    {
      assets: [{ asset: token.address, assetName: 'CASH', decimals: 6 }],
      limits: { last24Hours: [{ assetName: 'CASH', spent: '100', remaining: '50' }] },
    },
  ]);

  await token.send('setUp', 'USDC', 2);
  expect(await refusal(pay('10'))).toMatchObject({
    rule: 'assets.CASH',
    message: expect.stringContaining('decimals'),
  });
  // A later start keeps the journal's decimals, and needs no node for them.
  const calls = proxy.calls.length;
  await home.server();
  expect(proxy.calls.slice(calls).filter(({ method }) => method === 'eth_call')).toEqual([]);
  expect(world.home.entries().filter(({ event }) => event.type === 'PolicyApplied')).toHaveLength(1);

  home.configure(world.configWith(limits).replace(token.address, other.address));
  await expect(home.server()).rejects.toThrow(/looser/);
});
