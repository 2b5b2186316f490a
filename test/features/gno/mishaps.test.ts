import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startAgentFaucet } from '../../support/gno/faucets.js';
import { startGnoNode } from '../../support/gno/node.js';
import { gnomcpFiles } from '../../support/gno/old-files.js';
import { BOX } from '../../support/gno/realms.js';
import { startGnoWorld } from '../../support/gno/world.js';
import {
  BUMP,
  bumps,
  IMPATIENT,
  lastRequest,
  newKey,
  paste,
  pending,
  runOutWait,
  SESSION,
  startFunded,
  TESTNET,
  USER,
} from '../../support/gno/writer.js';
import { MNEMONIC } from '../../support/hd-vector.js';

const PROPOSAL = { ...TESTNET, allow_paths: [BOX], master_address: USER.address };

async function withUser() {
  const world = await startGnoWorld();
  world.testnet.fund(USER.address, 100_000_000n);
  return world;
}

test('a key is not deleted while a sweep to it is on its way', async () => {
  const world = await startFunded();
  const { agent, testnet } = world;
  const heir = await newKey(world, 'heir');
  testnet.pause();
  const sweep = agent.call('gno_key_delete', { ...TESTNET, key: 'default', sweep_to: 'heir' });
  await pending(testnet);

  expect(await agent.refusal('gno_key_delete', { ...TESTNET, key: 'heir' })).toMatchObject({
    code: 'account_in_use',
  });
  testnet.resume();

  expect(await sweep).toMatchObject({ deleted: true, swept_to: heir });
  expect((await agent.call('gno_key_list', TESTNET)).keys).toEqual([{ name: 'heir', address: heir }]);
});

test('a funded key is deleted neither on the word of another node with its chain id, nor by force in a frozen home', async () => {
  const { agent, home } = await startFunded();
  const trialNode = await startGnoNode({ chainId: 'test5' });
  await agent.call('gno_profile_add', { name: 'trial', rpc_url: trialNode.url, chain_id: 'test5' });
  const doomed = { profile: 'trial', key: 'default' };

  expect(await agent.refusal('gno_key_delete', doomed)).toMatchObject({ code: 'key_has_funds' });
  await agent.call('gno_call', { ...BUMP, ...TESTNET });
  expect(await agent.refusal('gno_key_delete', doomed)).toMatchObject({ code: 'history_mismatch' });
  await home.json(['freeze']);
  expect(await agent.refusal('gno_key_delete', { ...TESTNET, key: 'default', force: true })).toMatchObject({
    code: 'frozen',
  });
});

test('under limits a script waits for the operator, who is shown it, and allowing scripts loosens the policy', async () => {
  const limits = '[policy."gno:dev"]\nassets.native = { per_day = "2" }\n';
  const { home, newAgent } = await startGnoWorld({ config: limits });
  const run = { code: 'package main\n\nfunc main() { println("hello") }\n' };

  const held = await (await newAgent()).call('gno_run', run);
  expect(held).toMatchObject({
    state: 'simulated',
    tx_hash: '',
    policy: { decision: 'ask' },
    warnings: [expect.stringContaining('not checked'), expect.stringContaining('full authority')],
  });
  expect((await home.run(['requests', 'show', held.request_id])).stdout).toContain(
    '| func main() { println("hello") }',
  );

  home.configure(`${limits}allow_scripts = true\n`);
  expect(await home.json(['policy', 'apply'])).toMatchObject({ loosened: ['gno:dev: allow_scripts'] });
  expect(await (await newAgent()).call('gno_run', { ...run, max_deposit: '70000ugnot' })).toMatchObject({
    state: 'confirmed',
    gnokey_command: expect.stringContaining('--max-deposit 70000ugnot'),
  });
});

test('coins from elsewhere do not confirm a grant whose transaction never landed', async () => {
  const faucet = await startAgentFaucet({ chainId: 'test5', grant: () => 'ab'.repeat(32) });
  const world = await startGnoWorld({ profiles: { testnet: { 'faucet-service-url': faucet.url } } });
  const address = await newKey(world, 'default');
  const agent = await world.newAgent(IMPATIENT);
  const asking = agent.call('gno_faucet_fund', TESTNET);
  await expect.poll(() => faucet.requests.length).toBeGreaterThan(0);
  await expect.poll(() => world.home.entries().at(-1).event.type).toBe('Answered');

  world.testnet.fund(address, 1n);
  const status = await world.home.json(['transfer', 'status', lastRequest(world.home)]);
  runOutWait(agent);

  expect([status.state, (await asking).state]).toEqual(['broadcast', 'broadcast']);
});

