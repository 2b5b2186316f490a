import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from 'node:crypto';

// RFC 8410: the fixed DER that precedes a raw Ed25519 seed or public key.
const PKCS8_PREFIX = '302e020100300506032b657004220420';
const SPKI_PREFIX = '302a300506032b6570032100';

/** Public keys and signatures are lower-case hex, which has one spelling for each value. */
export interface Signer {
  readonly publicKey: string;
  sign(message: string | Uint8Array): string;
}

const bytesOf = (message: string | Uint8Array) =>
  typeof message === 'string' ? Buffer.from(message) : message;

export function signerFromSeed(seed: Uint8Array): Signer {
  const der = Buffer.concat([Buffer.from(PKCS8_PREFIX, 'hex'), seed]);
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  der.fill(0);
  const spki = createPublicKey(key).export({ format: 'der', type: 'spki' }).toString('hex');
  return {
    publicKey: spki.slice(SPKI_PREFIX.length),
    sign: (message) => sign(null, bytesOf(message), key).toString('hex'),
  };
}

// Importing a key costs more than checking a signature with it, and a journal has few keys.
const KEYS_KEPT = 64;
const imported = new Map<string, KeyObject>();

function keyOf(publicKey: string): KeyObject {
  const key =
    imported.get(publicKey) ??
    createPublicKey({ key: Buffer.from(SPKI_PREFIX + publicKey, 'hex'), format: 'der', type: 'spki' });
  if (imported.size >= KEYS_KEPT) imported.clear();
  imported.set(publicKey, key);
  return key;
}

export function verifySignature(publicKey: string, message: string | Uint8Array, signature: string): boolean {
  return verify(null, bytesOf(message), keyOf(publicKey), Buffer.from(signature, 'hex'));
}
