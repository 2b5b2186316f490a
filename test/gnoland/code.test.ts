import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TEST1 } from '../support/gno/chain.js';
import { addressOf } from '../support/simulation/gno-blocks.js';
import { rpc } from './node.js';
import { GUESTBOOK, newRealmPath, ownNode, signing, startWorld } from './world.js';

const files = [{ name: 'guestbook.gno', body: GUESTBOOK }];

const paying = (to, amount) => ({
  code: `package main

import (
	"chain"
	"chain/banker"
)

func main(cur realm) {
	banker.NewBanker(banker.BankerTypeRealmSend, cur).SendCoins(cur.Address(), "${to}", chain.Coins{{"ugnot", ${amount}}})
}
`,
});

const simulationsThrough = ({ requests }) =>
  requests
    .flatMap(({ body }) => JSON.parse(body))
    .filter(({ params }) => params.path === '.app/simulate')
    .map(({ params }) => params.data);

test('nothing that `simulate` shows the node can be included, and it says what it could not check', async () => {
  const { agent, relay, home } = await startWorld();

  const results = [
    await agent.call('gno_addpkg', { deploy_path: newRealmPath(), files, simulate: true }),
    await agent.call('gno_run', { ...paying(addressOf('friend'), 5), simulate: true }),
  ];

  for (const { warnings } of results)
    expect(warnings.join()).toMatch(/compiles and succeeds.*were not checked/);
  expect(simulationsThrough(relay)).toHaveLength(2);
  for (const tx of simulationsThrough(relay)) {
    const { response } = await rpc(relay.target, 'abci_query', { path: '.app/simulate', data: tx });
    expect(atob(response.Value)).toContain('signature verification failed');
  }
  expect(home.entries().filter(({ event }) => event.attempt)).toEqual([]);
});

test('a deploy is in the journal before the node simulates its signature, and pays for the gas that it needs', async () => {
  const { agent, relay, home } = await startWorld();
  const input = { deploy_path: newRealmPath(), files };

  const bound = await agent.call('gno_addpkg', { ...input, simulate: true });
  const deployed = await agent.call('gno_addpkg', input);

  expect(deployed).toMatchObject({ state: 'confirmed', status: 'live', live: true, warnings: [] });
  expect(deployed.fee_ugnot).toBeLessThan(bound.fee_ugnot / 5);
  expect(deployed.storage_deposit_ugnot).toBeLessThan(bound.storage_deposit_ugnot);
  const events = home
    .entries()
    .filter(({ request }) => request === deployed.request_id)
    .map(({ event }) => event);
  expect(events.map(({ type }) => type).slice(0, 5)).toEqual([
    'Simulated',
    'Approved',
    'Signed',
    'Tried',
    'Resigned',
  ]);
  const hash = createHash('sha256').update(simulationsThrough(relay).at(-1), 'base64').digest('hex');
  expect(hash).toBe(events[2].attempt.hash);
});

test("policy judges and counts the coins that a script's simulation moves", async () => {
  const friend = addressOf('friend of the script');
  const config = `[policy."gno:dev"]
allow_scripts = true
recipients = ["${friend}"]
assets.native = { per_transaction = "3", per_day = "5" }`;
  const { agent, balance, home } = await startWorld({ config });
  const run = (to, amount) => ({ ...paying(to, amount), max_deposit: '1000ugnot' });

  const paid = await agent.call('gno_run', run(friend, 2_900_000));
  const refusals = [
    await agent.refusal('gno_run', run(friend, 3_500_000)),
    await agent.refusal('gno_run', run(friend, 2_500_000)),
    await agent.refusal('gno_run', run(addressOf('stranger'), 1)),
  ];

  expect(JSON.parse(paid.events)).toEqual([
    {
      type: '/bank.TransferEvent',
      pkgPath: '',
      attributes: { from: TEST1.address, to: friend, coins: '2900000ugnot' },
    },
  ]);
  expect(refusals.map(({ code, message }) => `${code} ${message}`)).toEqual([
    expect.stringMatching(/^policy_denied .* for one transaction/),
    expect.stringMatching(/^policy_denied .* in 24 hours/),
    expect.stringMatching(/^policy_denied .* not a listed recipient/),
  ]);
  expect(await balance(friend)).toBe(2_900_000);
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [] });
});

