import * as z from 'zod';
import { WaybillError } from './errors.js';
import { NOTHING_SIGNED, TELL_OPERATOR } from './next-step.js';

/** Where a key is kept. It holds no credential. */
export const RemoteKey = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('aws_kms'),
    keyId: z.string(),
    region: z.string().optional(),
    endpoint: z.string().optional(),
  }),
  z.strictObject({
    type: z.literal('pkcs11'),
    module: z.string(),
    token: z.string(),
    key: z.string(),
    serial: z.string().optional(),
  }),
]);
export type RemoteKey = z.infer<typeof RemoteKey>;

export const SIGNER_NAMES = { aws_kms: 'AWS KMS', pkcs11: 'a PKCS#11 token' } satisfies Record<
  RemoteKey['type'],
  string
>;

/** A secp256k1 key that Waybill cannot read. Its methods throw `signer_unavailable` or `signer_refused`. */
export interface RemoteSigner {
  /** The public key as an uncompressed point. `pinned` names this key for good, where an alias could come to name another. */
  identify(signal: AbortSignal): Promise<{ publicKey: Uint8Array; pinned: RemoteKey }>;
  /** Signs 32 bytes as they are. Gives r and s, 32 bytes each, where s may be high. */
  sign(digest: Uint8Array, signal: AbortSignal): Promise<Uint8Array>;
  close(): void;
}

export type OpenSigner = (key: RemoteKey) => Promise<RemoteSigner>;

export const signerUnavailable = (message: string): WaybillError =>
  new WaybillError('signer_unavailable', {
    message,
    hint: [
      NOTHING_SIGNED,
      { agent: 'If this lasts, tell the operator.', person: '' },
      'Check that the signer is up and can be reached.',
    ],
  });

export const signerRefused = (message: string, remedy: string): WaybillError =>
  new WaybillError('signer_refused', { message, hint: [NOTHING_SIGNED, TELL_OPERATOR, remedy] });
