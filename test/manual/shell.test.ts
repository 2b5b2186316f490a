import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pad, parseEther, toHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { CONFIG_SCHEMA } from '../../src/app/product.js';
import { loadToolsets, servedBy } from '../../src/app/toolsets.js';
import { parseConfig } from '../../src/config/config-file.js';
import { webhookSettings } from '../../src/config/webhook.js';
import { FOR_CONSOLE } from '../../src/console/wording.js';
import { word } from '../../src/core/next-step.js';
import { WAITS } from '../../src/queries/next-step.js';
import { FOR_TERMINAL } from '../../src/tools/commands/wording.js';
import { newAddress, startChain } from '../support/chain.js';
import { gateFixture } from '../support/counter.js';
import { startGnoweb } from '../support/gno/gnoweb.js';
import { startSite } from '../support/gno/site.js';
import { makeHome, newMasterKey } from '../support/home.js';
import { blocksOf, follow, reading, startDev } from '../support/manual.js';
import { limits, payAsStranger } from '../support/operator/office.js';
import { startParaswap } from '../support/paraswap.js';
import { COIN, deployRouter, deployToken, sendAs } from '../support/tokens.js';
import { configFor, payer, startWorld } from '../support/world.js';

const TOOLS = servedBy(await loadToolsets(['wallet', 'requests'])).tools.map(({ name }) => name);
const FOR_AGENTS = new RegExp([...TOOLS, 'native asset units', 'waitSeconds', 'expiresAt'].join('|'));

const settingsOn = (page) => blocksOf(page).find(({ language }) => language === 'toml').body;

test('getting started can be followed from top to bottom, and never speaks to its reader as to an agent', async () => {
  // `npm run test:gno` follows the whole page.
  const blocks = blocksOf('docs/getting-started.md').filter(({ heading }) => !heading.includes('realm'));

  const printed = await follow(blocks, await startDev(makeHome()));

  expect(printed).not.toMatch(FOR_AGENTS);
  const shown = printed.match(/^state .*/gm);
  expect(shown.filter((line) => line.endsWith('confirmed'))).toHaveLength(14);
  // With --yes a request is shown once. The one that waits is shown when it is asked for, and to its approver.
  expect(shown.filter((line) => line.endsWith('simulated'))).toHaveLength(2);
});

test.each(Object.entries(WAITS))(
  'the advice on `%s` names no tool to a person, nor tells an operator to tell the operator',
  (_reason, [, ...next]) => {
    for (const wording of [FOR_TERMINAL, FOR_CONSOLE]) {
      expect(word(next, wording)).not.toMatch(FOR_AGENTS);
      expect(word(next, wording)).not.toMatch(/(tell|ask) the operator/i);
    }
  },
);

test("the pages on tokens and swaps move what they say, in the coin's own name", async () => {
  const type = reading('docs/tokens.md', 'docs/swaps.md');
  const chain = await startChain();
  const [usdc, other, router] = [
    await deployToken(chain),
    await deployToken(chain),
    await deployRouter(chain),
  ];
  await router.setRate(usdc, COIN, '0.001');
  await router.setRate(COIN, usdc, '1000');
  const api = await startParaswap(chain);
  const settings = `tokens = { USDC = "${usdc.address}" }`;
  const home = makeHome({
    config: configFor(chain.id, chain.url, { settings }) + api.config,
    env: { PARASWAP_ALLOWED_CHAINS: `${chain.chainId}` },
  });
  const { addresses } = await home.json(['account', 'import', '--label', 'reader'], {
    stdin: `0x${'5a'.repeat(32)}`,
  });
  await chain.fund(addresses.evm);
  for (const token of [usdc, other]) await token.mint(addresses.evm, '1000');
  const values = { address: newAddress(), 'token-address': other.address };

  const printed = await type(home, ' send ', { values });
  expect(await other.balanceOf(values.address)).toBe(other.units('12.5'));
  expect(await usdc.balanceOf(addresses.evm)).toBe(usdc.units('787.5'));
  expect(printed).toMatch(/^does .* ETH/m);
  expect(printed).not.toMatch(FOR_AGENTS);

  await chain.fund(values.address);
  const plan = await type(home, 'swap plan', { values, instead: { 'eip155:8453': chain.id } });
  const [id, to, value, data] = ['Plan', 'to', 'value', 'data'].map(
    (name) => new RegExp(`^ *${name} +(\\S+)`, 'm').exec(plan)[1],
  );
  const { transactionHash: hash } = await sendAs(chain, values.address, { to, value, data });
  expect(await type(home, 'swap track', { values: { 'request-id': id, hash } })).toContain(
    'Received 9.998999.',
  );
});

