import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { systemCode } from '../core/errors.js';
import type { Storage, StorageOptions } from '../core/store.js';
import { parseVault } from '../custody/vault-file.js';
import { journalMismatch } from '../engine/index.js';
import { FileStorage } from '../journal/file-storage.js';
import { MoveMarker } from '../journal/move-marker.js';
import type { DatabaseAddress } from '../journal/postgres/connection.js';
import { readTextIfPresent } from '../util/files.js';
import { DATABASE_URL, databaseIn } from './database.js';
import { type Env, invalidConfig } from './invalid.js';
import type { Places } from './places.js';

const statOf = (path: string | undefined) => (path ? statSync(path, { throwIfNoEntry: false }) : undefined);

export const openFiles = ({ journalFile, vaultFile }: Places, options: StorageOptions): Storage =>
  new FileStorage(journalFile, vaultFile, options);

export async function openDatabase(address: DatabaseAddress, options: StorageOptions): Promise<Storage> {
  const { PostgresStorage } = await import('../journal/postgres/storage.js');
  return new PostgresStorage(address, options);
}

/** The database if one is named, and otherwise the files. */
export async function openStorage(env: Env, places: Places, options: StorageOptions): Promise<Storage> {
  const address = databaseIn(env);
  if (!address) return openFiles(places, options);
  const { journalFile } = places;
  // The local journal's freeze, policy and payments would otherwise be silently ignored.
  if (statOf(journalFile)?.size && !new MoveMarker(journalFile).read()) {
    throw invalidConfig(
      `${DATABASE_URL} is set, and this home has a journal of its own in ${journalFile}.`,
      'Carry it over with `waybill journal move --to postgresql`, choose another WAYBILL_HOME, or unset the variable.',
    );
  }
  const placed = ['CRYPTO_MCP_WALLET_FILE', 'CRYPTO_MCP_TRANSFER_FILE'].find(
    (name) => env[name] !== undefined,
  );
  if (placed)
    throw invalidConfig(`${placed} names a file, and ${DATABASE_URL} a database.`, 'Unset one of them.');
  return openDatabase(address, options);
}

/**
 * Marks the home as using a database. Otherwise `waybill freeze`, run without the URL, would create a
 * local journal and freeze that.
 */
export function noteDatabase(env: Env, { journalFile }: Places, report: (message: string) => void): void {
  const marker = new MoveMarker(journalFile);
  if (!databaseIn(env) || marker.read() || statOf(journalFile)?.size) return;
  try {
    marker.set({ side: 'left', id: '' });
  } catch (error) {
    report(`${marker.path} could not be written (${systemCode(error)}). Give every command ${DATABASE_URL}.`);
  }
}

/** Refuses a copy of the vault's journal. A server on it would sign with the same keys, unseen by the original. */
export function assertNoCopy({ vaultFile, journalFile }: Places): void {
  const text = readTextIfPresent(vaultFile);
  const ownFile = text && resolve(dirname(vaultFile), parseVault(text).journalFile);
  const [given, own] = [statOf(journalFile), statOf(ownFile)];
  if (given?.size && own?.size && (given.ino !== own.ino || given.dev !== own.dev)) throw journalMismatch();
}
