import { scryptSync } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { gcm } from '@noble/ciphers/aes.js';
import { ed25519 } from '@noble/curves/ed25519.js';
import * as z from 'zod';
import { addressOf, isGnoAddress, publicKeyOf } from '../../../chains/gno/address.js';
import { hasCode, systemCode, WaybillError } from '../../../core/errors.js';
import { parseJson } from '../../../core/json.js';
import { parseSecret } from '../../../custody/secret.js';

const FILE_BYTES = 64 * 1024;
const PLAIN = 0;
const ENCRYPTED = 1;
// An encrypted blob is its marker, a 16-byte salt, a 12-byte nonce, then the ciphertext and a 16-byte tag.
const [SALT_AT, NONCE_AT, CIPHERTEXT_AT, TAG_BYTES] = [1, 17, 29, 16];
const SCRYPT = { N: 32_768, r: 8, p: 1, maxmem: 64 * 1024 * 1024 };

const SessionFile = z.object({
  version: z.literal(1),
  session_address: z.string(),
  master_address: z
    .string()
    .refine((text) => text === '' || isGnoAddress(text))
    .optional(),
  privkey: z.base64(),
  encrypted: z.boolean().optional(),
  state: z.enum(['pending', 'active', 'expired', 'revoked']),
  allow_paths: z.array(z.string()).nullish(),
  allow_run: z.boolean().optional(),
  spend_limit: z.string().optional(),
  expires_at: z.int().optional(),
});

const unreadable = (path: string, why: string) =>
  new WaybillError('import_failed', {
    message: `${path} ${why}.`,
    hint: 'The file was left as it is. Check that gnomcp can still use it.',
    path,
  });

async function bytesOf(path: string): Promise<Buffer> {
  try {
    const stats = await stat(path);
    if (stats.isFile() && stats.size <= FILE_BYTES) return await readFile(path);
  } catch (error) {
    throw unreadable(path, `could not be read (${systemCode(error)})`);
  }
  throw unreadable(path, "is not one of gnomcp's files");
}

function decrypt(blob: Buffer, path: string, passphrase: string | undefined): Buffer {
  if (blob[0] !== ENCRYPTED || blob.length < CIPHERTEXT_AT + TAG_BYTES)
    throw unreadable(path, "is not in gnomcp's format");
  const locked = (why: string) =>
    new WaybillError('wrong_passphrase', {
      message: `${path} is encrypted, and ${why}.`,
      hint: 'Give the passphrase that gnomcp had in GNOMCP_SESSION_PASSPHRASE.',
      path,
    });
  if (!passphrase) throw locked('no passphrase was given');
  const key = scryptSync(passphrase, blob.subarray(SALT_AT, NONCE_AT), 32, SCRYPT);
  try {
    const cipher = gcm(key, blob.subarray(NONCE_AT, CIPHERTEXT_AT));
    return Buffer.from(cipher.decrypt(blob.subarray(CIPHERTEXT_AT)));
  } catch {
    throw locked('the passphrase does not open it');
  }
}

/** The mnemonic. A plain file stays readable whatever the passphrase, as it does in gnomcp. */
export async function readOldKey(path: string, passphrase?: string): Promise<string> {
  const bytes = await bytesOf(path);
  const plain = bytes[0] === PLAIN ? bytes.subarray(1) : decrypt(bytes, path, passphrase);
  try {
    const secret = parseSecret(plain.toString());
    if (secret.type === 'mnemonic') return secret.value;
  } catch (error) {
    if (!hasCode(error, 'invalid_secret')) throw error;
  }
  throw unreadable(path, 'holds no valid mnemonic');
}

export async function readOldSession(path: string, passphrase?: string) {
  const file = SessionFile.safeParse(parseJson((await bytesOf(path)).toString())).data;
  if (!file) throw unreadable(path, 'is not a gnomcp session of format version 1');
  const stored = Buffer.from(file.privkey, 'base64');
  const pair = file.encrypted ? decrypt(stored, path, passphrase) : stored;
  // Go keeps an Ed25519 key as its seed followed by its public key.
  const seed = Uint8Array.from(pair.subarray(0, 32));
  if (pair.length !== 64 || addressOf(publicKeyOf(ed25519.getPublicKey(seed))) !== file.session_address)
    throw unreadable(path, "holds a key that is not its session's");
  return {
    seed,
    sessionAddress: file.session_address,
    /** Empty if the profile's master address applies. */
    masterAddress: file.master_address ?? '',
    state: file.state,
    /** The scope that gnomcp last saw. The chain's is the one that counts. */
    allowPaths: file.allow_paths ?? [],
    allowRun: file.allow_run ?? false,
    spendLimit: file.spend_limit || undefined,
    /** Unix seconds. */
    expiresAt: file.expires_at || undefined,
  };
}
