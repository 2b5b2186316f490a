import * as z from 'zod';
import type { ChainInfo } from './driver.js';

export const AccountRecord = z.strictObject({
  accountId: z.string(),
  label: z.string(),
  /** By family of chains. The first is the one that a wallet signs with. */
  addresses: z.record(z.string(), z.string()),
  /** A key made here has used no nonce, so any that the chain shows is drift. */
  origin: z.enum(['created', 'imported']),
  /** The key is also used elsewhere, so outside transactions are expected and do not count as drift. */
  shared: z.boolean(),
  /** Its secret has never been shown, so the vault has the only copy until it is exported. */
  onlyCopy: z.literal(true).optional(),
  /** Where its key is, if that is not the vault. */
  signer: z.enum(['aws_kms', 'pkcs11']).optional(),
  /** For a key that may sign on one chain only, where it is known by `name`. */
  binding: z
    .strictObject({
      chain: z.string(),
      /** A session key acts for someone else's account, within what they granted. */
      role: z.enum(['agent', 'session']),
      name: z.string(),
      /** In hex. */
      publicKey: z.string(),
      details: z.record(z.string(), z.string()).optional(),
    })
    .optional(),
});
export type AccountRecord = z.infer<typeof AccountRecord>;

export interface Account extends AccountRecord {
  createdAt: string;
  /** It signs no new request. */
  retired?: boolean;
}

/** The address with which an account signs on a chain, if it may. */
export function signerOn(
  { addresses, binding }: AccountRecord,
  info: Pick<ChainInfo, 'id' | 'family' | 'boundKeysOnly'>,
): string | undefined {
  return (binding ? binding.chain === info.id : !info.boundKeysOnly) ? addresses[info.family] : undefined;
}

/** The address by which people know an account. */
export const mainAddress = ({ addresses }: Pick<AccountRecord, 'addresses'>): string | undefined =>
  Object.values(addresses)[0];

/** Whether a lane is an account's, judged without the chain's driver. */
export function owns(
  { addresses, binding }: AccountRecord,
  { chain, signer }: { chain: string; signer: string },
): boolean {
  return binding
    ? binding.chain === chain && Object.values(addresses).includes(signer)
    : mainAddress({ addresses }) === signer;
}
