import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import envPaths from 'env-paths';
import { parseVault } from '../custody/vault-file.js';
import { readTextIfPresent } from '../util/files.js';
import { type Env, invalidConfig, variable } from './invalid.js';

export interface Places {
  home: string;
  configFile: string;
  journalFile: string;
  vaultFile: string;
  /** For generated master keys. */
  keyFolder: string;
  /** For the last line of each journal that this user has written. */
  marksFolder: string;
  /** mcp-wallet's default wallet file, if there is one. */
  oldWalletFile: string | undefined;
}

/** Settings pass through no shell, so nothing else expands `~`. */
export const withHome = (path: string): string => path.replace(/^~(?=\/|$)/, homedir);

export function pathIn(env: Env, name: string): string | undefined {
  const path = variable(env, name);
  return path === undefined ? undefined : resolve(withHome(path));
}

/** A vault whose path is set by a variable records where its journal is. */
function journalOf(vaultFile: string | undefined): string | undefined {
  const text = vaultFile && readTextIfPresent(vaultFile);
  return text ? resolve(dirname(vaultFile), parseVault(text).journalFile) : undefined;
}

export const journalFromVault = ({ vaultFile, journalFile }: Places): string =>
  relative(dirname(vaultFile), journalFile);

export function locate(env: Env, newJournalFile?: string): Places {
  const folders = envPaths('waybill', { suffix: '' });
  const home = pathIn(env, 'WAYBILL_HOME') ?? folders.data;
  const placedVault = pathIn(env, 'CRYPTO_MCP_WALLET_FILE');
  const vaultFile = placedVault ?? join(home, 'vault.json');
  const journalFile =
    pathIn(env, 'CRYPTO_MCP_TRANSFER_FILE') ??
    journalOf(placedVault) ??
    newJournalFile ??
    join(home, 'journal.jsonl');
  if (journalFile === vaultFile) throw invalidConfig('The vault and the journal are set to the same file.');
  const oldWallet = join(homedir(), '.crypto-mcp', 'wallet.json');
  return {
    home,
    configFile: join(home, 'config.toml'),
    journalFile,
    vaultFile,
    keyFolder: join(folders.config, 'keys'),
    marksFolder: pathIn(env, 'WAYBILL_MARKS_DIR') ?? join(folders.config, 'marks'),
    oldWalletFile: oldWallet !== vaultFile && existsSync(oldWallet) ? oldWallet : undefined,
  };
}
