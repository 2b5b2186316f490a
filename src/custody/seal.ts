import { createHmac, hkdfSync, randomBytes } from 'node:crypto';
import { gcm } from '@noble/ciphers/aes.js';

const NONCE_BYTES = 12;

export const randomKey = (): Uint8Array => randomBytes(32);

/** AES-256-GCM. The label is authenticated, so a sealed value cannot be moved to another place. */
export function seal(key: Uint8Array, label: string, plain: Uint8Array): string {
  const nonce = randomBytes(NONCE_BYTES);
  return Buffer.concat([nonce, gcm(key, nonce, Buffer.from(label)).encrypt(plain)]).toString('base64');
}

/** Undefined if the key or label is wrong, or the value was altered. */
export function unseal(key: Uint8Array, label: string, sealed: string): Uint8Array | undefined {
  const bytes = Buffer.from(sealed, 'base64');
  try {
    return gcm(key, bytes.subarray(0, NONCE_BYTES), Buffer.from(label)).decrypt(bytes.subarray(NONCE_BYTES));
  } catch {
    return undefined;
  }
}

/** HMAC-SHA256 in hex, under a key that HKDF derives from `key` for this use alone. */
export const keyedHash = (key: Uint8Array, text: string | Uint8Array): string =>
  createHmac('sha256', Buffer.from(hkdfSync('sha256', key, '', 'waybill/keyed-hash/1', 32)))
    .update(text)
    .digest('hex');
