import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { CLIENTS } from '../../src/cli/setup/clients.js';
import { register } from '../../src/cli/setup/merge.js';
import { variablesFor } from '../../src/cli/setup/variables.js';
import { tempFolder } from '../support/folders.js';
import { BIN, makeHome } from '../support/home.js';

const LAUNCH = {
  command: '/opt/my node/node',
  args: ['C:\\way"bill.js', 'mcp'],
  env: { WAYBILL_HOME: '/new' },
};

/** A client's file with this content, and a way to merge into it. */
function fileOf(clientName, content) {
  const file = join(tempFolder(), 'config');
  writeFileSync(file, content);
  const client = CLIENTS[clientName];
  return {
    file,
    text: () => readFileSync(file, 'utf8'),
    merge: (force = false) => register(client, { file, name: 'waybill', entry: client.entry(LAUNCH), force }),
  };
}

test("each client's entry goes where that client reads it, and holds no secret", async () => {
  const policy = '{"eip155:1":{"assets":{"native":{"per_day":"0.2"}}}}';
  const home = makeHome({
    env: { CRYPTO_MCP_ETHEREUM_RPC_URL: 'http://127.0.0.1:9/SECRET', CRYPTO_MCP_TRANSFER_POLICY: policy },
  });
  const env = {
    WAYBILL_HOME: home.path,
    WAYBILL_MARKS_DIR: home.env.WAYBILL_MARKS_DIR,
    CRYPTO_MCP_TRANSFER_POLICY: policy,
  };
  const plain = { command: process.execPath, args: [BIN, 'mcp', '--tools', 'payments,wallet,requests'], env };
  const typed = { type: 'stdio', ...plain };
  const desktop = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
  const expected = {
    'claude-code': ['.claude.json', 'mcpServers', typed],
    'claude-desktop': [`${desktop}/Claude/claude_desktop_config.json`, 'mcpServers', plain],
    codex: ['.codex/config.toml', 'mcp_servers', plain],
    cursor: ['.cursor/mcp.json', 'mcpServers', typed],
    gemini: ['.gemini/settings.json', 'mcpServers', plain],
    opencode: [
      '.config/opencode/opencode.json',
      'mcp',
      { type: 'local', command: [plain.command, ...plain.args], environment: env },
    ],
    vscode: [`${desktop}/Code/User/mcp.json`, 'servers', typed],
  };
  expect(Object.keys(expected)).toEqual(Object.keys(CLIENTS));
  for (const [client, [path, table, entry]] of Object.entries(expected)) {
    const file = join(home.root, path);
    expect(await home.json(['setup', client, '--write'])).toMatchObject({
      file,
      result: 'added',
      omitted: ['CRYPTO_MCP_ETHEREUM_RPC_URL', 'WAYBILL_MASTER_KEY'],
    });
    expect((client === 'codex' ? parse : JSON.parse)(readFileSync(file, 'utf8'))).toEqual({
      [table]: { waybill: entry },
    });
    expect(statSync(file).mode & 0o777).toBe(0o600);
  }
});

test('what is printed starts a server, and nothing is written', async () => {
  const home = makeHome();
  const { stdout } = await home.run(['setup', 'cursor', '--tools', 'swap', '--name', 'swaps']);
  expect(existsSync(join(home.root, '.cursor'))).toBe(false);
  const { args, env } = JSON.parse(stdout).mcpServers.swaps;
  const { client } = await home.server({ args: args.slice(1), env });
  expect((await client.listTools()).tools.map(({ name }) => name).join()).toContain('swap');
});

test('a master key that was put where its path belongs is not printed', async () => {
  const home = makeHome();
  const key = home.env.WAYBILL_MASTER_KEY;
  const { code, stdout, stderr } = await home.run(['setup', 'cursor'], {
    env: { WAYBILL_MASTER_KEY_FILE: key },
  });
  expect(code).toBe(4);
  expect(stdout + stderr).not.toContain(key);
});

