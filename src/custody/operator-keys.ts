import { hkdfSync, randomBytes, scrypt } from 'node:crypto';
import * as z from 'zod';
import { type Signer, signerFromSeed } from '../core/ed25519.js';
import { WaybillError } from '../core/errors.js';
import { Hex32 } from '../core/intent.js';
import { Passkey, type PasskeyProof } from '../core/passkey.js';
import { randomKey, seal, unseal } from './seal.js';
import type { Vault } from './vault.js';

const PREFIX = 'operator:';
const PASSKEY = 'passkey:';
const MIN_PASSPHRASE_CHARS = 8;

// OWASP's minimum for scrypt: 128 MiB for each guess.
const KDF = { name: 'scrypt', N: 2 ** 17, r: 8, p: 1 } as const;

const Kdf = z.strictObject({
  name: z.literal('scrypt'),
  N: z.int(),
  r: z.int(),
  p: z.int(),
  salt: z.string(),
});

export const SealedOperator = z.strictObject({
  name: z.string(),
  publicKey: Hex32,
  kdf: Kdf,
  sealed: z.string(),
});
/** An operator's key under their passphrase. The master key alone does not open it. */
export type SealedOperator = z.infer<typeof SealedOperator>;

/** A key that its passphrase, or the recovery code, has opened. With `passkey`, `sign` gives what that has already signed. */
export interface Operator extends Signer {
  name: string;
  passkey?: PasskeyProof;
}

function stretch(passphrase: string, { N, r, p, salt }: z.infer<typeof Kdf>): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    // Keyboards compose the same accented letter in different ways.
    scrypt(
      passphrase.normalize('NFKC'),
      Buffer.from(salt, 'base64'),
      32,
      { N, r, p, maxmem: 2 ** 30 },
      (error, key) => (error ? reject(error) : resolve(key)),
    );
  });
}

export function assertLongEnough(passphrase: string): void {
  if (passphrase.length < MIN_PASSPHRASE_CHARS) {
    throw new WaybillError('invalid_arguments', {
      message: `The passphrase is shorter than ${MIN_PASSPHRASE_CHARS} characters.`,
      hint: 'Choose a long one: it is all that stands between the master key and your authority.',
    });
  }
}

export async function sealOperator(
  name: string,
  passphrase: string,
  seed = randomKey(),
): Promise<SealedOperator> {
  assertLongEnough(passphrase);
  const kdf = { ...KDF, salt: randomBytes(16).toString('base64') };
  const sealed = seal(await stretch(passphrase, kdf), PREFIX + name, seed);
  return { name, publicKey: signerFromSeed(seed).publicKey, kdf, sealed };
}

async function openSeed({ name, kdf, sealed }: SealedOperator, passphrase: string): Promise<Uint8Array> {
  const seed = unseal(await stretch(passphrase, kdf), PREFIX + name, sealed);
  if (seed) return seed;
  throw new WaybillError('wrong_passphrase', {
    message: `That is not the passphrase of operator ${name}. Nothing was signed.`,
    hint: 'Try again. If it is lost, `waybill operator recover` replaces the key.',
  });
}

export async function openOperator(key: SealedOperator, passphrase: string): Promise<Operator> {
  return { name: key.name, ...signerFromSeed(await openSeed(key, passphrase)) };
}

export async function resealOperator(
  key: SealedOperator,
  passphrase: string,
  next: string,
): Promise<SealedOperator> {
  return sealOperator(key.name, next, await openSeed(key, passphrase));
}

export const wrongPasskey = (): WaybillError =>
  new WaybillError('wrong_passkey', {
    message: 'That passkey is not enrolled at this address, or it signed something else. Nothing was done.',
    hint: 'Look at the page again and retry, or use your passphrase.',
  });

/** As an operator's key is, a passkey is kept in the vault too, so that an older copy of the journal does not bring it back. */
export const passkeysIn = (vault: Vault) => ({
  all: () => vault.names(PASSKEY).flatMap((name) => vault.get(name, Passkey) ?? []),
  get: (id: string) => vault.get(PASSKEY + id, Passkey),
  put: (passkey: Passkey) => vault.put(PASSKEY + passkey.id, passkey),
  remove: (id: string) => vault.remove(PASSKEY + id),
});

/** Filed by public key, so that a replacement can be stored before the journal names it. */
export const operatorKeys = (vault: Vault) => ({
  all: () => vault.names(PREFIX).flatMap((name) => vault.get(name, SealedOperator) ?? []),
  get: (publicKey: string) => vault.get(PREFIX + publicKey, SealedOperator),
  put: (key: SealedOperator) => vault.put(PREFIX + key.publicKey, key),
  remove: (publicKey: string) => vault.remove(PREFIX + publicKey),
  /** Noted once the journal names the first operator. */
  recoveryKey: () => vault.get('recovery', Hex32),
  putRecoveryKey: (publicKey: string) => vault.put('recovery', publicKey),
});

/** No operator can have this name, as names have no spaces. */
export const RECOVERY_NAME = 'recovery code';

export interface Recovery {
  operator: Operator;
  /** Wraps the vault's data key. */
  wrappingKey: Uint8Array;
}

export function newRecoveryCode(): string {
  return randomBytes(20)
    .toString('hex')
    .toUpperCase()
    .replace(/(.{5})(?!$)/g, '$1-');
}

export function wrongRecoveryCode(): WaybillError {
  return new WaybillError('wrong_recovery_code', {
    message: 'That is not the recovery code of this home.',
    hint: 'It is the 8 groups of 5 hex digits that `waybill operator init` printed.',
  });
}

/** The code is 160 random bits, so it needs no stretching. */
export function openRecoveryCode(code: string): Recovery {
  const hex = code.replace(/[\s\p{Pd}]/gu, '');
  if (!/^[0-9a-f]{40}$/i.test(hex)) throw wrongRecoveryCode();
  const derive = (use: string) =>
    new Uint8Array(hkdfSync('sha256', Buffer.from(hex, 'hex'), '', `waybill/recovery/${use}/1`, 32));
  return {
    operator: { name: RECOVERY_NAME, ...signerFromSeed(derive('sign')) },
    wrappingKey: derive('wrap'),
  };
}
