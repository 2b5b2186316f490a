import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TEST1 } from '../support/gno/chain.js';
import { GUESTBOOK, newRealmPath, signing, startWorld } from './world.js';

const AWKWARD = ['<b>1 & 2</b>', 'one\u2028two\u2029', '🚀 é', `it's "$HOME" \\ \`id\`; *`, '-send'];

const script = (realm) => `package main

import "${realm}"

func main(cur realm) {
	println("notes:", guestbook.Sign(cross(cur), "from a script"))
}
`;

test('a realm is deployed and called, and each write costs what it reports', async () => {
  const { agent, balance, notes } = await startWorld();
  const realm = newRealmPath();
  const before = await balance(TEST1.address);

  const files = [{ name: 'guestbook.gno', body: GUESTBOOK }];
  const deployed = await agent.call('gno_addpkg', { deploy_path: realm, files });
  const simulated = await agent.call('gno_call', signing(realm, 'hello', { simulate: true }));
  const called = await agent.call('gno_call', signing(realm, 'hello'));

  expect(deployed).toMatchObject({ state: 'confirmed', live: true, signer_address: TEST1.address });
  expect(deployed.storage_deposit_ugnot).toBeGreaterThan(0);
  expect(called).toMatchObject({ state: 'confirmed', result: expect.stringContaining('(1 int)') });
  const { result, fee_ugnot, storage_deposit_ugnot } = called;
  expect(simulated).toMatchObject({ tx_hash: '', result, fee_ugnot, storage_deposit_ugnot });
  const cost = (write) => write.fee_ugnot + write.storage_deposit_ugnot;
  await expect.poll(() => balance(TEST1.address)).toBe(before - cost(deployed) - cost(called));
  expect(await notes(realm)).toEqual(['hello']);
});

test('a realm is rendered, evaluated, listed and read straight after a write', async () => {
  const { agent, deploy } = await startWorld();
  const realm = await deploy();
  await agent.call('gno_call', signing(realm, 'hello'));

  expect(await agent.text('gno_render', { realm })).toContain('>\nhello\n</untrusted_content>');
  expect(await agent.text('gno_eval', { path: realm, expr: 'len(notes)' })).toContain('(1 int)');
  expect(await agent.text('gno_packages', { path: realm.replace('guestbook', '') })).toContain(
    `\n${realm}\n`,
  );
  const outline = await agent.text('gno_read', { path: realm });
  expect(outline).toContain('func Sign(cur realm, note string) int');
  expect(outline).not.toContain('append(');
  expect(await agent.text('gno_read', { path: realm, symbols: ['Close'] })).toContain('{ closed = true }');
  const { content } = await agent.attempt('gno_read', { path: realm, file: 'guestbook.gno', full: true });
  expect(content[0].resource.text).toBe(GUESTBOOK);
  expect(await agent.call('gno_account', { address: TEST1.address })).toMatchObject({ exists: true });
  expect(await agent.call('gno_status')).toMatchObject({ node_chain_id: 'dev' });
  for (const [tool, input] of [
    ['gno_render', { realm: newRealmPath() }],
    ['gno_eval', { path: newRealmPath(), expr: '1' }],
    ['gno_read', { path: newRealmPath() }],
  ])
    expect(await agent.refusal(tool, input), tool).toMatchObject({ code: 'package_not_found' });
});

test('a script calls a realm and returns what it printed', async () => {
  const { agent, deploy, notes } = await startWorld();
  const realm = await deploy();
  expect(await agent.call('gno_run', { code: script(realm) })).toMatchObject({ output: 'notes: 1\n' });
  await expect.poll(() => notes(realm)).toEqual(['from a script']);
});

test('markup, line separators and emoji reach the realm unchanged', async () => {
  const { agent, deploy, notes } = await startWorld();
  const realm = await deploy();
  for (const note of AWKWARD) await agent.call('gno_call', signing(realm, note));
  await expect.poll(() => notes(realm)).toEqual(AWKWARD);
});

test('the printed gnokey commands make the same deploy, call and run', async () => {
  const { agent, gnokey, notes } = await startWorld();
  const user = await gnokey();
  const realm = newRealmPath();
  const paste = async (tool, input) =>
    user.paste((await agent.call(tool, { ...input, simulate: true })).gnokey_command);
  const files = [
    { name: 'guestbook.gno', body: GUESTBOOK },
    { name: 'gnomod.toml', body: `module = "${realm}"\ngno = "0.9"\n` },
  ];
  for (const { name, body } of files) writeFileSync(join(user.cwd, name), body);

  await paste('gno_addpkg', { deploy_path: realm, files });
  await paste('gno_call', signing(realm, AWKWARD.join(', ')));
  writeFileSync(join(user.cwd, 'main.gno'), script(realm));
  await paste('gno_run', { code: script(realm) });

  await expect.poll(() => notes(realm)).toEqual([AWKWARD.join(', '), 'from a script']);
});
