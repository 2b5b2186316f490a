import { execFile } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { CONFIG_SCHEMA, settingsFrom } from '../../src/app/product.js';
import { loadCommands } from '../../src/cli/commands/index.js';
import { parseCommandLine } from '../../src/cli/program.js';
import { parseConfig } from '../../src/config/config-file.js';
import { makeHome } from '../support/home.js';
import { blocksOf, fencedIn, fill } from '../support/manual.js';
import { NOT_RUN, whyNotRun } from '../support/not-run.js';
import { startServe } from '../support/serve.js';
import { connectToken } from '../support/tokens-connect.js';
import { startWorld } from '../support/world.js';

const PAGES = [
  'README.md',
  ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const BLOCKS = PAGES.flatMap((page) => blocksOf(page));

const are = (language, page?) =>
  BLOCKS.filter((block) => block.language === language && block.page === (page ?? block.page));

const SETTINGS = are('toml');
const SERVERS = are('json').filter(({ body }) => body.includes('"mcpServers"'));
const [DEMO] = are('text', 'README.md');
const CALLS = are('json', 'docs/wallet.md');
const PROGRAMS = are('js', 'docs/library.md');
const REFERENCE = are('sh', 'docs/reference.md');

test('every fenced block of the manual is run, parsed, or listed with a reason', () => {
  const walks = ['test/manual/shell.test.ts', 'test/postgres/manual.test.ts'].map((path) =>
    readFileSync(path, 'utf8'),
  );
  const typedOn = walks.join().match(/(?<=\breading\([^)]*)docs\/[\w-]+\.md/g);
  const checked = [
    ...[SETTINGS, SERVERS, DEMO, CALLS, PROGRAMS, REFERENCE].flat(),
    ...typedOn.flatMap((page) => are('sh', page)),
    ...['getting-started', 'month-end'].flatMap((page) =>
      ['sh', 'text'].flatMap((language) => are(language, `docs/${page}.md`)),
    ),
    // These are drawn from the machines.
    ...['architecture', 'reference'].flatMap((page) => are('mermaid', `docs/${page}.md`)),
  ];
  expect(BLOCKS.filter((block) => !checked.includes(block))).toEqual([]);

  const fenced = PAGES.flatMap(fencedIn);
  expect(fenced.filter(whyNotRun)).toHaveLength(NOT_RUN.length);
  const fences = PAGES.flatMap((page) => readFileSync(page, 'utf8').match(/^ *(```|~~~)/gm) ?? []);
  expect(fences).toHaveLength(2 * fenced.length);
});

test.each(SETTINGS)('the settings in $page are accepted', ({ page, body }) => {
  expect(() => settingsFrom(parseConfig(body, page, CONFIG_SCHEMA), { HOME: '/home/reader' })).not.toThrow();
});

test.each(['docs/configuration.md', 'docs/gno.md'])('the policy in %s can be applied', async (page) => {
  const config = are('toml', page).map(({ body }) => body);
  expect(await makeHome({ config: config.join('\n') }).json(['policy', 'apply'])).toMatchObject({
    changed: true,
  });
});

test("each of the reference's examples is accepted by the command that it is for", async () => {
  const commands = await loadCommands();
  const [id, address, hash] = [
    '01a2b20b-5855-704a-b16b-3f0048ffc806',
    `0x${'11'.repeat(20)}`,
    'ab'.repeat(32),
  ];
  const evm = {
    'account-id': id,
    'request-id': id,
    address,
    digest: hash,
    hash: `0x${hash}`,
    'public-key': hash,
  };
  const [realm, account] = ['gno.land/r/you/counter', 'g1jg8mtutu9khhfwc4nxmuhcpftf0pajdhfvsqf5'];
  const gno = {
    realm,
    path: realm,
    'deploy-path': realm,
    address: account,
    'session-address': account,
    amount: '1',
    hash,
  };
  const valuesFor = (path) => ({
    ...evm,
    ...(path.startsWith('gno') && gno),
    ...(path.startsWith('journal') && { hash }),
  });

  for (const { path, example } of commands) {
    const [, line] = /waybill ((?:"[^"]*"|[^|>)])*)/.exec(
      fill(example, valuesFor(path)).replace(/<([\w-]+)>/g, '$1'),
    );
    expect
      .soft(() => expect(parseCommandLine(commands, split(line), process).command.path).toBe(path), example)
      .not.toThrow();
  }
  const examples = commands.map(({ example }) => example);
  expect(REFERENCE.map(({ body }) => body.trim()).filter((body) => !examples.includes(body))).toEqual([]);
});

test.each(SERVERS)('the client configuration in $page starts a server', async ({ page, body }) => {
  const [{ command, args, env = {} }] = Object.values(JSON.parse(body).mcpServers);
  const home = makeHome();
  if (env.WAYBILL_TOKEN) env.WAYBILL_TOKEN = (await connectToken(home, 'reader')).token;
  if (env.WAYBILL_URL) env.WAYBILL_URL = (await startServe(home)).url;

  const server = await home.server({ args, env });

  expect(command).toBe('waybill');
  expect((await server.client.listTools()).tools).not.toEqual([]);
  if (page === 'README.md')
    expect((await server.call('get_wallet_capabilities')).chains).toMatchObject([{ name: 'Sepolia' }]);
});

test('the demo tells the story that the README shows', async () => {
  // Who sees the transaction first after the restart is a race, so only the last of those lines is certain.
  const story = (text) => [
    ...text.match(/^\d\. .*$|mcp:\S+ +(Simulated|Approved|Signed) .*|(?<= )Finalized .*/gm),
  ];
  const { code, stdout } = await makeHome().run(['demo']);
  expect(code).toBe(0);
  expect(story(stdout)).toEqual(story(DEMO.body));
});

test("the wallet page's calls give its result, and the library's examples print what their comments say", async () => {
  const { home, server, accountId } = await startWorld();
  const [payment, paidInOne, simulation, execution, result] = CALLS.map(({ body }) => body);
  expect(await server.call('pay', JSON.parse(payment))).toMatchObject(JSON.parse(paidInOne));

  const { preflight } = await server.call(
    'simulate_transaction',
    JSON.parse(fill(simulation, { accountId })),
  );
  const paid = await server.call('execute_transaction', JSON.parse(fill(execution, preflight)));
  expect(paid).toMatchObject(JSON.parse(result));

  mkdirSync(join(home.root, 'node_modules'));
  symlinkSync(process.cwd(), join(home.root, 'node_modules', 'waybill'));
  symlinkSync(resolve('node_modules/ai'), join(home.root, 'node_modules', 'ai'));
  copyFileSync('test/support/scripted-model.js', join(home.root, 'model.js'));
  writeFileSync(join(home.root, 'package.json'), '{ "type": "module" }');
  for (const { body } of PROGRAMS) {
    const args = ['--input-type=module', '--eval', body];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: home.root, env: home.env });
    expect(stdout.trim()).toBe(/console\.log\(.*\/\/ (.*)/.exec(body)[1]);
  }
});
