import { getAddress, parseEther, parseGwei, parseTransaction, toHex } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { on, rpcError, SEND } from '../support/faults/proxy.js';
import { PAID, startFaultyWorld, waitingFor } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { placeContract } from '../support/tokens.js';
import { approvalOf, configFor, startWorld } from '../support/world.js';

const UNKNOWN_CHAIN = 777_001;

const offers = (proxy) => [...new Set(proxy.sent())].map((raw) => parseTransaction(raw));

describe('where an L1 cost is folded into gas', () => {
  async function startRollup() {
    const world = await startFaultyWorld({ chainId: 42161 });
    const l1 = { gas: 4000n };
    const lacksGas = ({ params: [raw] }) => parseTransaction(raw).gas < 21_000n + l1.gas;
    world.proxy.use(
      on('eth_estimateGas', async (call, next) => ({
        result: toHex(BigInt((await next(call)).result) + l1.gas),
      })),
    );
    world.proxy.use(
      on(SEND, (call, next) => (lacksGas(call) ? rpcError('the sequencer says no') : next(call))),
    );
    return { ...world, l1 };
  }

  test('a rise before signing is met within the ceiling, and beyond it nothing is signed', async () => {
    const { agent, server, l1, land, proxy } = await startRollup();
    const [first, second] = [await agent.simulate('first'), await agent.simulate('second')];

    l1.gas = 20_000n;
    const { attempts, feeCeiling } = await land(await agent.execute(first));
    l1.gas = 400_000n;

    expect(await server.refusal('execute_transaction', approvalOf(second))).toMatchObject({
      code: 'fee_above_ceiling',
    });
    expect(offers(proxy)).toMatchObject([{ gas: (41_000n * 13n) / 10n }]);
    expect(parseEther(attempts[0].worstCaseFee)).toBeLessThanOrEqual(parseEther(feeCeiling));
  });

  test('a speed-up keeps the gas that was raised, although the node cannot estimate it now', async () => {
    const { agent, server, l1, proxy } = await startRollup();
    const simulated = await agent.simulate('invoice');
    l1.gas = 20_000n;
    const { requestId } = await agent.execute(simulated);
    proxy.use(on('eth_estimateGas', () => rpcError('rate limit exceeded')));

    await server.call('speed_up_transaction', { requestId });

    await expect.poll(() => offers(proxy).map(({ gas }) => gas)).toEqual([53_300n, 53_300n]);
  });

  test('a rise after signing is met by a bump or, with a higher ceiling, by a cancel', async () => {
    const { agent, server, l1, land, proxy, chain, address, until } = await startRollup();
    const risesTo = (gas) =>
      proxy.use(
        on(SEND, (call, next) => {
          l1.gas = gas;
          return next(call);
        }),
      );

    const lift = risesTo(14_000n);
    expect((await land(await agent.send('bumped'))).attempts).toMatchObject([
      { nodeReply: 'underpriced' },
      { purpose: 'bump' },
    ]);
    lift();
    risesTo(400_000n);
    const stuck = await agent.send('cancelled');
    await server.call('cancel_transaction', { requestId: stuck.requestId, maxFee: '0.01' });
    await expect.poll(() => chain.count(address, 'pending')).toBe(2);
    await chain.mine();

    await until(stuck, { provisionalState: 'cancelled' });
  });
});

test("the gas that is signed fits the chain's block", async () => {
  const { server, accountId, chain, proxy, home, url, newAgent } = await startFaultyWorld({
    args: ['--gas-limit', '1000000'],
  });
  const burner = await placeContract(chain, 'GasBurner');
  await server.close();
  home.configure(configFor(chain.id, url, { policy: `contracts = ["${burner.address}"]` }));
  await home.json(['policy', 'apply']);
  await chain.mine();
  const agent = await newAgent();
  const operation = { type: 'contract_call', to: burner.address, data: burner.encode('burn', 900_000n) };

  await agent.execute(
    await agent.server.call('simulate_transaction', {
      accountId,
      chain: chain.id,
      operation,
      idempotencyKey: 'heavy',
    }),
  );

  expect(offers(proxy)).toMatchObject([{ gas: 1_000_000n - 1_000_000n / 128n }]);
});

