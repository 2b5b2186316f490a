import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { CONFIG_SCHEMA, settingsFrom } from '../../../src/app/product.js';
import { parseConfig } from '../../../src/config/config-file.js';
import { LIMITS } from '../../../src/core/limits.js';
import { Memory } from '../../../src/features/node/services/memory/memory.js';
import { passagesOf } from '../../../src/features/node/services/memory/passages.js';
import { listShared, readShared } from '../../../src/features/node/services/memory/shared-files.js';
import { assertServiceFiles } from '../../../src/features/node/settings.js';
import { tempFolder } from '../../support/folders.js';
import { makeHome } from '../../support/home.js';
import { NODE_TOOLS } from '../../support/services/home.js';

function put(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

test('a search cites the lines of the best passage, and follows changes to the folder', async () => {
  const docs = put(tempFolder(), {
    'guide/finality.md':
      '\uFEFF# Blocks\r\n\r\nA block has parents.\r\n\r\n## Checkpoints\r\n\r\nCheckpoint finality is `not_running`.\r\n',
    'notes.txt': 'Finality is a word.\n\x1b[2J\u202e',
    'wide.txt': Buffer.from('\uFEFFSaved by Notepad, in Zürich.', 'utf16le'),
    'zh.md': '区块链的最终性',
  });
  const state = put(tempFolder(), { 'height.json': '{"validators": 7}' });
  const config = `[memory.shared]\nchain-state = "${state}"\ncitrate-docs = "${docs}"`;
  const agent = await makeHome({ config }).server(NODE_TOOLS);
  const search = (query, more) => agent.call('memory_search', { query, ...more });
  const cites = async (query, more) => (await search(query, more)).hits.map(({ cite }) => cite);

  expect(await search('checkpoint finality')).toMatchObject({
    tenant: 'citrate-docs',
    totalInTenant: 5,
    untrustedFields: ['hits'],
  });
  expect((await search('checkpoint finality')).hits[0]).toEqual({
    id: 'guide/finality.md#2',
    kind: 'passage',
    title: 'Checkpoints',
    cite: 'guide/finality.md:5-7',
    passage: '## Checkpoints\n\nCheckpoint finality is `not_running`.',
  });
  expect((await search('word')).hits).toMatchObject([{ passage: 'Finality is a word.\n\\u001b[2J\\u202e' }]);
  expect(await cites('finality', { limit: 1 })).toHaveLength(1);
  expect(await cites('ZÜRICH')).toEqual(['wide.txt:1']);
  expect(await cites('最终')).toEqual(['zh.md:1']);
  expect(await cites('validator')).toEqual([]);
  expect(await cites('validator', { tenant: 'chain-state' })).toEqual(['height.json:1']);
  expect(await cites('*( __proto__ constructor')).toEqual([]);

  const { contents } = await agent.client.readResource({
    uri: 'citrate://memory/citrate-docs/search?q=has%20parents',
  });
  expect(JSON.parse(contents[0].text)).toEqual(await search('has parents'));

  rmSync(join(docs, 'notes.txt'));
  put(docs, { 'guide/finality.md': 'Only a word is left.' });
  expect(await cites('word checkpoint')).toEqual(['guide/finality.md:1']);

  for (const input of [
    { tenant: 'personal' },
    { tenant: '..' },
    { limit: 26 },
    { query: ' ' },
    { query: 'x'.repeat(513) },
  ])
    expect(await agent.refusal('memory_search', { query: 'a', ...input })).toMatchObject({
      code: 'invalid_arguments',
    });
  rmSync(state, { recursive: true });
  const gone = await agent.refusal('memory_search', { query: 'a', tenant: 'chain-state' });
  expect(gone.code).toBe('io_error');
  expect(JSON.stringify(gone)).not.toContain(state);
});

test('only plain text files inside the folder are reachable', async () => {
  const outside = put(tempFolder(), { 'secret.md': 'needle', 'linked.md': 'needle' });
  const home = makeHome();
  const shared = put(home.root, {
    'open.md': 'needle',
    '.env': 'needle',
    '.git/config': 'needle',
    'image.png': 'needle\0',
    'huge.txt': 'needle '.repeat(LIMITS.sharedFileBytes / 6),
  });
  symlinkSync(join(outside, 'secret.md'), join(shared, 'file-link.md'));
  symlinkSync(outside, join(shared, 'folder-link'));
  symlinkSync('.', join(shared, 'loop'));
  linkSync(join(outside, 'linked.md'), join(shared, 'hard-link.md'));
  execFileSync('mkfifo', [join(shared, 'pipe.md')]);
  // The home is inside the shared folder.
  home.configure(`# needle\n[memory.shared]\nall = "~"`);

  const agent = await home.server(NODE_TOOLS);
  expect(await agent.call('memory_search', { query: 'needle' })).toMatchObject({
    tenant: 'all',
    totalInTenant: 1,
    hits: [{ cite: 'open.md:1' }],
  });
});

test('a folder that is moved out and replaced by a link after the listing is not read', async () => {
  const shared = put(tempFolder(), { 'inner/a.md': 'text' });
  const [file] = await listShared(realpathSync(shared), new Set());
  expect(await readShared(file)).toBe('text');
  const outside = join(tempFolder(), 'inner');
  renameSync(join(shared, 'inner'), outside);
  symlinkSync(outside, join(shared, 'inner'));
  expect(await readShared(file)).toBeUndefined();
});

test('a folder past the limit is refused, and can be searched once it is smaller', async () => {
  const full = 'x'.repeat(LIMITS.sharedFileBytes);
  const names = Array.from(
    { length: Math.ceil(LIMITS.sharedChars / full.length) },
    (_, index) => `big/${index}`,
  );
  const shared = put(tempFolder(), {
    'a.md': 'needle',
    ...Object.fromEntries(names.map((name) => [name, full])),
  });
  const memory = new Memory(shared, []);
  await expect(memory.search('needle', 1)).rejects.toMatchObject({ code: 'memory_too_large' });
  rmSync(join(shared, 'big'), { recursive: true });
  expect(await memory.search('needle', 1)).toMatchObject({ total: 1, hits: [{ file: 'a.md' }] });
});

test('a long line is cut between words, and a comment in code is no heading', () => {
  const words = Array.from({ length: 600 }, (_, index) => `word${index}`);
  const passages = passagesOf(`# Title\n\`\`\`\n# comment\n\`\`\`\n${words.join(' ')}`, true);
  expect(new Set(passages.map(({ heading }) => heading))).toEqual(new Set(['Title']));
  expect(passages.flatMap(({ text }) => text.match(/word\d+/g) ?? [])).toEqual(words);
  expect(Math.max(...passages.map(({ text }) => text.length))).toBeLessThanOrEqual(1002);
});

test.for([
  ['[memory.shared]\npersonal = "/"', {}, /never shared/],
  ['[memory.shared]\ndocs = "docs"', {}, /not an absolute path/],
  ['[memory.shared]\ndocs = "/no/such/folder"', {}, /not a folder/],
  ['[faucet]\nurl = "http://faucet.example"', {}, /must be https/],
  ['', { CITRATE_KUBO_API: '/ip4/127.0.0.1/tcp/1' }, /not an http/],
  ['[ipfs]\napi_url = "http://a.example"', { CITRATE_KUBO_API: 'http://b.example' }, /differ/],
  ['[core]\nurl = "http://core.example/mcp"\ntoken_file = "/"', {}, /must be http on 127/],
  ['[core]\nurl = "http://localhost:1/mcp"\ntoken_file = "/"', {}, /not a readable file that holds/],
])('the settings %j %j are refused', ([config, env, message]) => {
  const settings = () => settingsFrom(parseConfig(config, 'config.toml', CONFIG_SCHEMA), env).services;
  expect(() => assertServiceFiles(settings())).toThrow(message);
});

test('a missing folder or token file stops only a server of the node toolset', async () => {
  const core = '[core]\nurl = "http://localhost:1/mcp"\ntoken_file = "/dev/null/token"';
  const home = makeHome({ config: `[memory.shared]\ndocs = "/no/such/folder"\n${core}` });
  const [wallet, node] = await Promise.all([home.server(), home.refusal(['serve', '--port', '0'])]);
  expect(await wallet.call('create_wallet', { label: 'payer' })).toHaveProperty('accountId');
  expect(node).toMatchObject({ code: 'invalid_config', message: expect.stringContaining('core.token_file') });
});