test('a script that spends more than the account has, with or without its fee, is cancelled for lack of funds', async () => {
  const { agent, gnokey, balance } = await startWorld({ url: await ownNode('test5'), chainId: 'test5' });
  const { address } = await agent.call('gno_key_generate');
  await (await gnokey()).fund(address, 5_000_000);
  await expect.poll(() => balance(address)).toBe(5_000_000);

  for (const amount of [4_999_000, 6_000_000]) {
    expect(await agent.refusal('gno_run', paying(addressOf('friend'), amount))).toMatchObject({
      code: 'insufficient_funds',
      state: 'cancelled',
    });
  }
});

test('a script that a working node never simulates is asked for ever less often, and then cancelled', async () => {
  const { agent, relay } = await startWorld();
  const script = { ...paying(addressOf('friend'), 5), idempotency_key: 'large' };
  let asked = 0;
  relay.signedSimulations(() => ({ status: 413, body: `${++asked}` }));

  expect(await agent.call('gno_run', script)).toMatchObject({
    state: 'signed',
    next: expect.stringContaining('no usable answer'),
  });
  await expect
    .poll(async () => (await agent.attempt('gno_run', script)).data, { timeout: 100_000 })
    .toMatchObject({ code: 'simulation_failed', state: 'cancelled' });
  // At most 12 trials, each of three rounds, in a batch and alone.
  expect(asked).toBeLessThanOrEqual(72);
});

test("under the testnet's rules a package is parked with a cap that lets it be enabled, and scripts are refused", async () => {
  const [collector, runner] = [addressOf('collector'), addressOf('runner')];
  const url = await ownNode('dev', {
    code_submission_policy: 'inert',
    pkg_approvers: [TEST1.address],
    run_submitters: [runner],
    inert_submission_charge: '7000ugnot',
    inert_charge_collector: collector,
  });
  const { agent, gnokey, notes, balance, home, query } = await startWorld({ url });
  const realm = newRealmPath();
  const user = await gnokey();

  const parked = await agent.call('gno_addpkg', { deploy_path: realm, files });

  expect(parked).toMatchObject({
    state: 'confirmed',
    live: false,
    status: 'inert',
    next: expect.stringContaining('parked'),
  });
  expect(await balance(collector)).toBe(7000);
  expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [] });
  expect(await agent.refusal('gno_call', signing(realm, 'early'))).toMatchObject({ code: 'package_parked' });
  expect(await agent.refusal('gno_render', { realm })).toMatchObject({ code: 'package_parked' });
  expect(await agent.refusal('gno_read', { path: realm })).toMatchObject({ code: 'package_parked' });
  expect(await agent.text('gno_packages', { path: `@${realm.split('/')[2]}` })).toMatch(
    new RegExp(`parked[^]*\\n${realm}\\n`),
  );
  expect(await agent.refusal('gno_run', paying(runner, 1))).toMatchObject({ code: 'script_not_permitted' });
  expect(home.entries().filter(({ event }) => event.type === 'Signed')).toHaveLength(1);

  writeFileSync(join(user.cwd, 'guestbook.gno'), GUESTBOOK);
  writeFileSync(join(user.cwd, 'gnomod.toml'), `module = "${realm}"\ngno = "0.9"\n`);
  await user.maketx(`enablepkg -pkgpath ${realm} -pkgdir .`, 'test1');
  await expect.poll(() => query('vm/qpkgmeta_json', realm)).toContain('"live"');
  await agent.call('gno_call', signing(realm, 'enabled'));
  await expect.poll(() => notes(realm)).toEqual(['enabled']);
});