test('a withdrawn proposal is not offered again, and is not used even if the user grants it', async () => {
  const { agent, home, testnet } = await withUser();
  const keyed = { ...PROPOSAL, idempotency_key: 'session-1' };
  const { request_id, auth_command } = await agent.call('gno_session_propose', keyed);
  await home.json(['requests', 'cancel', request_id]);
  paste(testnet, auth_command);

  expect(await agent.refusal('gno_call', { ...BUMP, ...SESSION })).toMatchObject({
    code: 'authentication_required',
  });
  const retry = await agent.call('gno_session_propose', keyed);
  expect([retry.state, retry.auth_command]).toEqual(['revoke_pending', undefined]);
});

test('a keyed write that one session could not afford is made by the next', async () => {
  const { agent, testnet } = await withUser();
  const grant = async (spend_limit) =>
    paste(testnet, (await agent.call('gno_session_propose', { ...PROPOSAL, spend_limit })).auth_command);
  await grant('30000ugnot');
  testnet.pause();
  const first = agent.call('gno_call', { ...BUMP, ...SESSION });
  await pending(testnet);
  const keyed = { ...BUMP, ...SESSION, idempotency_key: 'second' };
  expect(await agent.refusal('gno_call', keyed)).toMatchObject({
    code: 'session_limit_exceeded',
    request_id: expect.any(String),
  });
  testnet.resume();
  await first;

  await grant('500000ugnot');

  expect(await agent.call('gno_call', keyed)).toMatchObject({ state: 'confirmed' });
  expect(bumps(testnet)).toBe(2);
});

test("a new key cannot take the name of one of gnomcp's that is not yet imported", async () => {
  const { agent, home } = await startGnoWorld();
  gnomcpFiles(home.root).key({ profile: 'testnet', mnemonic: MNEMONIC });

  expect(await agent.refusal('gno_key_generate', TESTNET)).toMatchObject({
    code: 'key_already_exists',
    hint: expect.stringContaining('waybill gno import'),
  });
});

test('with a log of calls, the audit still shows each write once, and changes of keys and refusals too', async () => {
  const world = await startGnoWorld();
  const { home } = world;
  home.env.GNOMCP_AUDIT_PATH = join(home.root, 'audit.jsonl');
  const agent = await world.newAgent({ flags: ['-audit-reads=false'] });
  await newKey({ ...world, agent }, 'default', 100_000_000n);
  const served = await agent.call('gno_call', { ...BUMP, ...TESTNET });
  const typed = await home.json(['gno', 'call', '--realm', BOX, '--func', 'Bump']);
  await agent.refusal('gno_call', { ...BUMP, send: 'lots' });
  await agent.server.close();

  const lines = (await home.run(['gno', 'audit', 'tail'])).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  expect(lines.flatMap(({ tx_hash }) => tx_hash ?? [])).toEqual([served.tx_hash, typed.tx_hash]);
  expect(lines.find(({ tx_hash }) => tx_hash)).toMatchObject({ fee_ugnot: served.fee_ugnot });
  expect(lines.map(({ tool, result }) => `${tool} ${result}`)).toEqual(
    expect.arrayContaining(['gno_key_generate ok', 'gno_call tool_err']),
  );
});

test('a testnet whose blocks do not keep to the clock is written to once it is listed as making them on demand', async () => {
  const { agent, testnet, home, newAgent } = await startFunded();
  testnet.skip(600);
  expect(await agent.refusal('gno_call', { ...BUMP, ...TESTNET })).toMatchObject({ code: 'stale_block' });

  home.configure('[gno]\nblocks_on_demand = ["test5"]\n');

  expect(await (await newAgent()).call('gno_call', { ...BUMP, ...TESTNET })).toMatchObject({
    state: 'confirmed',
  });
});

test('a script that policy refuses, and that the node includes all the same, is reported as that', async () => {
  const config = '[policy."gno:dev"]\nallow_scripts = true\nassets.native = { per_transaction = "3" }';
  const { agent, dev } = await startGnoWorld({ config });
  dev.intercept = ({ params }, answer) => {
    const reply = answer();
    const bytes = params.path === '.app/simulate' && Buffer.from(params.data, 'base64');
    if (bytes && !bytes.includes(Buffer.alloc(64))) dev.mine([bytes]);
    return reply;
  };
  const code = `package main\n\nfunc main() { pay("${USER.address}", "9000000ugnot") }\n`;

  expect(await agent.call('gno_run', { code })).toMatchObject({
    state: 'confirmed',
    next: expect.stringContaining('although its simulation ended in policy_denied'),
  });
});

test("a denial mentions the deposit's cap only where the amount is the cause", async () => {
  const hintUnder = async (rules) => {
    const { agent } = await startGnoWorld({ config: `[policy."gno:dev"]\nallow_scripts = true\n${rules}` });
    return (await agent.refusal('gno_run', { code: 'package main\n\nfunc main() {}\n' })).hint;
  };

  expect(await hintUnder('assets.native = { per_transaction = "0.5" }')).toContain('max_deposit');
  expect(await hintUnder(`accounts = ["${USER.address}"]`)).not.toContain('max_deposit');
});
