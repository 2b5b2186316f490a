import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { freshPages } from '../scripts/docs/pages.js';
import { loadCommands } from '../src/cli/commands/index.js';
import { fieldsOf } from '../src/cli/program.js';
import { parseConfig } from '../src/config/config-file.js';
import { settingsFrom } from '../src/config/settings.js';
import { WAITS } from '../src/operations/advice.js';
import { GNO_OPERATIONS } from '../src/operations/gno/catalogue.js';
import { makeHome } from './support/home.js';
import { SKILL_PAGES } from './support/skills.js';
import { startWorld } from './support/world.js';

const COMMANDS = await loadCommands();

const FRESH = freshPages();
const PAGES = [...FRESH.keys()];
const FENCED = /^```(\w+)\n(.*?)^```$/gms;

const read = (path) => readFileSync(path, 'utf8');
const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, first]) => first);
const blocks = (page, language) =>
  [...read(page).matchAll(FENCED)].filter(([, its]) => its === language).map(([, , body]) => body);

/** What a reader might type: inline code, and the lines of shell blocks. */
const snippets = (page) => [
  ...captures(read(page).replace(FENCED, ''), /`([^`]+)`/g).map((text) => text.replaceAll('\n', ' ')),
  ...blocks(page, 'sh').flatMap((block) => block.split('\n')),
];

const flagsOf = (command) => [
  ...fieldsOf(command).map(({ spelling }) => spelling.split(' ')[0]),
  '--json',
  '--help',
];

/** A word after a command that takes no operands would be a verb that does not exist. */
const begins = (line, { path, positional }) =>
  `${line} `.startsWith(`${path} `) && (positional || !/^ \w/.test(line.slice(path.length)));

/** A flag that stands alone may be any command's. */
function isReal(snippet) {
  const [, line] = /(?:^|\| )waybill ([^|>#]*(?:(?<=\w)>[^|>#]*)*)/.exec(snippet) ?? [];
  if (line === undefined && !snippet.startsWith('--')) return true;
  const meant = COMMANDS.filter((command) => line === undefined || begins(line, command));
  const flags = (line ?? snippet).match(/(?<!\S)--[\w-]+/g) ?? [];
  return meant.some((command) => flags.every((flag) => flagsOf(command).includes(flag)));
}

const anchorsOf = (path) =>
  captures(read(path), /^#+ (.*)$/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('%s is as `npm run docs` would write it', (page) => {
  expect(read(page)).toBe(FRESH.get(page));
});

test.each([...PAGES, ...SKILL_PAGES])('%s names only commands and flags that exist', (page) => {
  expect(snippets(page).filter((snippet) => !isReal(snippet))).toEqual([]);
});

test.each([
  'waybill pay',
  'waybill account burn',
  'waybill gno burn',
  'x | waybill replay <id> --yes',
  '--no-such-flag',
])('a page that named `%s` would be caught', (snippet) => {
  expect(isReal(snippet)).toBe(false);
});

test.each([...PAGES, ...SKILL_PAGES])('every link in %s leads somewhere', (page) => {
  const broken = captures(read(page), /\]\(([^)]+)\)/g).filter((link) => {
    if (link.startsWith('https://')) return false;
    const [file, anchor] = link.split('#');
    const path = file ? join(dirname(page), file) : page;
    return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test.each(PAGES)('the settings in %s are accepted', (page) => {
  for (const text of blocks(page, 'toml').filter((each) => !each.includes('mcp_servers')))
    expect(() => settingsFrom(parseConfig(text, page), { HOME: '/home/reader' })).not.toThrow();
});

test('the recovery page explains every reason to wait, and no other', () => {
  const [, section] = read('docs/recovery.md').split(/^## /m);
  expect(captures(section, /^\| `(\w+)` \|/gm).sort()).toEqual(Object.keys(WAITS).sort());
});

test('the demo tells the story that the README shows', async () => {
  const steps = (text) => text.match(/^\d\. .*$/gm);
  const { code, stdout } = await makeHome().run(['demo']);
  expect(code).toBe(0);
  expect(steps(stdout)).toEqual(steps(blocks('README.md', 'text')[0]));
});

test("the README's client configuration starts a server on its chain", async () => {
  const { args, env } = JSON.parse(blocks('README.md', 'json')[0]).mcpServers.waybill;
  const server = await makeHome({ env }).server({ args });
  expect((await server.call('get_wallet_capabilities')).chains).toMatchObject([{ name: 'Sepolia' }]);
});

test('the example config.toml can be applied', async () => {
  const home = makeHome({ config: blocks('docs/configuration.md', 'toml')[0] });
  expect(await home.json(['policy', 'apply'])).toMatchObject({ changed: true });
});

test('the gno.land page lists every gno tool, and no other', () => {
  const [, section] = read('docs/gno.md').split(/^## /m);
  expect(new Set(captures(section, /`(gno_\w+)`/g))).toEqual(new Set(GNO_OPERATIONS.map(({ name }) => name)));
});

test("the gno.land page's settings can be applied, and admit its testnet", async () => {
  const home = makeHome({ config: blocks('docs/gno.md', 'toml').join('\n') });
  expect(await home.json(['policy', 'apply'])).toMatchObject({ changed: true });
  const add = ['gno', 'profile', 'add', 'pearl', '--rpc', 'https://pearl.example', '--chain-id', 'pearl-1'];
  expect(await home.json(add)).toMatchObject({ chain_id: 'pearl-1' });
});

test('the library examples print what their comments say', async () => {
  const { home } = await startWorld();
  mkdirSync(join(home.root, 'node_modules'));
  symlinkSync(process.cwd(), join(home.root, 'node_modules', 'waybill'));

  const printed = [];
  const examples = blocks('docs/library.md', 'js');
  for (const example of examples) {
    const args = ['--input-type=module', '--eval', example];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: home.root, env: home.env });
    printed.push(stdout.trim());
  }
  expect(printed).toHaveLength(2);
  expect(printed).toEqual(captures(examples.join(''), /console\.log\(.*\/\/ (.*)/g));
});

test('each command is among those that its first word loads', async () => {
  for (const command of COMMANDS) {
    const loaded = await loadCommands(command.path.split(' ')[0]);
    expect(loaded, command.path).toContain(command);
    expect(loaded.length, command.path).toBeLessThan(COMMANDS.length);
  }
});
