import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { parseEther, parseGwei, toHex } from 'viem/utils';
import { expect, onTestFinished } from 'vitest';
import { tempFolder } from '../support/folders.js';

const BLOCK_GAS = 60_000_000;

function initialise(folder, { chainId, amsterdam, alloc }) {
  const geth = (...args) => execFileSync(process.env.GETH, args, { env: { HOME: folder }, stdio: 'pipe' });
  const genesis = JSON.parse(geth('--dev', 'dumpgenesis'));
  const forks = { amsterdamTime: amsterdam ? 0 : undefined, bogotaTime: undefined };
  const file = join(folder, 'genesis.json');
  writeFileSync(
    file,
    JSON.stringify({
      ...genesis,
      config: { ...genesis.config, chainId, ...forks },
      gasLimit: toHex(BLOCK_GAS),
      alloc: { ...genesis.alloc, ...alloc },
    }),
  );
  geth('--datadir', folder, '--cache', '64', 'init', file);
}

/** Real geth with no peers, which makes a block every second. `code` is by address. */
export async function startGeth({ chainId, amsterdam, code = {} }) {
  const folder = tempFolder();
  const banker = privateKeyToAccount(generatePrivateKey());
  const funded = (more) => ({ balance: toHex(parseEther('1000000')), ...more });
  const contracts = Object.entries(code).map(([address, code]) => [address, funded({ code })]);
  initialise(folder, {
    chainId,
    amsterdam,
    alloc: { [banker.address]: funded(), ...Object.fromEntries(contracts) },
  });
  let [running, port] = [undefined, 0];

  async function stop(signal) {
    running?.child.kill(signal);
    await running?.closed;
  }

  async function start({ period = 1, flags = [] } = {}) {
    const child = spawn(
      process.env.GETH,
      [
        ...['--dev', '--dev.period', `${period}`, '--miner.gaslimit', `${BLOCK_GAS}`, '--lightkdf'],
        ...['--datadir', folder, '--cache', '64', '--nodiscover', '--maxpeers', '0', '--ipcdisable'],
        ...[
          '--http',
          '--http.addr',
          '127.0.0.1',
          '--http.port',
          `${port}`,
          '--http.api',
          'eth,txpool',
          ...flags,
        ],
      ],
      { env: { HOME: folder }, stdio: ['ignore', 'ignore', 'pipe'] },
    );
    let log = '';
    child.stderr.on('data', (chunk) => {
      log += chunk;
    });
    running = { child, closed: once(child, 'close') };
    await expect.poll(() => log).toMatch(/HTTP server started/);
    // It seals one block as it starts, whatever its period.
    await expect.poll(() => log).toMatch(/Chain head was updated/);
    port = Number(/HTTP server started.*127\.0\.0\.1:(\d+)/.exec(log)[1]);
  }

  onTestFinished(() => stop('SIGKILL'));
  await start();
  const url = `http://127.0.0.1:${port}`;

  async function rpc(method, ...params) {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    const headers = { 'content-type': 'application/json', connection: 'close' };
    const { result, error } = await (await fetch(url, { method: 'POST', headers, body })).json();
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  const count = async (address, block = 'latest') =>
    Number(await rpc('eth_getTransactionCount', address, block));

  return {
    url,
    rpc,
    chainId,
    id: `eip155:${chainId}`,
    count,
    stop,
    start,
    height: async () => Number(await rpc('eth_blockNumber')),
    balance: async (address) => BigInt(await rpc('eth_getBalance', address, 'latest')),
    /** Its pool is kept across this. */
    restart: (options) => stop('SIGTERM').then(() => start(options)),
    /** Sends some transactions as somebody else, and waits until they are mined. */
    async send(...transactions) {
      const first = await count(banker.address);
      const fees = { gas: 2_000_000n, maxFeePerGas: parseGwei('10'), maxPriorityFeePerGas: 1n };
      for (const [index, fields] of transactions.entries())
        await rpc(
          'eth_sendRawTransaction',
          await banker.signTransaction({ chainId, nonce: first + index, ...fees, ...fields }),
        );
      await expect.poll(() => count(banker.address)).toBe(first + transactions.length);
    },
  };
}
