import { createCipheriv, createHash, randomBytes, scryptSync } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ed25519 } from '@noble/curves/ed25519.js';
import { bech32 } from '@scure/base';
import { gpubOf, publicKeyOf } from '../../../src/chains/gno/address.js';

function encrypt(plain, passphrase) {
  const [salt, nonce] = [randomBytes(16), randomBytes(12)];
  const key = scryptSync(passphrase, salt, 32, { N: 32_768, r: 8, p: 1, maxmem: 2 ** 26 });
  const cipher = createCipheriv('aes-256-gcm', key, nonce);
  return Buffer.concat([
    Buffer.of(1),
    salt,
    nonce,
    cipher.update(plain),
    cipher.final(),
    cipher.getAuthTag(),
  ]);
}

export function writeFileAt(path, content) {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, content, { mode: 0o600 });
  return path;
}

/** Writes files as gnomcp does, in a user's home folder unless `keys` or `sessions` names another place. */
export function gnomcpFiles(userHome, places = {}) {
  const data = join(userHome, '.local', 'share', 'gnomcp');
  const { keys = join(data, 'agent-keys'), sessions = join(data, 'sessions') } = places;
  return {
    /** Returns the path. `flat` is the early layout, with one key a profile. */
    key({ profile, name = 'default', mnemonic, passphrase, flat = false }) {
      const path = flat ? join(keys, `${profile}.key`) : join(keys, profile, `${name}.key`);
      return writeFileAt(path, passphrase ? encrypt(mnemonic, passphrase) : `\0${mnemonic}`);
    },

    /** Any further fields go into the file as they are. */
    session({ profile, master, passphrase, seed = randomBytes(32), ...fields }) {
      const publicKey = ed25519.getPublicKey(seed);
      const hash = createHash('sha256').update(publicKey).digest();
      const address = bech32.encode('g', bech32.toWords(hash.subarray(0, 20)));
      const gpub = gpubOf(publicKeyOf(publicKey));
      const pair = Buffer.concat([seed, publicKey]);
      const now = Math.floor(Date.now() / 1000);
      const file = {
        version: 1,
        session_address: address,
        session_pubkey: gpub,
        master_address: master,
        privkey: (passphrase ? encrypt(pair, passphrase) : pair).toString('base64'),
        encrypted: Boolean(passphrase),
        allow_paths: ['gno.land/r/demo/counter'],
        allow_run: false,
        spend_limit: '1000000ugnot',
        spend_remaining: '1000000ugnot',
        expires_at: now + 3600,
        created_at: now,
        state: 'active',
        ...fields,
      };
      const path = writeFileAt(join(sessions, profile, `${address}.key`), JSON.stringify(file));
      return { path, seed, publicKey, address, gpub };
    },
  };
}