test.each([
  ['CRYPTO_MCP_TRANSFER_POLICY', 'SECRET', /is not a Waybill policy/],
  ['CRYPTO_MCP_TRANSFER_POLICIES', '{}', /is not a setting/],
  ['PARASWAP_ALLOWED_CHAINS', '56', /would not start without.*has no RPC URL/],
  ['GNOMCP_CONFIG', 'missing.toml', /does not exist/],
])('no entry is written with %s=%s, which would stop the server', async (name, value, why) => {
  const home = makeHome({ env: { [name]: value, PARASWAP_RPC_URLS_56: 'http://127.0.0.1:9/SECRET' } });
  const refusal = await home.refusal(['setup', 'cursor', '--tools', 'gno,swap', '--write']);
  expect(refusal.message).toMatch(why);
  expect(JSON.stringify(refusal)).not.toContain('SECRET');
  expect(existsSync(join(home.root, '.cursor'))).toBe(false);
});

test('a policy is carried only if it is no looser than the one in force', async () => {
  const perDay = (per_day) => ({
    env: { CRYPTO_MCP_TRANSFER_POLICY: JSON.stringify({ 'eip155:1': { assets: { native: { per_day } } } }) },
  });
  const home = makeHome(perDay('1'));
  await (await home.server()).close();
  expect(await home.refusal(['setup', 'cursor'], perDay('2'))).toMatchObject({ code: 'policy_looser' });
  expect(await home.json(['setup', 'cursor'], perDay('0.5'))).toMatchObject({ result: 'printed' });
});

test.each([
  ['WAYBILL_HOME', 'postgresql://me:password@127.0.0.1/waybill'],
  ['CRYPTO_MCP_WALLET_FILE', `0x${'ab'.repeat(32)}`],
  ['GNOMCP_SESSIONS_PATH', `${'a/'.repeat(21)}A=`],
  ['GNOMCP_AGENT_KEYS_PATH', `${'test '.repeat(11)}junk`],
  ['GNOMCP_AGENT_MAX_KEYS', 'password'],
])('a secret that was put in %s is neither carried nor quoted', (name, value) => {
  expect(() => variablesFor({ [name]: value }, { home: '/home' })).toThrow(
    new RegExp(`^${name} (must be a path, and looks like a URL or a key|is not a number from 1 to 9999)\\.$`),
  );
});

test('a path as long as a key is carried', () => {
  const env = { WAYBILL_HOME: '/missing/'.padEnd(43, 'a'), GNOMCP_AGENT_MAX_KEYS: '2' };
  expect(variablesFor(env, { home: env.WAYBILL_HOME }).carried).toEqual(env);
});

test("in a file of OpenCode 2's form, the entry that it obeys is the one compared and changed", () => {
  const { text, merge } = fileOf('opencode', '{"mcp": {"servers": {"waybill": {"type": "local"}}}}');
  expect(merge).toThrow(/differs in command, environment\.$/);
  expect(merge(true)).toBe('updated');
  expect(JSON.parse(text())).toEqual({ mcp: { servers: { waybill: CLIENTS.opencode.entry(LAUNCH) } } });
});

const JSON_LINES = [
  '// mine',
  '{',
  '\t"servers": {',
  '\t\t/* kept */',
  '\t\t"other": { "command": "x" }, // why',
  '\t},',
  '\t"n": 12345678901234567890',
  '}',
  '',
];
const TOML_LINES = [
  '# mine',
  "model = 'x' # why",
  'ratio = 1.0',
  'when = 2026-01-02',
  '',
  '[mcp_servers.other]',
  'command = "x"',
  '',
  '# trusted',
  '[projects."/a b"]',
  'trust_level = "trusted"',
  '',
];

test.each([
  ['vscode', JSON_LINES],
  ['codex', TOML_LINES],
])("%s's file keeps every line, its BOM, its line endings, its mode and its link", (client, lines) => {
  const { file, text } = fileOf(client, `\ufeff${lines.join('\r\n')}`);
  chmodSync(file, 0o640);
  symlinkSync(file, `${file}.link`);
  const merge = () =>
    register(CLIENTS[client], { file: `${file}.link`, name: 'waybill', entry: LAUNCH, force: false });
  expect([merge(), merge()]).toEqual(['added', 'unchanged']);
  expect(text()).toMatch(/^\ufeff.*waybill/s);
  expect(text()).not.toMatch(/[^\r]\n/);
  const isText = (line) => line !== '';
  expect(
    text()
      .slice(1)
      .split('\r\n')
      .filter((line) => isText(line) && lines.includes(line)),
  ).toEqual(lines.filter(isText));
  expect(statSync(file).mode & 0o777).toBe(0o640);
  expect(lstatSync(`${file}.link`).isSymbolicLink()).toBe(true);
});

