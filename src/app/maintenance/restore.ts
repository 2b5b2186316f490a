import { closeSync, fstatSync, openSync } from 'node:fs';
import type { Home } from '../../config/home.js';
import { journalFromVault } from '../../config/places.js';
import { hasCode } from '../../core/errors.js';
import type { Storage } from '../../core/store.js';
import { masterKeyId } from '../../custody/master-key.js';
import { openRecoveryCode, wrongRecoveryCode } from '../../custody/operator-keys.js';
import { randomKey } from '../../custody/seal.js';
import { unwrapDataKey, Vault, wrapDataKey } from '../../custody/vault.js';
import { memoryVaultStore, parseVault, printVault, type VaultFile } from '../../custody/vault-file.js';
import { offlineLines, Scan, type Source, verifyJournal } from '../../engine/index.js';
import { readLines } from '../../journal/file-lines.js';
import type { Actor } from '../../journal/line.js';
import { storageNotEmpty } from '../../journal/refusals.js';
import { firstLines } from '../../journal/staging.js';
import { readTextIfPresent, writePrivateFile } from '../../util/files.js';
import { REGISTRY } from '../product.js';
import { backupDamaged, decodeHeader, type Manifest, openManifest } from './backup-format.js';

interface RestoreOptions {
  /** `keyFault` is why the master key would not do. */
  askForCode(keyFault: unknown): Promise<string>;
  useCode: boolean;
  progress?: Source['progress'];
}

async function openWith(file: VaultFile, key: () => Uint8Array): Promise<Vault> {
  const keys = { existing: key, forNewVault: key };
  const vault = new Vault(memoryVaultStore(printVault(file)), keys, file.journalFile);
  await vault.load();
  return vault;
}

/** Opens the backup's vault in memory. `byCode` means that it still needs a master key of this machine's. */
async function unlock(
  home: Home,
  file: VaultFile,
  { askForCode, useCode }: RestoreOptions,
): Promise<{ vault: Vault; byCode: boolean }> {
  let keyFault: unknown;
  const masterKey = () => home.masterKeys().existing(file.masterKeyId);
  try {
    if (!useCode) return { vault: await openWith(file, masterKey), byCode: false };
  } catch (error) {
    if (!file.dataKey.recovery || !hasCode(error, 'master_key_missing', 'wrong_master_key')) throw error;
    keyFault = error;
  }
  const { wrappingKey } = openRecoveryCode(await askForCode(keyFault));
  const dataKey = unwrapDataKey(wrappingKey, file.dataKey.recovery ?? '');
  if (!dataKey) throw wrongRecoveryCode();
  // A temporary key, so that none is generated on disk for a backup that then fails its checks.
  const key = randomKey();
  const rewrapped = {
    ...file,
    masterKeyId: masterKeyId(key),
    dataKey: { ...file.dataKey, master: wrapDataKey(key, dataKey) },
  };
  return { vault: await openWith(rewrapped, () => key), byCode: true };
}

async function verifyLines(source: Source, vault: Vault, manifest: Manifest): Promise<void> {
  const { publicKey } = vault.journalSigner();
  const { hash } = await verifyJournal(source, { publicKey }).catch((error: unknown) => {
    const isDamage = hasCode(error, 'journal_damaged', 'journal_mismatch', 'journal_missing');
    throw isDamage ? backupDamaged(error.message) : error;
  });
  if (hash !== manifest.hash)
    throw backupDamaged(`it does not end at line ${manifest.length}, as it did when it was made.`);
}

/** If the journal was lost and its vault was not, that vault is kept, since it may hold newer accounts. */
async function keepsVault({ vault }: Storage, backedUp: VaultFile): Promise<boolean> {
  const text = await vault.load();
  if (text && parseVault(text).journalPublicKey !== backedUp.journalPublicKey)
    throw storageNotEmpty(vault.name);
  return Boolean(text);
}

function restoreConfig({ places: { configFile }, report }: Home, config: string | undefined): void {
  const present = readTextIfPresent(configFile);
  if (config === undefined || present === config) return;
  if (present === undefined) writePrivateFile(configFile, config);
  else report(`${configFile} was kept, and differs from the one in the backup.`);
}

export async function restoreBackup(
  home: Home,
  storage: Storage,
  actor: Actor,
  path: string,
  options: RestoreOptions,
) {
  if (await storage.hasJournal()) throw storageNotEmpty(storage.name);
  const fd = openSync(path, 'r');
  try {
    const { size } = fstatSync(fd);
    let first: { bytes: Uint8Array; end: number } | undefined;
    for await ([first] of readLines(fd, 0, size)) if (first) break;
    const header = decodeHeader(first?.bytes);
    const kept = (await keepsVault(storage, header.vault)) ? await home.existingVault(storage) : undefined;
    const { vault, byCode } = kept
      ? { vault: kept, byCode: false }
      : await unlock(home, header.vault, options);
    const manifest = openManifest(vault, header);
    const source: Source = {
      registry: REGISTRY,
      end: size,
      tornBytes: 0,
      lines: () => readLines(fd, first?.end ?? 0, size),
      progress: options.progress,
    };
    await verifyLines(source, vault, manifest);

    const scan = new Scan(source);
    await scan.finish();
    home.makePrivate();
    await storage.withMaintenance(async ({ end, move, rewrite }) => {
      if (end > 0 || move || (!kept && (await storage.vault.load()))) throw storageNotEmpty(storage.name);
      if (kept) await kept.merge(header.vault);
      const frozen = offlineLines(scan, vault, actor, (commit) =>
        commit.act({ type: 'Frozen', cause: 'restored' }),
      );
      if (byCode) await vault.setMasterKey(home.masterKeys().forNewVault());
      await vault.setAnchor(scan.state.authority);
      // The vault goes first: alone it signs nothing, and a second try keeps it.
      if (!kept)
        await storage.vault.save(printVault({ ...vault.file, journalFile: journalFromVault(home.places) }));
      restoreConfig(home, manifest.config);
      const lines = async function* () {
        yield* firstLines(source.lines(), manifest.length);
        yield frozen;
      };
      await rewrite(0, lines());
    });
    const { createdAt, length } = manifest;
    return { createdAt, length, accounts: scan.state.accounts.size, frozen: true };
  } finally {
    closeSync(fd);
  }
}
