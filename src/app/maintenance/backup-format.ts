import * as z from 'zod';
import { canonicalJson, sha256 } from '../../core/digest.js';
import { WaybillError } from '../../core/errors.js';
import { assertNotNewer } from '../../core/format.js';
import { Count, Hex32, Time } from '../../core/intent.js';
import { isRecord, parseJson } from '../../core/json.js';
import { LIMITS } from '../../core/limits.js';
import type { Vault } from '../../custody/vault.js';
import { parseVault, VaultFile } from '../../custody/vault-file.js';

const FORMAT = { format: 'waybill-backup', version: 1 } as const;

/** The first line of a backup. The journal's lines follow it unchanged. */
const Header = z.strictObject({
  format: z.literal(FORMAT.format),
  version: z.literal(FORMAT.version),
  vault: VaultFile,
  manifest: z.string(),
});
type Header = z.infer<typeof Header>;

/** Sealed, because the RPC URLs in config.toml may hold API keys. */
const Manifest = z.strictObject({
  createdAt: Time,
  length: Count,
  hash: Hex32,
  config: z.string().optional(),
});
export type Manifest = z.infer<typeof Manifest>;

// The label covers the vault, so that no secret can be dropped from it unnoticed.
const labelFor = (file: VaultFile) => `backup:${sha256(canonicalJson(file))}`;

export function backupDamaged(what: string): WaybillError {
  return new WaybillError('backup_damaged', {
    message: `The backup cannot be used: ${what}`,
    hint: 'Nothing was restored. Try another backup.',
  });
}

export function encodeHeader(vault: Vault, file: VaultFile, manifest: Manifest): Uint8Array {
  const sealed = vault.seal(labelFor(file), Buffer.from(JSON.stringify(manifest)));
  const header: Header = { ...FORMAT, vault: file, manifest: sealed };
  const line = Buffer.from(JSON.stringify(header));
  // A restore reads this as it reads a journal line, and would refuse a longer one.
  if (line.length <= LIMITS.journalLineBytes) return line;
  throw new WaybillError('io_error', {
    message: `The vault and config.toml need more than the ${LIMITS.journalLineBytes} bytes that a backup has for them.`,
    hint: "No backup was made. Stop the servers and copy the home's files, or make room with `waybill account delete`.",
  });
}

export function decodeHeader(bytes: Uint8Array | undefined): Header {
  const json = parseJson(new TextDecoder().decode(bytes));
  if (!isRecord(json) || json.format !== FORMAT.format)
    throw backupDamaged('its first line is not that of a Waybill backup.');
  assertNotNewer('The backup', json.version, FORMAT.version);
  const header = Header.safeParse({ ...json, vault: parseVault(JSON.stringify(json.vault ?? null)) });
  if (!header.success) throw backupDamaged('its first line has the wrong shape.');
  return header.data;
}

export function openManifest(vault: Vault, header: Header): Manifest {
  try {
    const bytes = vault.unseal(labelFor(header.vault), header.manifest);
    return Manifest.parse(parseJson(Buffer.from(bytes).toString()));
  } catch {
    throw backupDamaged('its vault or its manifest was altered.');
  }
}
