import { ripemd160 } from '@noble/hashes/legacy.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { bech32 } from '@scure/base';
import { encodePublicKey, type PublicKey } from './wire.js';

export function isGnoAddress(text: string): boolean {
  const decoded = /^g1[02-9ac-hj-np-z]{38}$/.test(text) ? bech32.decodeUnsafe(text) : undefined;
  return decoded?.prefix === 'g';
}

/** A secp256k1 key is 33 bytes, compressed, and an Ed25519 key 32. */
export function publicKeyOf(bytes: Uint8Array): PublicKey {
  return {
    '@type': bytes.length === 32 ? '/tm.PubKeyEd25519' : '/tm.PubKeySecp256k1',
    value: Buffer.from(bytes).toString('base64'),
  };
}

export function addressOf(key: PublicKey): string {
  const hash = sha256(Buffer.from(key.value, 'base64'));
  const bytes = key['@type'] === '/tm.PubKeyEd25519' ? hash.subarray(0, 20) : ripemd160(hash);
  return bech32.encode('g', bech32.toWords(bytes));
}

/** The `gpub1…` form, which is longer than bech32 usually allows. */
export const gpubOf = (key: PublicKey): string =>
  bech32.encode('gpub', bech32.toWords(encodePublicKey(key)), false);
