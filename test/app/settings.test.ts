import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { newAddress, startChain } from '../support/chain.js';
import { modeOf } from '../support/evidence.js';
import { makeHome, newMasterKey } from '../support/home.js';
import { configFor, payer } from '../support/world.js';

const FOREIGN = { version: 1, accounts: [{ id: 'one', ciphertext: 'AAAA' }] };

function plantOldFile(home, name, text) {
  const file = join(home.root, '.crypto-mcp', name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

test("mcp-wallet's variables give the key, place the files and set the chain, fee mode and policy", async () => {
  const chain = await startChain({ chainId: 97 });
  const home = makeHome({
    env: {
      WAYBILL_HOME: undefined,
      WAYBILL_MASTER_KEY: undefined,
      CRYPTO_MCP_MASTER_KEY: newMasterKey(),
      CRYPTO_MCP_WALLET_FILE: '~/.crypto-mcp/wallet.json',
      CRYPTO_MCP_TRANSFER_FILE: '~/.crypto-mcp/transfers.json',
      CRYPTO_MCP_BSC_RPC_URL: chain.url,
      CRYPTO_MCP_BSC_CHAIN_ID: '97',
      CRYPTO_MCP_BSC_FEE_MODE: 'legacy',
      CRYPTO_MCP_TRANSFER_POLICY: '{"eip155:97":{"assets":{"native":{"per_transaction":"0.05"}}}}',
    },
  });
  const server = await home.server();
  const { accountId, addresses } = await server.call('create_wallet');
  await chain.fund(addresses.evm);
  const agent = payer(server, accountId, chain.id, newAddress());

  const { requestId, transactionId } = await agent.send('small', { waitSeconds: 45 });
  const error = await server.refusal('simulate_transaction', agent.input('large', { amount: '0.06' }));

  expect((await chain.rpc('eth_getTransactionByHash', transactionId)).type).toBe('0x0');
  expect(error.code).toBe('policy_denied');
  const files = ['wallet.json', 'transfers.json'].map((name) => join(home.root, '.crypto-mcp', name));
  expect(files.map(modeOf)).toEqual(['600', '600']);
  expect(readFileSync(files[1], 'utf8')).toContain(requestId);
  // mcp-wallet's account commands are given the wallet file alone.
  const listed = await home.json(['account', 'list'], { env: { CRYPTO_MCP_TRANSFER_FILE: undefined } });
  expect(listed.accounts).toMatchObject([{ accountId }]);
  expect(server.stderr).toBe('');
});

test("each of mcp-wallet's networks has its own chain id unless told otherwise", async () => {
  const { url } = await startChain();
  const variables = ['ETHEREUM', 'BSC', 'HYPEREVM'].map((name) => [`CRYPTO_MCP_${name}_RPC_URL`, url]);

  const { chains } = await makeHome({ env: Object.fromEntries(variables) }).json(['capabilities']);

  expect(chains.map(({ chain }) => chain)).toEqual(['eip155:1', 'eip155:56', 'eip155:999']);
});

test.each([
  ['CRYPTO_MCP_WALLET_FILE', 'indented', JSON.stringify(FOREIGN, null, 2)],
  ['CRYPTO_MCP_TRANSFER_FILE', 'indented', `${JSON.stringify(FOREIGN, null, 2)}\n`],
  // With no line break, it could pass for the torn first line of a journal.
  ['CRYPTO_MCP_TRANSFER_FILE', 'on one line', JSON.stringify(FOREIGN)],
])('a foreign %s, %s, stops the start and is left untouched', async (variable, _how, text) => {
  const home = makeHome();
  const file = plantOldFile(home, 'old.json', text);
  const mode = modeOf(file);

  const error = await home.refusal(['mcp'], { env: { [variable]: file } });

  expect(error).toMatchObject({ code: 'foreign_format', message: expect.stringContaining('mcp-wallet') });
  expect([readFileSync(file, 'utf8'), modeOf(file)]).toEqual([text, mode]);
  expect(existsSync(home.vaultFile)).toBe(false);
});

test("mcp-wallet's default wallet file is pointed out, with how to import, until there is an account", async () => {
  const home = makeHome();
  const file = plantOldFile(home, 'wallet.json', JSON.stringify(FOREIGN));
  const server = await home.server();

  const notices = [
    server.client.getInstructions(),
    (await server.call('list_accounts')).notice,
    (await home.run(['account', 'create'])).stderr,
  ];

  for (const notice of notices) {
    expect(notice).toContain(file);
    expect(notice).toContain('waybill account import');
  }
  expect(await server.call('list_accounts')).not.toHaveProperty('notice');
  expect(readFileSync(file, 'utf8')).toBe(JSON.stringify(FOREIGN));
});

test('a config with a BOM and CRLF reads as a clean one does', async () => {
  const { id, url } = await startChain();
  const config = configFor(id, url, { policy: 'max_fee = "0.001" # a comment' }).trim();

  const [clean, windows] = await Promise.all(
    [config, `\ufeff${config.replaceAll('\n', '\r\n')}`].map(async (text) =>
      (await makeHome({ config: text }).server()).call('get_wallet_capabilities'),
    ),
  );

  expect(clean.chains).toMatchObject([{ chain: id, limits: { maxFee: '0.001' } }]);
  expect(windows).toEqual(clean);
});

test('a setting that cannot be honoured stops the start, and its URL is not echoed', async () => {
  const url = `${(await startChain()).url}/SECRETTOKEN`;
  const chain = (options) => configFor('eip155:1', url, options);

  for (const [config, env, code = 'invalid_config'] of [
    ['', { CRYPTO_MCP_TRANSFER_POLICY: '{"ethereum":{"maxAmountWei":"1"}}' }, 'foreign_format'],
    ['', { CRYPTO_MCP_TRANSFER_POLICIES: '{}' }],
    ['', { CRYPTO_MCP_BSC_RPC_URL: url.replace('http', 'ws') }],
    ['', { CRYPTO_MCP_BSC_RPC_URL: url, CRYPTO_MCP_BSC_FEE_MODE: 'cheap' }],
    [chain(), { CRYPTO_MCP_ETHEREUM_RPC_URL: `${url}/other` }],
    [chain({ policy: 'max_fees = "1"' })],
    [chain({ policy: 'max_fee = 0.1' })],
    [chain().replace('TOKEN"', 'TOKEN')],
  ]) {
    const home = makeHome({ config, env });
    const error = await home.refusal(['mcp']);
    expect(error.code, error.message).toBe(code);
    expect(JSON.stringify(error)).not.toContain('SECRETTOKEN');
    expect(existsSync(home.vaultFile)).toBe(false);
  }
});
