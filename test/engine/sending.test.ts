import { keccak256, parseTransaction } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { firstTime, httpError, on, RESET, rpcError, SEND, SILENCE } from '../support/faults/proxy.js';
import { PAID, startFaultyWorld, waitingFor } from '../support/faults/world.js';

const nonceOf = (raw) => parseTransaction(raw).nonce ?? 0;

const takesItAndSays = (answer) =>
  on(SEND, async (call, next) => {
    await next(call);
    return answer;
  });

async function paysOnceDespite(world, key, answer) {
  const { agent, proxy, chain, address, land, payments } = world;
  const before = await payments();
  const lift = proxy.use(takesItAndSays(answer));

  const sent = await agent.send(key);
  const retried = await agent.send(key);

  expect(sent, key).toMatchObject({ state: 'broadcast', final: false });
  expect(retried, key).toMatchObject({ requestId: sent.requestId, state: 'broadcast', nonce: before });
  expect(await land(sent), key).toMatchObject(PAID);
  expect([await payments(), await chain.count(address, 'pending')], key).toEqual([before + 1, before + 1]);
  lift();
  return sent;
}

describe('a node that takes the transaction', () => {
  test.each([
    ['resets the connection', RESET],
    ['never answers', SILENCE],
    ['answers HTTP 502', httpError(502)],
    ['answers with another hash', { result: keccak256('0x01') }],
  ])('and %s is paid once, and a retry gets the same request', async (key, answer) => {
    const world = await startFaultyWorld({ settings: 'rpc_timeout_seconds = 2' });

    const sent = await paysOnceDespite(world, key, answer);

    expect(sent).toMatchObject(waitingFor('send_unconfirmed'));
    expect(new Set(world.proxy.sent().map((raw) => keccak256(raw)))).toEqual(new Set([sent.transactionId]));
  });

  test("and answers with any client's error is paid once, and the status says what it meant", async () => {
    const world = await startFaultyWorld();
    const meanings = {
      known: [
        'already known',
        'ALREADY_EXISTS: existing txn with same hash',
        'Known transaction',
        'AlreadyKnown',
      ],
      nonce_used: ['nonce too low: next nonce 9, tx nonce 0', 'OldNonce'],
      rival: [
        'replacement transaction underpriced',
        'could not replace existing tx',
        'ReplacementNotAllowed',
      ],
      underpriced: [
        'transaction underpriced',
        'Gas price below configured minimum gas price',
        'FeeTooLow',
        'priority fee below minimum required priority fee',
      ],
      unfunded: ['insufficient funds for gas * price + value', 'Upfront cost exceeds account balance'],
      refused: [
        'txpool is full',
        'Wrong chainId',
        'intrinsic gas too low',
        'Transaction fee cap exceeded',
        'the payment has failed, so send it again',
      ],
      unknown: ['rate limit exceeded'],
    };

    for (const [nodeReply, texts] of Object.entries(meanings)) {
      for (const text of texts) {
        const { attempts } = await paysOnceDespite(world, text, rpcError(text));
        expect(attempts[0]).toMatchObject({ nodeReply, untrustedNodeText: expect.stringContaining(text) });
      }
    }
  });
});

test('after a 429 on one send of three, the stored bytes are resent and all land in order', async () => {
  const { agent, proxy, chain, land, payments } = await startFaultyWorld();
  const throttle = firstTime(() => httpError(429));
  proxy.use(on(SEND, (call, next) => (nonceOf(call.params[0]) === 1 ? throttle(call, next) : next(call))));
  const simulated = await Promise.all(['a', 'b', 'c'].map((key) => agent.simulate(key)));

  const sent = await Promise.all(simulated.map((each) => agent.execute(each)));
  sent.sort((one, other) => one.nonce - other.nonce);
  await land(sent[2]);

  const hashes = sent.map(({ transactionId }) => transactionId);
  expect(proxy.sent().map((raw) => keccak256(raw))).toEqual([hashes[0], hashes[1], hashes[1], hashes[2]]);
  expect((await chain.rpc('eth_getBlockByNumber', 'latest', false)).transactions).toEqual(hashes);
  expect(await payments()).toBe(3);
});

test('when one send in a batch is refused, it alone is sent again, and all land once with no bump', async () => {
  const { agent, proxy, land, payments, events } = await startFaultyWorld();
  const refuse = firstTime(() => rpcError('txpool is full'));
  proxy.use(on(SEND, (call, next) => (nonceOf(call.params[0]) === 5 ? refuse(call, next) : next(call))));
  const simulated = await Promise.all([...'abcdefghij'].map((key) => agent.simulate(key)));

  const sent = await Promise.all(simulated.map((each) => agent.execute(each)));
  await land(sent.find(({ nonce }) => nonce === 9));

  const nonces = proxy.sent().map(nonceOf);
  expect(nonces.toSorted()).toEqual([0, 1, 2, 3, 4, 5, 5, 6, 7, 8, 9]);
  expect(events()).not.toContain('Resigned');
  expect(await payments()).toBe(10);
});

test('a node that goes on refusing gets the same bytes until it relents, and one journal line', async () => {
  const { agent, proxy, land, events } = await startFaultyWorld();
  const lift = proxy.use(on(SEND, () => rpcError('txpool is full')));

  const sent = await agent.send('refused');
  await expect.poll(() => proxy.sent().length).toBeGreaterThan(2);

  expect(await agent.status(sent)).toMatchObject({ state: 'broadcast', ...waitingFor('refused') });
  expect(events(sent)).toEqual(['Simulated', 'Approved', 'Signed', 'Broadcast']);
  lift();
  expect(await land(sent)).toMatchObject({ ...PAID, transactionId: sent.transactionId });
  expect(new Set(proxy.sent()).size).toBe(1);
});

describe('a mempool that forgets', () => {
  test('is noticed at the next block with nobody asking, and the loss is journalled and made good', async () => {
    const { agent, chain, proxy, address, land, events, payments } = await startFaultyWorld();
    const sent = await agent.send('forgotten');

    await chain.rpc('anvil_dropAllTransactions');
    await chain.mine();

    await expect.poll(() => chain.count(address, 'pending')).toBe(1);
    expect(events(sent)).toContain('Dropped');
    expect(await land(sent)).toMatchObject({ ...PAID, transactionId: sent.transactionId });
    expect(new Set(proxy.sent()).size).toBe(1);
    expect(await payments()).toBe(1);
  });

  test('one transaction in the middle of a queue gets it back', async () => {
    const { agent, chain, land, events, payments } = await startFaultyWorld();
    const [first, middle, last] = [await agent.send('a'), await agent.send('b'), await agent.send('c')];

    await chain.rpc('anvil_dropTransaction', middle.transactionId);

    await expect.poll(() => events(middle)).toContain('Dropped');
    expect(await land(last)).toMatchObject(PAID);
    expect(events(first)).not.toContain('Dropped');
    expect(await payments()).toBe(3);
  });
});
