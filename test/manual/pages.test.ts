import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { freshPages } from '../../scripts/docs/pages.js';
import { loadToolsets, servedBy } from '../../src/app/toolsets.js';
import { loadCommands } from '../../src/cli/commands/index.js';
import { fieldsOf } from '../../src/cli/program.js';
import { GNO_TOOLS } from '../../src/features/gno/tools/index.js';
import { WAITS } from '../../src/queries/next-step.js';
import { SKILL_PAGES } from '../support/skills.js';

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

const FLAGS = new Map(
  COMMANDS.map((command) => [
    command,
    [...fieldsOf(command).map(({ spelling }) => spelling.split(' ')[0]), '--json', '--help'],
  ]),
);

/** A word after a command that takes no operands would be a verb that does not exist. */
const begins = (line, { path, positional }) =>
  `${line} `.startsWith(`${path} `) && (positional || !/^ \w/.test(line.slice(path.length)));

/** A flag that stands alone may be any command's. */
function isReal(snippet) {
  const [, line] = /(?:^|\| )waybill ([^|>#]*(?:(?<=\w)>[^|>#]*)*)/.exec(snippet) ?? [];
  if (line === undefined && !snippet.startsWith('--')) return true;
  const expected = COMMANDS.filter((command) => line === undefined || begins(line, command));
  const flags = (line ?? snippet).match(/(?<!\S)--[\w-]+/g) ?? [];
  return expected.some((command) => flags.every((flag) => FLAGS.get(command).includes(flag)));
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

test('the recovery page explains every reason to wait, and no other', () => {
  const [, section] = read('docs/recovery.md').split(/^## /m);
  expect(captures(section, /^\| `(\w+)` \|/gm).sort()).toEqual(Object.keys(WAITS).sort());
});

test('the gno.land page lists every gno tool, and no other', () => {
  const [, section] = read('docs/gno.md').split(/^## /m);
  expect(new Set(captures(section, /`(gno_\w+)`/g))).toEqual(new Set(GNO_TOOLS.map(({ name }) => name)));
});

test('the wallet page has a row for every default tool, and no other', async () => {
  const { tools: operations } = servedBy(await loadToolsets(['wallet', 'requests']));
  const firstCells = read('docs/wallet.md').match(/^\| `[^|]*/gm);
  const named = firstCells.join().match(/\w+_\w+/g);
  expect(named.sort()).toEqual(operations.map(({ name }) => name).sort());
});

test('the files that the contributing page names exist', () => {
  const paths = read('docs/contributing.md').match(/(?<=`)(src|test)\/[\w/-]+\.ts/g);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});

test('the files that the architecture page names exist', () => {
  const paths = read('docs/architecture.md').match(/(?<=`)[\w/-]+\.ts/g);
  expect(paths.filter((path) => !existsSync(join('src', path)))).toEqual([]);
});

test('each command is among those that its first word loads', async () => {
  for (const command of COMMANDS) {
    const loaded = await loadCommands(command.path.split(' ')[0]);
    expect(loaded.map(({ path }) => path)).toContain(command.path);
    expect(loaded.length, command.path).toBeLessThan(COMMANDS.length);
  }
});
