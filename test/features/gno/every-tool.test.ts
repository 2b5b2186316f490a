import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GNO_TOOLS } from '../../../src/features/gno/tools/index.js';
import { holds, unshrunk } from '../../support/fuzz/holds.js';
import { breaking, fitting } from '../../support/fuzz/schemas.js';
import { startAgentFaucet } from '../../support/gno/faucets.js';
import { startGnoweb } from '../../support/gno/gnoweb.js';
import { BOX } from '../../support/gno/realms.js';
import { startGnoWorld } from '../../support/gno/world.js';

const MASTER = 'g1jg8mtutu9khhfwc4nxmuhcpftf0pajdhfvsqf5';

/** Two funded keys and a session, and the values that reach them. */
async function busyWorld() {
  let faucet = null;
  const world = await startGnoWorld({
    async profiles({ testnet }) {
      faucet = await startAgentFaucet({
        chainId: testnet.chainId,
        grant: (address) => testnet.fund(address, 50_000_000n),
      });
      // The faucet answers no GraphQL, so it also plays an indexer that is broken.
      return { testnet: { 'faucet-service-url': faucet.url, 'tx-indexer-url': faucet.url } };
    },
  });
  const { agent, testnet } = world;
  for (const key of ['default', 'second']) {
    await agent.call('gno_key_generate', { profile: 'testnet', key });
    await agent.call('gno_faucet_fund', { profile: 'testnet', key });
  }
  const session = await agent.call('gno_session_propose', { allow_paths: [BOX], master_address: MASTER });
  const gnoweb = await startGnoweb({ rpc: testnet.url, chainId: testnet.chainId });
  const keys = ['default', 'second', 'third'];
  const known = {
    ...Object.fromEntries(['realm', 'path', 'deploy_path'].map((name) => [name, [BOX, 'gno.land/r/absent']])),
    ...Object.fromEntries(['key', 'from', 'to', 'sweep_to'].map((name) => [name, keys])),
    // These exclude one another, or must come from an earlier page, so they are mostly left out.
    ...Object.fromEntries(
      ['cursor', 'file', 'symbols', 'tag', 'category'].map((name) => [name, [undefined]]),
    ),
    since: ['2020-01-01T00:00:00Z'],
    until: ['2999-01-01T00:00:00Z'],
    func: ['Bump', 'Set', 'Fail'],
    args: [[], ['a', 'b']],
    send: ['', '5ugnot'],
    max_deposit: ['1ugnot', '900000ugnot'],
    amount: [0, 7],
    address: [MASTER],
    master_address: [MASTER],
    session_address: [session.session_address],
    allow_paths: [[BOX]],
    spend_limit: ['500000ugnot'],
    expires_in: ['1h'],
    idempotency_key: ['a', 'b', 'c', 'd', 'e', 'f'],
    name: ['extra'],
    chain_id: [testnet.chainId, 'gnoland1'],
  };
  // No generated text may be dialled, so a URL is always a stand-in's.
  const urls = {
    rpc_url: testnet.url,
    gnoweb_url: gnoweb.url,
    tx_indexer_url: faucet.url,
    faucet_service_url: faucet.url,
    faucet_url: faucet.url,
  };
  const onLoopback = (input) =>
    Object.fromEntries(Object.entries(input).map(([name, value]) => [name, urls[name] ?? value]));
  const { tools } = await agent.server.client.listTools();
  return { ...world, known, onLoopback, tools };
}

test('every gno tool answers what its schema admits with a result or a declared error', async () => {
  const { agent, home, known, onLoopback, tools } = await busyWorld();
  expect(tools.map(({ name }) => name)).toEqual(GNO_TOOLS.map(({ name }) => name));

  for (const [index, { name, inputSchema }] of tools.entries()) {
    const declared = ['invalid_arguments', ...GNO_TOOLS[index].errors];
    const codes = new Set();
    await holds(
      fc.asyncProperty(fitting(inputSchema, known), async (input) => {
        const { isError, data } = await agent.attempt(name, onLoopback(input));
        if (isError) expect(declared, `${name} gave ${JSON.stringify(data)}`).toContain(data.code);
        codes.add(isError && data.code);
      }),
      { ...unshrunk(20), unbiased: true },
    );
    expect(codes, `${name} was reached`).not.toEqual(new Set(['invalid_arguments']));
  }

  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
});

test('every gno tool refuses what its schema forbids, and signs nothing', async () => {
  const { agent, home, known, tools } = await busyWorld();
  const before = home.entries();
  // Any name passes the schema's check of `profile`: an unknown one has its own code.
  const lenient = ({ properties: { profile: _profile, ...properties }, ...schema }) => ({
    ...schema,
    properties,
  });

  await holds(
    fc.asyncProperty(
      fc.tuple(...tools.map(({ inputSchema }) => breaking(lenient(inputSchema), known))),
      async (inputs) => {
        for (const [index, { name }] of tools.entries()) {
          const dialsNothing = Object.entries(inputs[index]).map(([field, value]) => [
            field,
            /_url$/.test(field) && typeof value === 'string' ? value.replaceAll(':', '_') : value,
          ]);
          expect((await agent.refusal(name, Object.fromEntries(dialsNothing))).code, name).toMatch(
            /^invalid_(arguments|amount)$/,
          );
        }
      },
    ),
    unshrunk(30),
  );

  expect(home.entries()).toEqual(before);
});
