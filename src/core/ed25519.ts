import { createPrivateKey, createPublicKey, sign, verify } from 'node:crypto';

// RFC 8410: the fixed DER that precedes a raw Ed25519 seed or public key.
const PKCS8_PREFIX = '302e020100300506032b657004220420';
const SPKI_PREFIX = '302a300506032b6570032100';

/** Public keys and signatures are lower-case hex, which has one spelling for each value. */
export interface Signer {
  readonly publicKey: string;
  sign(message: string | Uint8Array): string;
}

export function signerFromSeed(seed: Uint8Array): Signer {
  const der = Buffer.concat([Buffer.from(PKCS8_PREFIX, 'hex'), seed]);
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  der.fill(0);
  const spki = createPublicKey(key).export({ format: 'der', type: 'spki' }).toString('hex');
  return {
    publicKey: spki.slice(SPKI_PREFIX.length),
    sign: (message) => sign(null, Buffer.from(message), key).toString('hex'),
  };
}

export function verifySignature(publicKey: string, message: string | Uint8Array, signature: string): boolean {
  const key = createPublicKey({
    key: Buffer.from(SPKI_PREFIX + publicKey, 'hex'),
    format: 'der',
    type: 'spki',
  });
  return verify(null, Buffer.from(message), key, Buffer.from(signature, 'hex'));
}
