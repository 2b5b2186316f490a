import { expect, test } from 'vitest';
import { TEST1 } from '../support/gno/chain.js';
import { GUESTBOOK, newRealmPath, ownNode, signing, startWorld } from './world.js';

const main = (body) => ({ code: `package main\n\nfunc main() {\n${body}\n}\n` });

test('what fails in simulation has its own code, and costs nothing', async () => {
  const { agent, deploy, balance } = await startWorld();
  const realm = await deploy();
  const before = await balance(TEST1.address);

  for (const [code, tool, input] of [
    ['package_exists', 'gno_addpkg', { deploy_path: realm, files: [{ name: 'a.gno', body: GUESTBOOK }] }],
    ['invalid_call', 'gno_call', { realm, func: 'Sign' }],
    ['invalid_call', 'gno_call', { realm, func: 'Missing' }],
    ['invalid_call', 'gno_call', signing(newRealmPath(), 'nobody home')],
    ['deposit_too_low', 'gno_call', signing(realm, 'long'.repeat(100), { max_deposit: '1ugnot' })],
    ['insufficient_funds', 'gno_call', signing(realm, 'rich', { send: `${2 * before}ugnot` })],
  ])
    expect.soft(await agent.refusal(tool, input)).toMatchObject({ code });

  expect(await balance(TEST1.address)).toBe(before);
});

test('code that fails once it is signed has its own code, and costs only a cancel', async () => {
  const { agent, balance, relay, home } = await startWorld();
  const before = await balance(TEST1.address);
  const files = (body) => [{ name: 'a.gno', body }];
  let fees = 0;

  for (const [code, tool, input] of [
    ['realm_panic', 'gno_run', main('panic("no")')],
    ['out_of_gas', 'gno_run', main('for {}')],
    ['type_check_failed', 'gno_run', main('missing()')],
    [
      'type_check_failed',
      'gno_addpkg',
      { deploy_path: newRealmPath(), files: files('package guestbook\nvar n int = "x"') },
    ],
    [
      'deposit_too_low',
      'gno_addpkg',
      { deploy_path: newRealmPath(), files: files(GUESTBOOK), max_deposit: '1ugnot' },
    ],
  ]) {
    const error = await agent.refusal(tool, input);
    expect.soft(error).toMatchObject({ code, state: 'cancelled', fee_ugnot: 20_000 });
    if (code === 'deposit_too_low') expect(error.hint).toMatch(/at least \d+ugnot/);
    fees += error.fee_ugnot;
  }

  await expect.poll(() => balance(TEST1.address)).toBe(before - fees);
  expect(relay.requests.filter(({ body }) => body.includes('broadcast_tx'))).toHaveLength(5);
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [] });
});

test.each([
  ['realm_panic', '-func Close', /the book is closed/],
  ['out_of_gas', '-func Burden -args 100000000', /exceeds tx's gas wanted/],
])('%s in a block comes with its hash and the fee that was paid', async (code, change, cause) => {
  const { agent, relay, deploy, gnokey, balance, notes } = await startWorld();
  const [realm, user] = [await deploy(), await gnokey()];
  const before = await balance(TEST1.address);
  relay.beforeArrival(() => user.maketx(`call -pkgpath ${realm} ${change}`));

  const error = await agent.refusal('gno_call', signing(realm, 'unlucky'));

  expect(error).toMatchObject({
    code,
    state: 'failed',
    tx_hash: expect.stringMatching(/^[0-9a-f]{64}$/),
    signer_address: TEST1.address,
    untrustedNodeText: expect.stringMatching(cause),
  });
  expect(error.fee_ugnot).toBeGreaterThan(0);
  await expect.poll(() => balance(TEST1.address)).toBe(before - error.fee_ugnot);
  expect(await notes(realm)).toEqual([]);
});

test('a node with another chain id is neither added nor signed for', async () => {
  const { agent, relay } = await startWorld();
  const mismatch = { code: 'chain_id_mismatch', declared: 'test5', reported: 'dev' };
  await agent.call('gno_key_generate', { profile: 'testnet' });

  expect(await agent.refusal('gno_run', { profile: 'testnet', ...main('') })).toMatchObject(mismatch);
  const profile = { name: 'other', rpc_url: relay.url, chain_id: 'test5' };
  expect(await agent.refusal('gno_profile_add', profile)).toMatchObject(mismatch);
  expect(relay.requests.filter(({ body }) => body.includes('broadcast_tx'))).toEqual([]);
});

test('a write caught by a reset ends as chain_reset, is never resent, and frees its key', async () => {
  const { agent, relay, deploy, notes } = await startWorld();
  const [realm, fresh] = [await deploy(), await ownNode('dev')];
  relay.broadcasts(() => {
    relay.broadcasts();
    relay.target = fresh;
    return 'hang up';
  });

  const error = await agent.refusal('gno_call', signing(realm, 'old chain', { idempotency_key: 'visit' }));
  await deploy(realm);
  await agent.call('gno_call', signing(realm, 'new chain', { idempotency_key: 'visit' }));

  expect(error).toMatchObject({ code: 'chain_reset', state: 'failed' });
  await expect.poll(() => notes(realm)).toEqual(['new chain']);
});
