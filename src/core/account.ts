import * as z from 'zod';

export const AccountRecord = z.strictObject({
  accountId: z.string(),
  label: z.string(),
  /** By family. An imported private key has only `evm`. */
  addresses: z.record(z.string(), z.string()),
  /** A key made here has used no nonce, so any that the chain shows is drift. */
  origin: z.enum(['created', 'imported']),
  /** The key is also used elsewhere, so nonces that strangers use are adopted without a word. */
  shared: z.boolean(),
  /** Its secret was shown to nobody, so until it is exported the vault has the only copy. */
  onlyCopy: z.literal(true).optional(),
});
export type AccountRecord = z.infer<typeof AccountRecord>;

export interface Account extends AccountRecord {
  createdAt: string;
}
