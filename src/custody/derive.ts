import { ripemd160 } from '@noble/hashes/legacy.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { base58, bech32, createBase58check } from '@scure/base';
import { mnemonicToSeedWebcrypto } from '@scure/bip39';
import { BIP32Factory } from 'bip32';
import { HDKey as Slip10Key } from 'micro-key-producer/slip10.js';
import * as secp256k1 from 'tiny-secp256k1';
import { bytesToHex, hexToBytes, publicKeyToAddress } from 'viem/utils';
import { signerFromSeed } from '../core/ed25519.js';
import { invariant } from '../core/errors.js';
import type { Secret } from './secret.js';

// libsecp256k1, since JavaScript would add a tenth of a second to a process's first payment.
const bip32 = BIP32Factory(secp256k1);

function publicKeyOf(key: Uint8Array, compressed: boolean): Uint8Array {
  const point = secp256k1.pointFromScalar(key, compressed);
  invariant(point, 'a key has a public key');
  return point;
}

const hash160 = (key: Uint8Array) => ripemd160(sha256(publicKeyOf(key, true)));
const evmAddress = (key: Uint8Array) => publicKeyToAddress(bytesToHex(publicKeyOf(key, false)));

const SECP256K1_FAMILIES: Record<string, { path: string; address(key: Uint8Array): string }> = {
  evm: { path: "m/44'/60'/0'/0/0", address: evmAddress },
  bitcoin: {
    path: "m/84'/0'/0'/0/0",
    address: (key) => bech32.encode('bc', [0, ...bech32.toWords(hash160(key))]),
  },
  tron: {
    path: "m/44'/195'/0'/0/0",
    address: (key) => createBase58check(sha256).encode(Uint8Array.of(0x41, ...hexToBytes(evmAddress(key)))),
  },
  gno: { path: "m/44'/118'/0'/0/0", address: (key) => bech32.encode('g', bech32.toWords(hash160(key))) },
};

const SOLANA_PATH = "m/44'/501'/0'/0'";

const rawKey = (secret: Secret) => Buffer.from(secret.value.slice(2), 'hex');

function keyAt(seed: Uint8Array, path: string | undefined): Uint8Array {
  const key = path && bip32.fromSeed(seed).derivePath(path).privateKey;
  invariant(key, 'the family has a secp256k1 key');
  return key;
}

export async function deriveKey(secret: Secret, family: string): Promise<Uint8Array> {
  if (secret.type !== 'mnemonic') return rawKey(secret);
  const seed = await mnemonicToSeedWebcrypto(secret.value);
  const key = keyAt(seed, SECP256K1_FAMILIES[family]?.path);
  seed.fill(0);
  return key;
}

/** In hex. A secp256k1 key is compressed. */
export async function derivePublicKey(secret: Secret, family: string): Promise<string> {
  const key = await deriveKey(secret, family);
  return secret.type === 'ed25519_seed'
    ? signerFromSeed(key).publicKey
    : Buffer.from(publicKeyOf(key, true)).toString('hex');
}

export async function deriveAddresses(secret: Secret): Promise<Record<string, string>> {
  if (secret.type === 'private_key') return { evm: evmAddress(rawKey(secret)) };
  const seed = await mnemonicToSeedWebcrypto(secret.value);
  const addresses: Record<string, string> = {};
  for (const [family, { path, address }] of Object.entries(SECP256K1_FAMILIES)) {
    addresses[family] = address(keyAt(seed, path));
  }
  addresses.solana = base58.encode(Slip10Key.fromMasterSeed(seed).derive(SOLANA_PATH).publicKeyRaw);
  seed.fill(0);
  return addresses;
}
