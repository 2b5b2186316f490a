import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { STABLECOINS } from '../../src/chains/evm/stablecoins.js';
import { newAddress, startChain } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { SIGNED, typing } from '../support/operator/office.js';
import { deployToken } from '../support/tokens.js';
import { configFor } from '../support/world.js';

const LIMITS = ['--per-day', '200USDC', '--ask-above', '50USDC'];

async function onBase() {
  const [chain, home] = [await startChain({ chainId: 8453 }), makeHome()];
  const configFile = join(home.path, 'config.toml');
  return { chain, home, configFile, init: ['init', '--chain', 'base', '--rpc-url', chain.url] };
}

const assetsIn = ({ policy }) => policy.chains['eip155:8453'].assets;

test('one command gives a wallet that pays within its limits, and asks above them', async () => {
  const { chain, home, init, configFile } = await onBase();
  const usdc = await deployToken(chain, 'plain', { address: STABLECOINS[8453][0].address });

  const { address, recoveryCode } = await home.json([...init, ...LIMITS], SIGNED);

  await chain.fund(address);
  await usdc.mint(address, '1000');
  const server = await home.server();
  const pay = (amount, asset = 'USDC') =>
    server.attempt('pay', { to: newAddress(), amount, asset, idempotencyKey: amount });
  expect((await pay('50')).value.transactionId).toMatch(/^0x/);
  expect((await pay('151')).error.rule).toBe('assets.USDC.per_day');
  expect((await pay('0.1', 'native')).error.rule).toBe('assets');
  const { requestId, waiting } = (await pay('51')).value;
  expect(waiting).toBe('operator');
  expect(await home.json(['requests', 'approve', requestId], SIGNED)).toMatchObject({ state: 'confirmed' });
  expect(statSync(configFile).mode & 0o777).toBe(0o600);
  expect(readFileSync(configFile, 'utf8')).toContain('# The most that each account may pay');
  await home.json(['operator', 'recover'], typing(recoveryCode, 'another long passphrase'));
});

test('it takes several assets, has limits by default, and has none only when told so', async () => {
  const { init } = await onBase();
  const run = (...flags) => makeHome().json([...init, ...flags], SIGNED);

  expect(assetsIn(await run())).toMatchObject({ USDC: { perDay: '100' } });
  const several = await run('--per-day', '0.5 eth', '--per-day', '20eurc', '--ask-above', '0.1ETH');
  expect(assetsIn(several)).toMatchObject({
    native: { perDay: '0.5', askAbove: '0.1' },
    EURC: { perDay: '20' },
  });
  expect(several.policy.chains['eip155:8453'].feesPerDay).toBe('0.01');
  const home = makeHome();
  expect((await home.run([...init, '--unlimited'], SIGNED)).stdout).toContain('may spend everything');
  expect((await home.run(['setup', 'cursor'])).stderr).toContain('eip155:8453 has no policy');
});

test('run again, it changes nothing, and refuses flags that the settings do not bear out', async () => {
  const { home, init, configFile } = await onBase();
  const first = await home.json([...init, ...LIMITS], SIGNED);
  const files = () =>
    [configFile, home.journalFile, home.vaultFile].map((file) => readFileSync(file, 'utf8'));
  const before = files();

  for (const args of [['init'], [...init, ...LIMITS]]) {
    const made = { config: false, operator: false, account: false };
    expect(await home.json(args)).toEqual({ ...first, made, recoveryCode: undefined });
  }
  for (const flags of [
    ['--per-day', '5USDC'],
    ['--unlimited'],
    ['--chain', 'ethereum'],
    ['--rpc-url', 'http://127.0.0.1:1'],
  ])
    expect((await home.refusal(['init', ...flags])).code).toBe('file_exists');
  expect(files()).toEqual(before);
  expect((await home.run(['setup', 'cursor'])).stderr).not.toContain('no policy');
});

test('it finishes a home that has only some of its parts', async () => {
  const { chain, home } = await onBase();
  home.configure(configFor(chain.id, chain.url, { policy: 'assets.USDC = { per_day = "5" }' }));
  const { accountId } = await home.json(['account', 'create']);

  const finished = await home.json(['init'], SIGNED);

  expect(finished).toMatchObject({ accountId, made: { config: false, operator: true, account: false } });
  expect(assetsIn(finished)).toMatchObject({ USDC: { perDay: '5' } });
});

test('it does not finish a home whose settings have no chain, or no limits unless told so', async () => {
  const { chain, home } = await onBase();
  home.configure('');
  expect((await home.refusal(['init'], SIGNED)).message).toContain('It has no chain');

  home.configure(configFor(chain.id, chain.url));

  expect((await home.refusal(['init'], SIGNED)).message).toContain('has no policy');
  expect((await home.json(['init', '--unlimited'], SIGNED)).warnings).toHaveLength(1);
});

test('a wrong answer leaves no settings, key or operator behind', async () => {
  const { home, init, configFile } = await onBase();

  for (const [flags, code, options = SIGNED] of [
    [['--chain', 'ethereum'], 'chain_id_mismatch'],
    [['--chain', 'gno:dev'], 'invalid_arguments'],
    [['--rpc-url', 'http://127.0.0.1:1/secret-api-key'], 'chain_unreachable'],
    [['--per-day', '200'], 'invalid_amount'],
    [['--per-day', '1,000USDC'], 'invalid_amount'],
    [['--per-day', '0.0000001USDC'], 'invalid_amount'],
    [['--per-day', '1USDC', '--per-day', '2usdc'], 'invalid_arguments'],
    [['--ask-above', '1ETH'], 'invalid_arguments'],
    [['--per-day', '10USDC', '--ask-above', '50USDC'], 'invalid_arguments'],
    [['--unlimited', ...LIMITS], 'invalid_arguments'],
    [[], 'invalid_arguments', {}],
    [[], 'invalid_arguments', typing('short')],
  ]) {
    const refusal = await home.refusal([...init, ...flags], options);
    expect(refusal.code, `${flags}`).toBe(code);
    expect(JSON.stringify(refusal)).not.toContain('secret-api-key');
  }
  expect((await home.refusal(['init'])).message).toContain('--chain and --rpc-url');
  expect([configFile, home.vaultFile].filter(existsSync)).toEqual([]);
});