test('a tip that a node demands is met at once, and offered by the next payment', async () => {
  const { proxy, pay } = await startFaultyWorld({
    chainId: UNKNOWN_CHAIN,
    args: ['--base-fee', `${parseGwei('30')}`],
  });
  const least = parseGwei('20');
  proxy.use(
    on(SEND, (call, next) => {
      const tip = parseTransaction(call.params[0]).maxPriorityFeePerGas;
      return tip < least
        ? rpcError(`priority fee ${tip} is lower than the 20 gwei that we take`)
        : next(call);
    }),
  );

  await pay('first');
  await pay('second');

  expect(offers(proxy).map(({ maxPriorityFeePerGas }) => maxPriorityFeePerGas)).toEqual([
    parseGwei('1'),
    least,
    least,
  ]);
});

test.each([
  [
    'a whole fee',
    ({ gas }) => `provided fee < minimum global fee (${parseGwei('4') * gas}). Increase the tip`,
    '6',
  ],
  ['an id', () => `transaction underpriced: minimum tip ${parseGwei('2')} (request 1798617600123)`, '2'],
  ['only an id', () => 'transaction underpriced: raise the tip (request 1798617600123)', '6'],
])('%s in a refusal does not become the tip of later payments', async (_what, words, most) => {
  const { proxy, pay } = await startFaultyWorld({ chainId: UNKNOWN_CHAIN });
  proxy.use(
    on(SEND, (call, next) => {
      const offer = parseTransaction(call.params[0]);
      return offer.maxPriorityFeePerGas <= parseGwei('1') ? rpcError(words(offer)) : next(call);
    }),
  );

  await pay('first');
  await pay('second');

  for (const offer of offers(proxy)) expect(offer.maxPriorityFeePerGas).toBeLessThanOrEqual(parseGwei(most));
});

test.each([
  [
    'names',
    (tip) => `gas price below minimum: gas tip cap ${tip}, minimum needed 25000000000`,
    25_000_000_000n,
  ],
  ['does not name', () => 'transaction underpriced', 5_000_000n],
])(
  'a tip far above the offer, which the node %s, is reached once the ceiling allows it',
  async (_how, words, least) => {
    const { proxy, agent, server, chain } = await startFaultyWorld({
      chainId: UNKNOWN_CHAIN,
      args: ['--base-fee', '63'],
    });
    proxy.use(on('eth_maxPriorityFeePerGas', () => ({ result: toHex(100_000) })));
    proxy.use(
      on(SEND, (call, next) => {
        const tip = parseTransaction(call.params[0]).maxPriorityFeePerGas;
        return tip < least ? rpcError(words(tip)) : next(call);
      }),
    );
    const sent = await agent.send('invoice');

    await server.call('speed_up_transaction', { requestId: sent.requestId, maxFee: '0.01' });

    await expect
      .poll(() => chain.mine().then(() => agent.status(sent)))
      .toMatchObject({ state: 'confirmed' });
    expect(offers(proxy).length).toBeLessThan(10);
    expect(offers(proxy).at(-1).maxPriorityFeePerGas).toBeLessThan(2n * least);
  },
);

test('a fee that one URL finds too low is offered to the next', async () => {
  const { proxies, pay } = await startFaultyWorld({ chainId: UNKNOWN_CHAIN, urls: 2 });
  proxies[0].use(on(SEND, () => rpcError('transaction underpriced')));

  expect((await pay('invoice')).attempts).toHaveLength(1);
});

test.each([
  [137, '', '25'],
  [UNKNOWN_CHAIN, 'minimum_tip_gwei = "2.5"', '2.5'],
])('on chain %s, with %j, the first offer has a tip of %s gwei', async (chainId, settings, tip) => {
  const { proxy, pay } = await startFaultyWorld({ chainId, settings });
  await pay('invoice');
  expect(offers(proxy)).toMatchObject([{ maxPriorityFeePerGas: parseGwei(tip) }]);
});

test('a refusal is offered to the next URL, and reads as one only if none takes it', async () => {
  const { agent, proxies, land } = await startFaultyWorld({ urls: 2 });
  const refuse = (proxy) => proxy.use(on(SEND, () => rpcError('sender or to in black list')));

  refuse(proxies[0]);
  await land(await agent.send('first'));
  refuse(proxies[1]);

  expect(await agent.send('second')).toMatchObject(waitingFor('refused'));
});

