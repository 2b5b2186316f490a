import { entropyToMnemonic } from '@scure/bip39';
import { wordlist } from '@scure/bip39/wordlists/english.js';

/** BIP-39's best-known test vector: 16 zero bytes of entropy. */
export const MNEMONIC = entropyToMnemonic(new Uint8Array(16), wordlist);

export const ADDRESSES = {
  evm: '0x9858EfFD232B4033E47d90003D41EC34EcaEda94',
  bitcoin: 'bc1qcr8te4kr609gcawutmrza0j4xv80jy8z306fyu',
  solana: 'HAgk14JpMQLgt6rVgv7cBQFJWFto5Dqxi472uT3DKpqk',
  tron: 'TUEZSdKsoDHQMeZwihtdoBiN46zxhGWYdH',
  gno: 'g19rl4cm2hmr8afy4kldpxz3fka4jguq0a0u3773',
};
