import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Anvil, startAnvil } from '../chains/evm/anvil.js';
import { randomKey } from '../custody/seal.js';
import { writePrivateFile } from '../util/files.js';

export const CHAIN = 'eip155:31337';

export interface Sandbox {
  anvil: Anvil;
  /** How to start a server on the sandbox's home, in the shape that MCP clients take. */
  server: { command: string; args: string[]; env: Record<string, string> };
  /** Writes the home's settings. `more` is the lines that follow the chain's URL. */
  useNode(url: string, more?: string[]): void;
  fund(address: string, coins: bigint): Promise<void>;
}

/** What a feature has put on the sandbox's chain. */
export interface SandboxExtra {
  /** Funds the account with the feature's assets, and returns lines that describe them. */
  equip(address: string): Promise<string[]>;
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
    const useNode = (url: string, more: string[] = []) =>
      writePrivateFile(configFile, [`[chains."${CHAIN}"]`, `rpc_url = "${url}"`, ...more, ''].join('\n'));
    useNode(anvil.url);
    return await work({
      anvil,
      server: {
        command: process.execPath,
        args: [realpathSync(process.argv[1] ?? ''), 'mcp'],
        env: { WAYBILL_HOME: home, WAYBILL_MASTER_KEY_FILE: keyFile, WAYBILL_MARKS_DIR: home },
      },
      useNode,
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
