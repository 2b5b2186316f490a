import type { OpenSigner } from '../../core/remote-signer.js';

/** Each signer's library is loaded only when an account uses it. */
export const signersWith =
  (pin: string | undefined): OpenSigner =>
  async (key) =>
    key.type === 'aws_kms'
      ? (await import('./aws-kms.js')).openKms(key)
      : (await import('./pkcs11.js')).openToken(key, pin);