test('an operator can do all that the operating page says', async () => {
  const type = reading('docs/operating.md');
  const chain = await startChain();
  const home = makeHome({ config: configFor(chain.id, chain.url, { policy: limits() }) });
  const file = (name) => join(home.root, name);

  await type(home, 'waybill init');
  const server = await home.server();
  const [{ accountId, addresses }] = (await server.call('list_accounts')).accounts;
  await chain.fund(addresses.evm);
  const agent = payer(server, accountId, chain.id, newAddress());
  const asked = [await agent.send('right', { amount: '0.5' }), await agent.send('wrong', { amount: '0.5' })];
  await type(home, 'requests approve', { values: { 'request-id': asked.map(({ requestId }) => requestId) } });
  expect(await Promise.all(asked.map((request) => agent.status(request)))).toMatchObject([
    { state: 'confirmed' },
    { state: 'rejected', reason: 'wrong invoice' },
  ]);

  await type(home, 'freeze');
  writeFileSync(file('proposed.toml'), `[policy."${chain.id}"]\n${limits({ perTransaction: '0.2' })}`);
  expect(await type(home, 'policy check')).toContain(asked[0].requestId);

  await type(home, 'journal head');
  cpSync(home.journalFile, file('journal.jsonl'));
  const { publicKey, hash } = JSON.parse(readFileSync(file('heads.log'), 'utf8'));
  await type(home, 'journal verify', { values: { 'public-key': publicKey, hash } });

  await type(home, 'backup restore');
  expect(readFileSync(file('restored/journal.jsonl'), 'utf8')).toContain(
    readFileSync(home.journalFile, 'utf8'),
  );
  writeFileSync(file('next.key'), newMasterKey(), { mode: 0o600 });
  await type(home, 'vault rotate');
  const env = { WAYBILL_MASTER_KEY: undefined, WAYBILL_MASTER_KEY_FILE: file('next.key') };
  expect((await home.json(['account', 'list'], { env })).accounts).toMatchObject([{ accountId }]);
});

test('the recovery page cancels a slow payment, ends a drift and mends a journal', async () => {
  const type = reading('docs/recovery.md');
  const { chain, home, server, agent, accountId, address, recipient } = await startWorld();

  await chain.automine(false);
  const slow = await agent.send('slow');
  const cancelling = type(home, 'speed-up', { values: { 'request-id': slow.requestId } });
  const pooled = async () => (await chain.rpc('txpool_content')).pending[address.toLowerCase()]?.[0];
  await Promise.race([cancelling, expect.poll(pooled).toMatchObject({ value: '0x0' })]);
  await chain.mine();
  expect(await cancelling).toMatch(/^state +cancelled$/m);

  const hash = await payAsStranger(chain, address, recipient, { value: toHex(parseEther('0.01')) });
  const options = { values: { 'account-id': accountId }, instead: { 'eip155:1': chain.id } };
  expect(await type(home, 'account sync', options)).toContain(hash);
  const { requestId } = await agent.simulate('lost');
  expect(await type(home, 'requests resolve', { values: { 'request-id': requestId } })).toMatch(
    /^state +confirmed$/m,
  );

  await server.close();
  writeFileSync(home.journalFile, readFileSync(home.journalFile, 'utf8').replace('"Resigned"', '"Resinged"'));
  await type(home, 'journal repair');
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
});

test('the pages for other agents make tokens, serve, grant the faucet and check a contract', async () => {
  const type = reading(
    'docs/connect-tokens.md',
    'docs/serving.md',
    'docs/console.md',
    'docs/node-server.md',
    'docs/node-services.md',
  );
  const chain = await startChain();
  const settings = `tokens = { USDC = "${(await deployToken(chain)).address}" }`;
  const home = makeHome({ config: configFor(chain.id, chain.url, { settings }) });
  await home.json(['account', 'create', '--label', 'reader']);

  const served = await type(home, 'token create');
  expect(served).toMatch(/bookkeeper.*200 USDC/);
  expect(served).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/m);
  expect(await type(home, 'faucet grant')).toContain('Revoked the grant');

  // Forge's own output was recorded, since Foundry's other programs are not installed.
  cpSync(gateFixture('Counter.json'), join(home.root, 'out/Counter.sol/Counter.json'));
  const first = `forge() { cat '${gateFixture('forge-passed.json')}'; }; cast() { echo ${pad('0x07')}; }`;
  expect(await type(home, 'gate check', { first })).toMatch(/\bREADY/);

  const env = { WAYBILL_WEBHOOK_SECRET: await type(home, 'whsec_') };
  const { webhook } = parseConfig(settingsOn('docs/console.md'), 'config.toml', CONFIG_SCHEMA);
  expect(webhookSettings(webhook, env).keys[0]).toHaveLength(32);
});

test('a client is set up, and a listed testnet is added', async () => {
  const type = reading('docs/clients.md', 'docs/gno.md');
  const home = makeHome({ config: settingsOn('docs/gno.md') });

  await type(home, 'waybill setup');
  expect(JSON.parse(readFileSync(join(home.root, '.claude.json'), 'utf8')).mcpServers).toHaveProperty(
    'waybill',
  );

  // Adding a profile does not dial its node.
  const gnoweb = await startGnoweb({
    rpc: (await startSite(() => ({ status: 500 }))).url,
    chainId: 'example-1',
  });
  expect(await type(home, 'profile add', { instead: { 'https://gnoweb.example': gnoweb.url } })).toContain(
    'example-1',
  );
});
