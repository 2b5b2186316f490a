import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEther } from 'viem';
import { privateKeyToAddress } from 'viem/accounts';
import { expect, test } from 'vitest';
import { newAddress, startChain } from '../support/chain.js';
import { makeHome } from '../support/home.js';
import { configFor, payer } from '../support/world.js';

const PIN = 'pin-482913';

const adding = (key = 'treasury', token = 'vault', module = process.env.SOFTHSM2_MODULE) => [
  'account',
  'add-pkcs11',
  '--module',
  module,
  '--token',
  token,
  '--key',
  key,
];

/** A SoftHSM token with a secp256k1 key, and one on another curve. */
async function start() {
  const chain = await startChain();
  const home = makeHome({ config: configFor(chain.id, chain.url) });
  const [tokens, SOFTHSM2_CONF] = [join(home.root, 'tokens'), join(home.root, 'softhsm2.conf')];
  mkdirSync(tokens);
  writeFileSync(SOFTHSM2_CONF, `directories.tokendir = ${tokens}\n`);
  Object.assign(home.env, { SOFTHSM2_CONF, WAYBILL_PKCS11_PIN: PIN, NODE_PATH: process.env.PKCS11_MODULES });
  const util = (...args) =>
    execFileSync('softhsm2-util', [...args, '--pin', PIN], { env: { ...process.env, SOFTHSM2_CONF } });
  util('--init-token', '--free', '--label', 'vault', '--so-pin', 'officer');

  function put(label, namedCurve, id) {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve });
    const file = join(home.root, `${label}.pem`);
    writeFileSync(file, privateKey.export({ type: 'pkcs8', format: 'pem' }));
    util('--import', file, '--token', 'vault', '--label', label, '--id', id);
    return `0x${Buffer.from(privateKey.export({ format: 'jwk' }).d, 'base64url').toString('hex')}`;
  }
  put('nist', 'prime256v1', '02');
  return { chain, home, tokens, address: privateKeyToAddress(put('treasury', 'secp256k1', '01')) };
}

async function funded() {
  const { chain, home, address, tokens } = await start();
  const { accountId, addresses } = await home.json(adding());
  expect(addresses).toEqual({ evm: address });
  await chain.fund(address);
  const to = newAddress();
  const newAgent = async (options) => payer(await home.server(options), accountId, chain.id, to);
  return { home, tokens, newAgent, paid: () => chain.balance(to) };
}

const childrenOf = (pid) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

test('a key in SoftHSM pays, many times at once, and its PIN is stored nowhere', async () => {
  const { home, newAgent, paid } = await funded();
  const agent = await newAgent();
  await Promise.all(Array.from({ length: 20 }, (_, index) => agent.send(`p${index}`, { waitSeconds: 25 })));
  expect(await paid()).toBe(parseEther('0.2'));
  await home.json(['transfer', 'send', '--to', newAddress(), '--amount', '0.1ETH', '--yes']);
  expect((await home.run(['doctor'])).stdout).toMatch(/ok +signer/);
  expect(readFileSync(home.journalFile, 'utf8') + readFileSync(home.vaultFile, 'utf8')).not.toContain(PIN);
});

test('a module that crashes, a token that is taken out and a kill of the server each pay once', async () => {
  const { tokens, newAgent, paid } = await funded();
  const agent = await newAgent();
  await agent.send('first', { waitSeconds: 25 });
  renameSync(tokens, `${tokens}-out`);
  mkdirSync(tokens);
  for (const pid of childrenOf(agent.server.pid)) process.kill(pid, 'SIGKILL');

  const waiting = await agent.send('second');
  await expect
    .poll(() => agent.status(waiting))
    .toMatchObject({
      state: 'approved',
      waiting: { reason: 'signer', cause: { message: 'No single PKCS#11 token has that label.' } },
    });
  await agent.server.kill();
  renameSync(`${tokens}-out`, tokens);
  expect(await (await newAgent()).send('second', { waitSeconds: 25 })).toMatchObject({ state: 'confirmed' });
  expect(await paid()).toBe(parseEther('0.02'));
});

test('a server tries a wrong PIN once, so that it does not lock the token', async () => {
  const { tokens, newAgent } = await funded();
  const agent = await newAgent({ env: { WAYBILL_PKCS11_PIN: 'wrong' } });
  const refusesPin = { waiting: { cause: { message: expect.stringContaining('refuses the PIN') } } };
  expect(await agent.send('first')).toMatchObject(refusesPin);
  // Another attempt would find no token.
  renameSync(tokens, `${tokens}-out`);
  expect(await agent.send('second')).toMatchObject(refusesPin);
});

test('adding names what is wrong, and adds nothing', async () => {
  const { home } = await start();
  for (const [args, env, message] of [
    [adding('other'), {}, /No single key pair/],
    [adding('nist'), {}, /not on the curve/],
    [adding('treasury', 'other'), {}, /No single PKCS#11 token/],
    [adding('treasury', 'vault', '/nowhere.so'), {}, /module cannot be loaded/],
    [adding(), { WAYBILL_PKCS11_PIN: undefined }, /needs a PIN/],
    [adding(), { NODE_PATH: undefined }, /pkcs11js is not installed/],
  ])
    expect(await home.refusal(args, { env })).toMatchObject({
      code: 'signer_refused',
      message: expect.stringMatching(message),
    });
  expect((await home.json(['account', 'list'])).accounts).toEqual([]);
});
