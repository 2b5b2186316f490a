import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import vectors from '../../fixtures/gno/vectors.json' with { type: 'json' };
import { TEST1 } from '../../support/gno/chain.js';
import { gnomcpFiles } from '../../support/gno/old-files.js';
import { BOX, box } from '../../support/gno/realms.js';
import { makeGnoHome } from '../../support/gno/world.js';
import { BUMP, bumps, pending, SESSION, TESTNET, USER } from '../../support/gno/writer.js';

const calling = (func, ...more) => ['gno', 'call', '--realm', BOX, '--func', func, ...more];

test('the CLI calls and deploys, and its exit code tells done from failed', async () => {
  const { home, dev } = await makeGnoHome();
  writeFileSync(join(home.root, 'box.gno'), box.files['box.gno']);

  const set = await home.json(calling('Set', '--args', 'a,b', '--args', '--json'));
  const deployed = await home.json(['gno', 'addpkg', '--deploy-path', 'box', '--files', 'box.gno']);
  const failed = await home.refusal(calling('Fail'));

  expect(set).toMatchObject({ state: 'confirmed', tx_hash: dev.sentBy(TEST1.address)[0].hash });
  expect(dev.state(BOX).note).toBe('a,b--json');
  expect(dev.ledger.realms[deployed.path].files['box.gno']).toBe(box.files['box.gno']);
  expect(failed).toMatchObject({ code: 'realm_panic', exit: 1 });
  expect((await home.refusal(calling('Bump', '--realm', `${BOX}2`))).hint).toContain('no such realm');
});

test('a source file that is not UTF-8 is refused, and never deployed with other characters', async () => {
  const { home, dev } = await makeGnoHome();
  for (const encoding of ['latin1', 'utf16le']) {
    writeFileSync(join(home.root, 'box.gno'), `// Café\n${box.files['box.gno']}`, encoding);
    expect(await home.refusal(['gno', 'addpkg', '--deploy-path', 'box', '--files', 'box.gno'])).toMatchObject(
      {
        code: 'invalid_arguments',
        message: 'box.gno is not UTF-8 text.',
      },
    );
  }
  expect(await home.refusal(['gno', 'addpkg', '--deploy-path', 'box', '--files', '.'])).toMatchObject({
    code: 'invalid_arguments',
    message: '. is a folder, and --files takes one file.',
  });
  expect(dev.sentBy(TEST1.address)).toEqual([]);
});

test('a command that was interrupted is finished by its repeat, and one that finished is sent again', async () => {
  const { home, dev } = await makeGnoHome();
  dev.pause();
  const first = home.start(calling('Bump'));
  await pending(dev);

  first.child.kill('SIGINT');
  expect((await first.done).code).toBe(130);
  dev.resume();

  expect(await home.json(calling('Bump'))).toMatchObject({ state: 'confirmed', deduplicated: true });
  const { stdout, stderr } = await home.run(calling('Bump', '--json'));
  expect(JSON.parse(stdout)).toMatchObject({ state: 'confirmed', deduplicated: false });
  expect(stderr).toContain('No --idempotency-key was given');
  expect(bumps(dev)).toBe(2);
});

test("gnomcp's keys and sessions are announced, imported unchanged, and then sign", async () => {
  const { home, testnet, newAgent } = await makeGnoHome();
  const passphrase = 'the old passphrase';
  const old = gnomcpFiles(home.root);
  const session = old.session({ profile: 'testnet', master: USER.address, passphrase, allow_paths: [BOX] });
  const paths = [old.key({ profile: 'testnet', mnemonic: vectors.mnemonic }), session.path];
  const contents = () => paths.map((path) => readFileSync(path));
  const before = contents();
  testnet.fund(USER.address, 1_000_000n, TEST1);
  testnet.grant(USER.address, session.gpub, { paths: [`vm/exec:${BOX}`] });
  const agent = await newAgent();
  const importing = async (options) =>
    (await home.json(['gno', 'import'], options)).files.map(({ result }) => result);
  expect((await agent.refusal('gno_call', { ...BUMP, ...TESTNET })).hint).toContain('waybill gno import');

  expect(await importing({ stdin: 'not the passphrase\n', exit: 1 })).toEqual(['imported', 'failed']);
  expect(await importing({ env: { GNOMCP_SESSION_PASSPHRASE: passphrase } })).toEqual([
    'present',
    'imported',
  ]);

  expect(contents()).toEqual(before);
  expect(await home.json(['gno', 'key', 'list', '--profile', 'testnet'])).toEqual({
    keys: [{ name: 'default', address: TEST1.address }],
  });
  expect(await agent.call('gno_call', { ...BUMP, ...TESTNET })).toMatchObject({
    signer_address: TEST1.address,
    state: 'confirmed',
  });
  expect(await agent.call('gno_call', { ...BUMP, ...SESSION })).toMatchObject({
    signer_address: session.address,
    state: 'confirmed',
  });
  for (const file of [home.vaultFile, home.journalFile]) {
    expect(readFileSync(file, 'utf8')).not.toContain('source bonus');
    expect(readFileSync(file, 'utf8')).not.toContain(session.seed.toString('hex'));
  }
});
