import { secp256k1 } from '@noble/curves/secp256k1.js';
import { generateMnemonic, validateMnemonic } from '@scure/bip39';
import { wordlist } from '@scure/bip39/wordlists/english.js';
import { WaybillError } from '../core/errors.js';
import { randomKey } from './seal.js';

export interface Secret {
  /** A `remote` one is no secret: it says where the key is kept. */
  type: 'mnemonic' | 'private_key' | 'ed25519_seed' | 'remote';
  value: string;
}

const WORD_COUNTS = [12, 15, 18, 21, 24];

function invalid(message: string): WaybillError {
  return new WaybillError('invalid_secret', {
    message,
    hint: 'Give an English BIP-39 mnemonic, or a private key as 64 hex digits.',
  });
}

export const newMnemonic = (): Secret => ({ type: 'mnemonic', value: generateMnemonic(wordlist, 256) });

export const ed25519Secret = (seed: Uint8Array = randomKey()): Secret => ({
  type: 'ed25519_seed',
  value: `0x${Buffer.from(seed).toString('hex')}`,
});

/** Takes a secret as people paste it. An error gives positions, never words. */
export function parseSecret(pasted: string): Secret {
  const text = pasted.normalize('NFKD').toLowerCase();
  const hex = /^\s*(?:0x)?([0-9a-f]{64})\s*$/.exec(text)?.[1];
  if (hex !== undefined) {
    if (!secp256k1.utils.isValidSecretKey(Buffer.from(hex, 'hex')))
      throw invalid('The private key is out of range.');
    return { type: 'private_key', value: `0x${hex}` };
  }
  const words = text.split(/[\s,\p{Cf}]+/u).filter(Boolean);
  if (words.length < 2) throw invalid('The input is neither a mnemonic nor a private key.');
  const unknown = words.findIndex((word) => !wordlist.includes(word));
  if (unknown >= 0) throw invalid(`Word ${unknown + 1} of the mnemonic is not in the BIP-39 list.`);
  if (!WORD_COUNTS.includes(words.length)) {
    throw invalid(`The mnemonic has ${words.length} words, where it needs one of ${WORD_COUNTS.join(', ')}.`);
  }
  const value = words.join(' ');
  if (!validateMnemonic(value, wordlist))
    throw invalid("The mnemonic's checksum fails: a word is wrong or out of place.");
  return { type: 'mnemonic', value };
}
