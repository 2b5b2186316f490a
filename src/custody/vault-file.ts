import * as z from 'zod';
import { WaybillError } from '../core/errors.js';
import { assertNotNewer } from '../core/format.js';
import { Hex32 } from '../core/intent.js';
import { isRecord, parseJson } from '../core/json.js';
import { LIMITS } from '../core/limits.js';
import type { VaultStore } from '../core/store.js';

export const VAULT_FORMAT = { format: 'waybill-vault', version: 1 } as const;

export const VaultFile = z.strictObject({
  format: z.literal(VAULT_FORMAT.format),
  version: z.literal(VAULT_FORMAT.version),
  /** Relative to the vault, for a process that is told only where the vault is. */
  journalFile: z.string(),
  /** In clear, so that the journal can be checked against it without the master key. */
  journalPublicKey: Hex32,
  masterKeyId: z.string().regex(/^[0-9a-f]{32}$/),
  /** The one data key, wrapped by each key that may open the vault. */
  dataKey: z.strictObject({ master: z.string(), recovery: z.string().optional() }),
  /** Each is sealed by the data key, and bound to its name. */
  secrets: z.record(z.string(), z.string()),
});
export type VaultFile = z.infer<typeof VaultFile>;

export function vaultDamaged(what: string): WaybillError {
  return new WaybillError('vault_damaged', {
    message: `The vault is damaged: ${what}.`,
    hint: 'It was left untouched. Restore it from a backup.',
  });
}

export function parseVault(text: string): VaultFile {
  const json = parseJson(text);
  if (!text.includes(`"${VAULT_FORMAT.format}"`)) {
    throw new WaybillError('foreign_format', {
      message: "The wallet file is not a Waybill vault. If it is mcp-wallet's, that format cannot be read.",
      hint: 'It was left untouched. Name a new file, and bring each mnemonic over with `waybill account import`.',
    });
  }
  if (isRecord(json)) assertNotNewer('The vault', json.version, VAULT_FORMAT.version);
  const file = VaultFile.safeParse(json);
  if (!file.success) throw vaultDamaged('it does not have the shape of a vault');
  return file.data;
}

/** Every write goes through here, so none leaves a vault that is too large to be read again. */
export function printVault(file: VaultFile): string {
  const text = `${JSON.stringify(file, null, 2)}\n`;
  if (Buffer.byteLength(text) <= LIMITS.vaultBytes) return text;
  throw new WaybillError('io_error', {
    message: `The vault would be larger than ${LIMITS.vaultBytes} bytes, so it was not written.`,
    hint: 'It was left untouched. The operator makes room with `waybill account delete`.',
  });
}

export function memoryVaultStore(initial?: string): VaultStore {
  let stored = initial;
  return {
    load: async () => stored,
    async save(text) {
      stored = text;
    },
  };
}
