import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { holds, unshrunk } from '../support/fuzz/holds.js';
import { breaking, declaredOutcome, everyTool, fitting } from '../support/fuzz/schemas.js';
import { startParaswap } from '../support/paraswap.js';
import { COIN, deployRouter, deployToken } from '../support/tokens.js';
import { startWorld } from '../support/world.js';

/** A home with a confirmed, a pending and an unsigned request, and the values that reach them. */
async function busyWorld() {
  const world = await startWorld({ policy: 'max_fee = "0.01"\nassets.native = { per_transaction = "1" }' });
  const { agent, chain } = world;
  const [token, router, api] = [
    await deployToken(chain),
    await deployRouter(chain),
    await startParaswap(chain),
  ];
  await router.setRate(COIN, token, '2');
  appendFileSync(
    join(world.home.path, 'config.toml'),
    `${api.config}\n[fetch]\nallow_private = ["${new URL(api.url).origin}"]\n`,
  );
  const confirmed = await agent.send('confirmed', { waitSeconds: 45 });
  await chain.automine(false);
  const requests = [await agent.simulate('unsigned'), await agent.send('pending'), confirmed];
  await world.server.close();
  const ids = requests.map(({ requestId }) => requestId);
  const amount = ['0.01', '0.02', '2', '50', '0'];
  const to = [world.recipient, world.address, `0x${'0'.repeat(40)}`];
  const known = {
    // Each type takes only some of the fields that the schema lists, so few random ones would get far.
    operation: amount.flatMap((amount) => [
      ...to.map((to) => ({ type: 'transfer', asset: 'native', to, amount })),
      { type: 'swap', asset: 'native', amount, forAsset: token.address },
    ]),
    accountId: [world.accountId],
    chain: [chain.id],
    asset: ['native'],
    to,
    amount,
    maxFee: ['0.005', '1', '0.000000001'],
    requestId: ids,
    simulationId: ids,
    intentDigest: requests.map(({ preflight }) => preflight.intentDigest),
    // A status is asked for by exactly one of its three arguments, so these two are often blank.
    idempotencyKey: ['unsigned', 'pending', 'a', 'b', 'c', 'd', null, ''],
    transactionId: [confirmed.transactionId, null, ''],
    since: ['2020-01-01'],
    until: ['2999-01-01T00:00:00Z'],
    id: ids,
    address: [world.address, token.address],
    from_block: [0],
    to_block: [1],
    request_id: ids,
    chain_id: [chain.chainId],
    src_token: ['native'],
    src_decimals: [18],
    dest_token: [token.address],
    dest_decimals: [6],
    user_address: [world.address],
    // Nothing there has a price, and the second is not in allow_private.
    url: [api.url, chain.url],
    maxAmount: ['0.05'],
    headers: ['{"x-note":"a"}'],
    // A sign-in takes either a message or its fields.
    message: ['I agree.', null, ''],
    uri: [null],
    statement: [null],
    issuedAt: [null],
    expirationTime: [null],
    domain: ['example.com'],
    nonce: ['12345678'],
    typedData: [
      JSON.stringify({
        types: { Note: [{ name: 'text', type: 'string' }] },
        primaryType: 'Note',
        message: { text: 'a' },
      }),
    ],
  };
  return { ...world, api, known };
}

const SITUATIONS = {
  'all is well': () => {},
  'the home is frozen': ({ home }) => home.json(['freeze']),
  'the chain was reset': ({ chain }) => chain.rpc('anvil_reset'),
  'the chain is no longer configured': ({ home, api }) => home.configure(api.config),
  'the account was deleted': ({ home, accountId }) =>
    home.json(['account', 'delete', accountId, '--force', '--yes']),
};

test.for(Object.keys(SITUATIONS))(
  'when %s, every listed tool answers what its schema admits with a result or a declared error',
  async (situation) => {
    const world = await busyWorld();
    await SITUATIONS[situation](world);
    const server = await world.home.server(everyTool(world));
    const { tools } = await server.client.listTools();

    for (const { name, inputSchema } of tools) {
      const codes = [];
      await holds(
        fc.asyncProperty(fitting(inputSchema, world.known), async (input) => {
          codes.push((await declaredOutcome(server, name, input)).error?.code);
        }),
        { ...unshrunk(30), unbiased: true },
      );
      expect(new Set(codes), `${name} was reached`).not.toEqual(new Set(['invalid_arguments']));
    }

    expect(await world.home.json(['journal', 'verify'])).toMatchObject({ ok: true });
  },
);

test('every listed tool refuses what its schema forbids, and writes nothing', async () => {
  const { home, known, chain, api } = await busyWorld();
  await chain.mine();
  const server = await home.server(everyTool({ chain, api }));
  await server.call('get_transaction_status', { idempotencyKey: 'pending', waitSeconds: 45 });
  const { tools } = await server.client.listTools();
  const before = home.entries();

  await holds(
    fc.asyncProperty(
      fc.tuple(...tools.map(({ inputSchema }) => breaking(inputSchema, known))),
      async (inputs) => {
        for (const [index, { name }] of tools.entries()) {
          const { error } = await declaredOutcome(server, name, inputs[index]);
          expect(`${error?.code}`, `${name} with ${JSON.stringify(inputs[index])}`).toMatch(
            /^invalid_(arguments|amount)$/,
          );
        }
      },
    ),
    unshrunk(150),
  );

  expect(home.entries()).toEqual(before);
});
