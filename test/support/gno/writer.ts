import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { keyOfGpub, keyPair } from './amino.js';
import { BOX } from './realms.js';
import { startGnoWorld } from './world.js';

export const BUMP = { realm: BOX, func: 'Bump' };
export const setNote = (note) => ({ realm: BOX, func: 'Set', args: [note, ''] });
export const TESTNET = { profile: 'testnet' };
export const SESSION = { ...TESTNET, identity: 'session' };

/** A person whose key stays in gnokey. */
export const USER = keyPair(Buffer.alloc(32, 7));

export const bumps = (node) => node.state(BOX).n;

export const pending = (node, count = 1) => expect.poll(() => node.pool.length).toBe(count);

/** Makes an agent key on the testnet, and gives its address. */
export async function newKey({ agent, testnet }, key, ugnot = 0n) {
  const { address } = await agent.call('gno_key_generate', { ...TESTNET, key });
  if (ugnot > 0n) testnet.fund(address, ugnot);
  return address;
}

/** A world whose default testnet key holds 100 GNOT at `address`. */
export async function startFunded(options) {
  const world = await startGnoWorld(options);
  return { ...world, address: await newKey(world, 'default', 100_000_000n) };
}

/** The id of the request that the journal opened last. */
export const lastRequest = (home) =>
  home.entries().findLast(({ event }) => event.type === 'Simulated').request;

export const eventTypes = (home) => home.entries().map(({ event }) => event.type);

/** Lets `runOutWait` move a server's clock past its wait for a block, so that no test sits through it. */
export const IMPATIENT = {
  nodeArgs: [
    '--import',
    `data:text/javascript,${encodeURIComponent(
      'const now = performance.now.bind(performance); let ahead = 0; performance.now = () => now() + ahead; process.on("SIGUSR2", () => { ahead += 26000; });',
    )}`,
  ],
};

export const runOutWait = (agent) => process.kill(agent.server.pid, 'SIGUSR2');

/** Makes a call, and kills its server as the transaction reaches the node, which takes it if it `arrives`. */
export async function killedAtBroadcast({ agent, node, arrives = true }, tool, input) {
  const killed = node.once('broadcast_tx_sync', async (answer) => {
    await agent.server.kill();
    if (arrives) answer();
    return 'hang up';
  });
  await expect(agent.attempt(tool, input)).rejects.toThrow(/closed/);
  await killed;
}

/** The next transaction is lost on its way, however often it is resent. Resolves once it has been tried. */
export const neverArrives = (node) =>
  node.once('broadcast_tx_sync', (_answer, { params: { tx } }) => {
    node.intercept = ({ params }, answer) => (params.tx === tx ? 'hang up' : answer());
    return 'hang up';
  });

/** What a real shell hands to gnokey when it is given `command`. */
export function wordsOf(command) {
  const printed = execFileSync('/bin/sh', ['-c', `gnokey() { printf '%s\\0' "$@"; }\n${command}`]);
  return printed.toString().split('\0').slice(0, -1);
}

export const flagsOf = (words, name) => words.filter((_word, index) => words[index - 1] === `--${name}`);

/** The user pastes a printed session command: its flags become a transaction that their own key signs. */
export function paste(node, command) {
  const words = wordsOf(command);
  const flag = (name) => flagsOf(words, name)[0];
  expect([...words.slice(0, 2), flag('chainid'), flag('remote')]).toEqual([
    'maketx',
    'session',
    node.chainId,
    node.url,
  ]);
  const about = { creator: USER.address, session_key: keyOfGpub(flag('pubkey')) };
  const message = {
    create: {
      '@type': '/auth.m_create_session',
      ...about,
      expires_at: flag('expires-at'),
      allow_paths: flagsOf(words, 'allow-paths'),
      spend_limit: flag('spend-limit'),
    },
    revoke: { '@type': '/auth.m_revoke_session', ...about },
  }[words[2]];
  const before = node.sequence(USER.address);
  node.mine([node.sign(USER, message, { fee: flag('gas-fee') })]);
  expect([node.executed.at(-1).error, node.sequence(USER.address)]).toEqual([null, before + 1]);
}
