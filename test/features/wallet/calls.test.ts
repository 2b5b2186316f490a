import { getContractAddress, pad, toHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { CONTRACTS } from '../../support/solidity.js';
import { callTo, startTokenWorld, told, WITHOUT_SIMULATION } from '../../support/token-world.js';
import { deployPuller, deployToken, placeContract } from '../../support/tokens.js';
import { approvalOf } from '../../support/world.js';

const approve = (spender, amount, asset = 'CASH') => ({ type: 'approve', asset, spender, amount });
const DEPLOY = { type: 'deploy', data: CONTRACTS.Till.bytecode };

async function listedOperation({ client }) {
  const { tools } = await client.listTools();
  return tools.find(({ name }) => name === 'simulate_transaction').inputSchema.properties.operation
    .properties;
}

test('an unconfigured wallet takes no calldata, and with an operator each call waits for them', async () => {
  const { chain, home, server, address, token, recipient, refusal, send, status } = await startTokenWorld();
  const operations = [approve(recipient, '5'), callTo(token, 'transfer', recipient, 5n), DEPLOY];
  const { type } = await listedOperation(server);
  expect(operations.filter((operation) => type.enum.includes(operation.type))).toEqual([]);
  expect(await listedOperation(server)).not.toHaveProperty('data');
  const refusals = await Promise.all(operations.map(refusal));
  expect(refusals.map(({ code, rule }) => `${code} ${rule}`)).toEqual(
    ['spenders', 'contracts', 'allow_deploys'].map((rule) => `policy_denied ${rule}`),
  );

  await initOperator(home);
  expect((await listedOperation(server)).type.enum).toEqual(
    expect.arrayContaining(operations.map(({ type }) => type)),
  );
  const waiting = await Promise.all(operations.map(send));
  expect(waiting.map((each) => each.waiting.reason)).toEqual(['operator', 'operator', 'operator']);
  expect(waiting[1].preflight.summary).toContain(`0.000005 CASH (${token.address}) to ${recipient}`);
  expect(await chain.count(address)).toBe(0);

  await home.json(
    ['requests', 'approve', waiting[2].requestId, '--digest', waiting[2].preflight.intentDigest],
    SIGNED,
  );
  const { state, contractAddress } = await status(waiting[2]);
  expect([state, contractAddress]).toEqual(['confirmed', getContractAddress({ from: address, nonce: 0n })]);
  expect(await chain.rpc('eth_getCode', contractAddress, 'latest')).toBe(CONTRACTS.Till.code);
  expect((await home.run(['journal', 'verify'])).code).toBe(0);
});

test('a transfer or an approve that is hidden in a call with no value counts against the limits', async () => {
  const { chain, home, address, token, puller, unlisted, recipient, refusal, send, pay } =
    await startTokenWorld({
      prepare: async (chain) => ({ puller: await deployPuller(chain), unlisted: await deployToken(chain) }),
      policy: ({ token, puller, unlisted, recipient }) => `
      contracts = ["${token.address}", "${puller.address}", "${unlisted.address}"]
      spenders = ["${puller.address}"]
      recipients = ["${recipient}"]
      assets.CASH = { per_transaction = "100", per_day = "250" }`,
    });
  await unlisted.mint(address, '10');
  const { units } = token;
  for (const [operation, rule] of [
    [callTo(token, 'transfer', recipient, units('101')), 'assets.CASH.per_transaction'],
    [callTo(token, 'approve', puller.address, 2n ** 256n - 1n), 'assets.CASH.per_transaction'],
    [callTo(token, 'increaseAllowance', puller.address, units('101')), 'assets.CASH.per_transaction'],
    [callTo(token, 'increaseAllowance', recipient, 1n), 'spenders'],
    [callTo(token, 'transfer', newAddress(), 1n), 'recipients'],
    [callTo(unlisted, 'transfer', recipient, 1n), 'assets'],
  ])
    expect((await refusal(operation)).rule, operation.data).toBe(rule);
  expect(await chain.count(address)).toBe(0);

  const done = [
    await send(callTo(token, 'transfer', recipient, units('90'))),
    await send(callTo(token, 'increaseAllowance', puller.address, units('80'))),
    await send(callTo(puller, 'pull', token.address, recipient, units('70'))),
  ];
  const effects = [
    `transfer 90 CASH ${recipient}`,
    `allowance 80 CASH ${puller.address}`,
    `transfer 70 CASH ${recipient}`,
  ];
  expect(done.flatMap(({ preflight }) => told(preflight.outflows))).toEqual(effects);
  expect(done.flatMap(({ moved }) => told(moved))).toEqual(effects);
  expect(await refusal(pay('11'))).toMatchObject({
    rule: 'assets.CASH.per_day',
    message: expect.stringContaining('240'),
  });
  const { days } = await home.json(['audit', 'spending']);
  expect(days).toContainEqual(expect.objectContaining({ assetName: 'CASH', paid: '160', allowed: '80' }));
});

test('a token that logs nothing is caught by its balance, and a call that takes more than approved is stopped or counted', async () => {
  const world = await startTokenWorld({
    prepare: async (chain) => ({
      puller: await deployPuller(chain),
      silent: await placeContract(chain, 'SilentToken'),
    }),
    policy: ({ puller, silent }) => `
      contracts = ["${puller.address}"]
      spenders = ["${puller.address}"]
      assets.CASH = { per_day = "300" }
      assets."${silent.address}" = {}`,
  });
  const { chain, server, address, token, puller, silent, recipient, pay, send, simulate, execute } = world;
  await silent.send('mint', address, 50n);
  await send(approve(puller.address, '9', silent.address));
  const pullAll = (from) => simulate(callTo(puller, 'pullAll', from.address, recipient));
  expect(told((await pullAll(silent)).preflight.outflows)).toEqual([`transfer 9 ${silent.address} unknown`]);

  await send(approve(puller.address, '10'));
  const stale = await pullAll(token);
  await send(approve(puller.address, '20'));
  expect((await server.refusal('execute_transaction', approvalOf(stale))).code).toBe('effects_changed');

  const [queued, raise] = [await pullAll(token), await simulate(approve(puller.address, '100'))];
  await chain.automine(false);
  await execute(raise, 0);
  expect((await server.refusal('execute_transaction', approvalOf(queued))).code).toBe('lane_busy');
  await chain.mine();
  expect((await server.refusal('execute_transaction', approvalOf(queued))).code).toBe('effects_changed');

  // The price rises between this call's signing and its mining.
  await puller.send('setPrice', 20_000_000n);
  const growing = await execute(await simulate(callTo(puller, 'charge', token.address, recipient)), 0);
  await chain.rpc('anvil_setStorageAt', puller.address, pad('0x0'), toHex(100_000_000n, { size: 32 }));
  await chain.mine();
  expect(told((await world.status(growing)).moved)).toEqual([`transfer 100 CASH ${recipient}`]);
  expect((await world.refusal(pay('71'))).message).toContain('on top of 230');
});

test('an approval is exact, may pass the balance, and says when it must go through zero', async () => {
  const { address, token, recipient, refusal, send } = await startTokenWorld({
    kind: 'usdt',
    policy: ({ recipient }) => `spenders = ["${recipient}"]`,
  });
  for (const [operation, code] of [
    [approve(recipient, 'max'), 'invalid_amount'],
    [approve(recipient, `${10n ** 60n}`), 'invalid_amount'],
    [approve(recipient, '1', 'native'), 'unsupported_asset'],
    [approve(newAddress(), '1'), 'policy_denied'],
  ])
    expect((await refusal(operation)).code, operation.amount).toBe(code);
  expect(told((await send(approve(recipient, '5000'))).moved)).toEqual([`allowance 5000 CASH ${recipient}`]);
  expect(await refusal(approve(recipient, '7'))).toMatchObject({
    code: 'simulation_failed',
    hint: expect.stringContaining('"0" first'),
  });
  expect((await send(approve(recipient, '0'))).state).toBe('confirmed');
  expect(await token.allowance(address, recipient)).toBe(0n);
});

test('a call shows the coin that comes back, and what cannot be listed makes it partial', async () => {
  const world = await startTokenWorld({
    prepare: async (chain) => ({
      till: await placeContract(chain, 'Till'),
      art: await placeContract(chain, 'Collectible'),
    }),
    policy: ({ till, art, token, recipient }) =>
      `contracts = ["${till.address}", "${art.address}", "${token.address}", "${recipient}"]\nallow_deploys = true`,
  });
  const { home, proxy, server, address, token, till, art, recipient, simulate, send, refusal } = world;
  const buy = { ...callTo(till, 'buy'), amount: '2' };
  const bought = await send(buy);
  expect(told(bought.preflight.inflows)).toEqual([`inflow 1 ETH ${address}`]);
  expect(told(bought.moved)).toEqual([`transfer 2 ETH ${till.address}`, `transfer 1 ETH ${address}`]);
  expect((await send({ ...DEPLOY, gas: '900000' })).state).toBe('confirmed');
  expect((await home.run(['audit', 'reconcile'])).code).toBe(0);

  expect((await refusal(callTo(till, 'buy'))).untrustedNodeText).toContain('nothing was paid');
  for (const [operation, code] of [
    [{ ...buy, to: recipient }, 'simulation_failed'],
    [{ ...buy, data: '0x123' }, 'invalid_arguments'],
    [{ ...buy, data: `0x${'00'.repeat(64 * 1024 + 1)}` }, 'invalid_arguments'],
    [{ ...buy, amount: '11' }, 'insufficient_funds'],
    [callTo(token, 'transfer', token.address, 1n), 'reserved_recipient'],
    [{ ...DEPLOY, gas: '60000' }, 'simulation_failed'],
  ])
    expect((await refusal(operation)).code, JSON.stringify(operation).slice(0, 200)).toBe(code);

  const partial = { preflight: { simulationCompleteness: 'partial' }, policy: { decision: 'ask' } };
  expect(await simulate(callTo(art, 'give', recipient, 1n))).toMatchObject(partial);
  expect(await simulate(callTo(art, 'setApprovalForAll', recipient, true))).toMatchObject(partial);
  const complete = await simulate(buy);
  proxy.use(WITHOUT_SIMULATION);
  const blind = await simulate(callTo(token, 'transfer', recipient, 3_000_000n));
  expect(blind).toMatchObject(partial);
  expect(told(blind.preflight.outflows)).toEqual([`transfer 3 CASH ${recipient}`]);
  expect((await server.refusal('execute_transaction', approvalOf(complete))).code).toBe('chain_unreachable');
});
