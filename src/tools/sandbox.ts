import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Abi } from 'viem';
import { encodeFunctionData } from 'viem/utils';
import { type Anvil, startAnvil } from '../chains/evm/anvil.js';
import { invariant } from '../core/errors.js';
import { randomKey } from '../custody/seal.js';
import { writePrivateFile } from '../util/files.js';
import { oneAtATime } from '../util/one-at-a-time.js';

export const CHAIN = 'eip155:31337';

export interface Sandbox {
  anvil: Anvil;
  /** How to start a server on the sandbox's home, in the shape that MCP clients take. */
  server: { command: string; args: string[]; env: Record<string, string> };
  /** Points the home to another node than anvil. */
  useNode(url: string): void;
  /** Adds named tokens, and the lines of whole tables, to the home's settings. */
  configure(more: { tokens: Record<string, string>; tables: string[] }): void;
  /** Puts a contract from a feature's `sandbox/contracts` at an address. */
  place(name: string, address: string): Promise<Placed>;
  fund(address: string, coins: bigint): Promise<void>;
}

export interface Contract {
  abi: Abi;
  code: string;
}

interface Placed extends Contract {
  /** Gives the transaction's hash, and throws if it reverts. */
  send(name: string, ...args: unknown[]): Promise<string>;
  read(name: string, ...args: unknown[]): Promise<unknown>;
}

/** The build compiles the features' contracts into this. */
const BUILT = new URL('../contracts.json', import.meta.url);

async function place({ rpc }: Anvil, name: string, to: string): Promise<Placed> {
  const { abi, code }: Contract = JSON.parse(readFileSync(BUILT, 'utf8'))[name];
  const [from] = (await rpc('eth_accounts')) as string[];
  await rpc('anvil_setCode', to, code);
  const call = (functionName: string, args: unknown[]) => ({
    from,
    to,
    data: encodeFunctionData({ abi, functionName, args }),
  });
  return {
    abi,
    code,
    read: (name, ...args) => rpc('eth_call', call(name, args), 'latest'),
    // anvil can leave a transaction queued for good if it arrives while another is being mined.
    send: (name, ...args) =>
      oneAtATime(rpc, async () => {
        const receipt = (await rpc('eth_sendTransactionSync', call(name, args))) as Record<string, string>;
        invariant(receipt.status === '0x1' && receipt.transactionHash, `${name} succeeds`);
        return receipt.transactionHash;
      }),
  };
}

/** What a feature has put on the sandbox's chain. */
export interface SandboxExtra {
  /** Funds the account with the feature's assets, and returns lines that describe them. */
  equip(address: string): Promise<string[]>;
  /** What the sandbox's server turns on beside the default ones. */
  toolsets?: string[];
  /** Shell variables for the other terminal. */
  exports?: Record<string, string>;
  close(): void;
}

/** A chain, a home and a master key in a temporary folder, all gone when `work` ends. None of the user's settings reach it. */
export async function withSandbox<T>(work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'waybill-'));
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  const hangUp = () => process.exit(129);
  process.once('exit', remove).once('SIGHUP', hangUp);
  const [home, keyFile] = [join(folder, 'home'), join(folder, 'master.key')];
  writePrivateFile(keyFile, Buffer.from(randomKey()).toString('base64'));
  // anvil keeps old states under the user's home folder.
  const anvil = await startAnvil([], { HOME: folder });
  try {
    const configFile = join(home, 'config.toml');
    const settings = { url: anvil.url, tokens: [] as string[], tables: [] as string[] };
    function save() {
      const { url, tokens, tables } = settings;
      writePrivateFile(
        configFile,
        [
          `[chains."${CHAIN}"]`,
          `rpc_url = "${url}"`,
          `tokens = { ${tokens.join(', ')} }`,
          ...tables,
          '',
        ].join('\n'),
      );
    }
    save();
    return await work({
      anvil,
      server: {
        command: process.execPath,
        args: [realpathSync(process.argv[1] ?? ''), 'mcp'],
        env: { WAYBILL_HOME: home, WAYBILL_MASTER_KEY_FILE: keyFile, WAYBILL_MARKS_DIR: home },
      },
      useNode(url) {
        settings.url = url;
        save();
      },
      configure({ tokens, tables }) {
        settings.tokens.push(...Object.entries(tokens).map(([name, address]) => `${name} = "${address}"`));
        settings.tables.push('', ...tables);
        save();
      },
      place: (name, address) => place(anvil, name, address),
      async fund(address, coins) {
        await anvil.rpc('anvil_setBalance', address, `0x${(coins * 10n ** 18n).toString(16)}`);
        // Reads are pinned to a block, so the balance must be in one.
        await anvil.rpc('evm_mine');
      },
    });
  } finally {
    await anvil.stop();
    remove();
  }
}