test.each([
  [
    'gemini',
    '{"mcpServers": {"waybill": {\n"args": ["relay"],\n"env": {\n"WAYBILL_HOME": "/old",\n"MINE": "SECRET" // why\n}}}}',
  ],
  [
    'codex',
    '[mcp_servers.waybill]\nargs = ["relay"]\n\n[mcp_servers.waybill.env]\nWAYBILL_HOME = "/old"\nMINE = "SECRET" # why\n',
  ],
])("%s's own entry changes only by force, and keeps what the user added", (client, content) => {
  const { text, merge } = fileOf(client, content);
  expect(merge).toThrow(/differs in command, args, env.WAYBILL_HOME\.$/);
  expect(text()).toBe(content);
  expect([merge(true), merge()]).toEqual(['updated', 'unchanged']);
  expect(text()).toMatch(/"SECRET",? (#|\/\/) why/);
  expect(text()).not.toMatch(/relay|\/old/);
});

test.each([
  ['cursor', ''],
  ['cursor', '{}'],
  ['cursor', '// nothing yet\n'],
  ['codex', '# nothing yet'],
  ['codex', 'model = "x"'],
  ['codex', 'mcp_servers = { other = { command = "x" } }\n'],
])("%s's file can begin as %j", (client, content) => {
  const { merge, text } = fileOf(client, content);
  expect([merge(), merge()]).toEqual(['added', 'unchanged']);
  expect(text()).toContain(/\w[\w ]*/.exec(content)?.[0] ?? 'waybill');
});

test.each([
  ['cursor', '{\n"token": SECRET\n}', /is not valid JSON at line 2\.$/],
  ['codex', 'a = 1\ntoken = SECRET', /is not valid TOML at line 2\.$/],
  ['claude-code', '{\n// mine\n}', /has a comment at line 2, which the client cannot read\.$/],
  ['claude-desktop', '{"a": 1,}', /has a trailing comma at line 1/],
  ['gemini', '// mine\n{"a": 1,}', /has a trailing comma at line 2/],
  ['gemini', '\ufeff{}', /has a byte-order mark/],
  ['cursor', '[]', /has no table of servers/],
  ['cursor', 'null', /has no table of servers/],
  ['cursor', '{"mcpServers": []}', /has no table of servers/],
  ['cursor', '{"mcpServers": {}, "mcpServers": {}}', /cannot be edited/],
  ['cursor', '{"mcpServers": {"waybill": {"url": "http://127.0.0.1:9/mcp"}}}', /already has a server/],
  ['cursor', Buffer.from('\ufeff{}', 'utf16le'), /is not UTF-8/],
])("%s's file is left alone when it is %j", (client, content, why) => {
  const { file, merge } = fileOf(client, content);
  expect(() => merge(true)).toThrow(why);
  expect(readFileSync(file)).toEqual(Buffer.from(content));
});

test('a link to a missing file is left a link', () => {
  const file = join(tempFolder(), 'mcp.json');
  symlinkSync(`${file}.gone`, file);
  const merge = () => register(CLIENTS.cursor, { file, name: 'waybill', entry: LAUNCH, force: true });
  expect(merge).toThrow(/is a link to a missing file/);
  expect(lstatSync(file).isSymbolicLink()).toBe(true);
});

test("OpenCode's file with comments is the one that is used, if there is one", () => {
  const folder = tempFolder();
  mkdirSync(join(folder, 'opencode'));
  writeFileSync(join(folder, 'opencode', 'opencode.jsonc'), '{}');
  expect(CLIENTS.opencode.file({ XDG_CONFIG_HOME: folder })).toMatch(/opencode\.jsonc$/);
});
