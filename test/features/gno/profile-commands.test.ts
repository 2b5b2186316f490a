import { existsSync, lstatSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startGnoweb } from '../../support/gno/gnoweb.js';
import { writeFileAt } from '../../support/gno/old-files.js';
import { startSite } from '../../support/gno/site.js';
import { makeHome } from '../../support/home.js';

// These verbs dial no node, so the built-in profiles can stay as they are.

const MASTER = 'g1jg8mtutu9khhfwc4nxmuhcpftf0pajdhfvsqf5';

const entry = (name, rpc, chainId) => `[${name}]\nrpc-url = "${rpc}"\nchain-id = "${chainId}"\n`;

async function setUp(options) {
  const home = makeHome(options);
  const file = join(home.root, '.config/gnomcp/profiles.toml');
  const node = await startSite(() => ({ status: 500 }));
  const words = (line) => ['gno', 'profile', ...line.split(' ')];
  return {
    home,
    file,
    node,
    saved: () => readFileSync(file, 'utf8'),
    profile: (line, more) => home.json(words(line), more),
    refusal: (line) => home.refusal(words(line)),
  };
}

test('a profile is saved without dialling its node, listed with its source, and removed', async () => {
  const { home, file, node, profile, refusal } = await setUp();
  await profile(
    `add mine -rpc ${node.url} -chain-id=test99 --master ${MASTER} --indexer-url ${node.url}/graphql/query`,
  );
  expect(lstatSync(file).mode & 0o777).toBe(0o600);

  const { stdout } = await home.run(['gno', 'profile', 'list']);
  expect(
    stdout
      .trim()
      .split('\n')
      .slice(1)
      .map((line) => line.split(/ +/)),
  ).toEqual([
    ['local', 'dev', 'http://127.0.0.1:26657', 'built-in'],
    ['mine', 'test99', node.url, 'global', MASTER],
    ['testnet', 'onyx-1', 'https://rpc.onyx.testnets.gno.land:443', 'built-in'],
  ]);

  await profile('remove mine');
  expect(await refusal('remove mine')).toMatchObject({ code: 'unknown_profile' });
  expect(node.requests).toEqual([]);
});

test('add and remove keep the comments, other entries, line ends and link of the file', async () => {
  const { home, file, node, saved, profile } = await setUp();
  const crlf = (...parts) => parts.join('').replaceAll('\n', '\r\n');
  const kept =
    '# Our chains\n[kept] # do not touch\n  rpc-url   = "http://localhost:1" # aligned\n  chain-id  = "dev"\n\n';
  const old = `[ "mine" ]\nrpc-url = "http://localhost:2"\nchain-id = "test1"\nmaster-address = "${MASTER}"\n`;
  const about = '\n# This one stops the start\n';
  const real = writeFileAt(
    join(file, '../dotfiles.toml'),
    `\ufeff${crlf(kept, old, about, entry('main', node.url, 'gnoland1'))}`,
  );
  symlinkSync(real, file);

  expect(await profile(`add mine --rpc ${node.url} --chain-id test2`)).toMatchObject({ replaced: true });
  await profile('remove main');
  await profile(`add new --rpc ${node.url} --chain-id dev`);

  expect(saved()).toBe(
    crlf(kept, entry('mine', node.url, 'test2'), about, '\n', entry('new', node.url, 'dev')),
  );
  expect(lstatSync(file).isSymbolicLink()).toBe(true);
  expect(existsSync(home.vaultFile)).toBe(false);
});

test('a profile that is not a plain table is left for the user to edit', async () => {
  const { file, node, saved, refusal } = await setUp();
  const inline = 'mine = { rpc-url = "http://localhost:1", chain-id = "dev" }\n';
  writeFileAt(file, inline);
  for (const line of ['remove mine', `add mine --rpc ${node.url} --chain-id dev`])
    expect(await refusal(line)).toMatchObject({ code: 'invalid_config' });
  expect(saved()).toBe(inline);
});

test('a gnoweb page fills in the RPC URL and chain id', async () => {
  const { node, saved, profile } = await setUp();
  const gnoweb = await startGnoweb({ rpc: `127.0.0.1:${node.port}`, chainId: 'dev' });
  await profile(`add mine --from-gnoweb ${gnoweb.url}/r/home`);
  expect(saved()).toBe(entry('mine', node.url, 'dev'));
});

test('a testnet enters once the user lists it, mainnet never does, and a refusal saves nothing', async () => {
  const { file, node, profile, refusal } = await setUp({ config: '[gno]\ntestnets = ["pearl-1"]' });
  const mainnet = await startGnoweb({ rpc: node.url, chainId: 'gnoland-1' });
  const astray = await startGnoweb({ rpc: `http://0.0.0.0:${node.port}`, chainId: 'dev' });
  const rpc = `--rpc ${node.url}`;
  for (const [line, code, exit] of [
    [`add x ${rpc} --chain-id staging`, 'chain_forbidden', 3],
    [`add x --from-gnoweb ${mainnet.url}`, 'chain_forbidden', 3],
    [`add x --from-gnoweb ${astray.url}`, 'gnoweb_rpc_unusable', 1],
    [`add x ${rpc}`, 'invalid_arguments', 2],
    [`add testnet ${rpc} --chain-id dev`, 'profile_reserved', 2],
    [`add x ${rpc} --chain-id dev --master s3cret`, 'invalid_master_address', 2],
  ]) {
    const error = await refusal(line);
    expect(error, line).toMatchObject({ code, exit });
    expect(JSON.stringify(error)).not.toContain('s3cret');
  }
  expect(existsSync(file)).toBe(false);
  expect(await profile(`add x ${rpc} --chain-id pearl-1`)).toMatchObject({ chain_id: 'pearl-1' });
});

test("a project's file that repoints a profile stops the start until it is trusted, and an explicit file outranks it", async () => {
  const { home, node, profile } = await setUp();
  const both = (chainId) => entry('local', node.url, 'dev') + entry('testnet', node.url, chainId);
  writeFileAt(join(home.root, 'profiles.toml'), both('test1'));
  const env = { GNOMCP_CONFIG: writeFileAt(join(home.root, 'variable.toml'), both('test2')) };
  const flagged = writeFileAt(join(home.root, 'flag.toml'), both('test3'));
  const testnet = async (line, more) => (await profile(line, more)).profiles.at(-1);

  const start = await home.run(['gno']);
  expect(start).toMatchObject({
    code: 3,
    stdout: '',
    stderr: expect.stringContaining('waybill gno profile trust'),
  });
  expect(node.requests).toEqual([]);

  expect((await profile('trust')).allows).toContain('"testnet" replaces the built-in profile');
  expect(await testnet('list')).toMatchObject({ chain_id: 'test1', source: 'project' });
  expect(await testnet('list', { env })).toMatchObject({ chain_id: 'test2', source: 'explicit' });
  expect(await testnet(`list -config ${flagged}`, { env })).toMatchObject({ chain_id: 'test3' });
});