describe("a rollup's other fees", () => {
  const receiptWith = (fields) =>
    on('eth_getTransactionReceipt', async (call, next) => {
      const { result } = await next(call);
      return { result: result && { ...result, effectiveGasPrice: '0x0', ...fields } };
    });

  test("count in the ceiling on Scroll, whose oracle is not the OP Stack's", async () => {
    const { agent, server, chain } = await startFaultyWorld({ chainId: 534352 });
    // It answers every call with 0.001 of the coin.
    await chain.rpc(
      'anvil_setCode',
      '0x5300000000000000000000000000000000000002',
      `0x67${toHex(parseEther('0.001'), { size: 8 }).slice(2)}60005260206000f3`,
    );
    await chain.mine();

    expect(
      await server.refusal('simulate_transaction', agent.input('invoice', { maxFee: '0.0009' })),
    ).toMatchObject({ code: 'fee_above_max' });
  });

  test.each([
    ['Isthmus', {}, 7n + 21_000n * 3n + 5n],
    ['Jovian', { daFootprintGasScalar: '0x190' }, 7n + 21_000n * 300_000_000n + 5n],
  ])("count in the fee paid, with the OP Stack's operator fee as of %s", async (_upgrade, more, fee) => {
    const { proxy, pay } = await startFaultyWorld({ chainId: 10 });
    proxy.use(
      receiptWith({ l1Fee: '0x7', operatorFeeScalar: toHex(3_000_000), operatorFeeConstant: '0x5', ...more }),
    );
    expect(await pay('invoice')).toMatchObject({ feePaidBaseUnits: `${fee}` });
  });
});

test('a queue that is moving is not bumped after a restart', async () => {
  useBinary();
  const world = await startFaultyWorld({ chainId: 1, args: ['--gas-limit', '45000', '--order', 'fifo'] });
  const { agent, server, chain, address, newAgent, events, afterSomePasses } = world;
  const requests = await Promise.all(
    Array.from({ length: 12 }, (_, index) => agent.send(`invoice-${index}`)),
  );
  await expect.poll(() => chain.count(address, 'pending')).toBe(12);
  await server.kill();
  for (let block = 0; block < 4; block++) await chain.mine();

  await afterSomePasses(requests[0], await newAgent());

  expect(await chain.count(address)).toBe(8);
  expect(events()).not.toContain('Resigned');
});

test("the OP Stack's WETH can be called, though it cannot be paid", async () => {
  const WETH = '0x4200000000000000000000000000000000000006';
  const { chain, server, accountId, agent } = await startWorld({
    chainId: 8453,
    policy: `contracts = ["${WETH}"]`,
  });
  const till = await placeContract(chain, 'Till', WETH);
  await chain.mine();
  const operation = { type: 'contract_call', to: WETH, data: till.encode('buy'), amount: '1' };

  const wrapping = await server.call('simulate_transaction', {
    accountId,
    chain: chain.id,
    operation,
    idempotencyKey: 'wrap',
  });

  expect(await agent.execute(wrapping, 25)).toMatchObject({ state: 'confirmed' });
  expect(await server.refusal('simulate_transaction', agent.input('pay', { to: WETH }))).toMatchObject({
    code: 'reserved_recipient',
  });
});

test.each([
  [31337, ''],
  [UNKNOWN_CHAIN, 'blocks_on_demand = true\nfinal_depth = 1'],
])('chain %s may stand idle, or run ahead of the clock, with %j', async (chainId, settings) => {
  const { agent, chain } = await startWorld({
    chainId,
    settings,
    args: ['--timestamp', `${Math.floor(Date.now() / 1000) - 3600}`],
  });

  expect(await agent.send('after an hour', { waitSeconds: 25 })).toMatchObject(PAID);
  await chain.rpc('evm_increaseTime', 7200);
  await chain.mine();
  expect(await agent.send('an hour early', { waitSeconds: 25 })).toMatchObject(PAID);
});

test("Rootstock's own checksum is taken there, and nowhere else", async () => {
  const payee = '0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed';
  const to = getAddress(payee, 30);
  const [rootstock, other] = [
    await startWorld({ chainId: 30, policy: `recipients = ["${to}"]` }),
    await startWorld(),
  ];

  expect(await rootstock.agent.simulate('invoice', { to })).toMatchObject({ operation: { to: payee } });
  expect(
    await other.server.refusal('simulate_transaction', other.agent.input('invoice', { to })),
  ).toMatchObject({ code: 'invalid_address' });
});

test('a balance that every address has is no funds', async () => {
  const { proxy, server, agent, accountId, chain } = await startFaultyWorld({ chainId: 4217 });
  proxy.use(on('eth_getBalance', () => ({ result: toHex(BigInt('42'.repeat(38))) })));

  expect(await server.call('get_balance', { accountId, chain: chain.id, asset: 'native' })).toMatchObject({
    balance: '0',
  });
  expect(
    await server.refusal('simulate_transaction', agent.input('invoice', { to: newAddress() })),
  ).toMatchObject({ code: 'unsupported_asset' });
});
