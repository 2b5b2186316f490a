import { createPublicKey, hash, type KeyObject, verify } from 'node:crypto';
import * as z from 'zod';
import { digestOf } from './digest.js';
import { isRecord, parseJson } from './json.js';

export const Base64url = z.base64url().min(1).max(4096);

/** A WebAuthn credential. `publicKey` is SPKI, and `origin` is the only page on which its signatures count. */
const Credential = z.strictObject({ id: Base64url, publicKey: Base64url, origin: z.string() });

export const Passkey = Credential.extend({ operator: z.string(), label: z.string() });
export type Passkey = z.infer<typeof Passkey>;

/** The exact bytes that a passkey signed, and whose they are. */
export const PasskeyProof = Credential.extend({ authenticatorData: Base64url, clientDataJSON: Base64url });
export type PasskeyProof = z.infer<typeof PasskeyProof>;

// WebAuthn, section 6.1: the hash of the site's name, then flags for "user present" and "user verified".
const FLAGS_AT = 32;
const PRESENT_AND_VERIFIED = 0x05;
const LEAST_RSA_BITS = 2048;

const bytesOf = (text: string) => Buffer.from(text, 'base64url');

/** What a passkey is asked to sign for a digest. It names the journal, so a proof is of no use in another home. */
export const challengeOf = (journal: string | undefined, digest: string): string =>
  Buffer.from(digestOf('passkey', { journal, digest }).slice('sha256:'.length), 'hex').toString('base64url');

/** Undefined unless it is a key for ES256, EdDSA or RS256. */
export function passkeyKeyOf(publicKey: string): KeyObject | undefined {
  try {
    const key = createPublicKey({ key: bytesOf(publicKey), format: 'der', type: 'spki' });
    const { namedCurve, modulusLength = 0 } = key.asymmetricKeyDetails ?? {};
    const type = key.asymmetricKeyType;
    const isUsable =
      namedCurve === 'prime256v1' ||
      type === 'ed25519' ||
      (type === 'rsa' && modulusLength >= LEAST_RSA_BITS);
    return isUsable ? key : undefined;
  } catch {
    return undefined;
  }
}

/** Verifies an assertion as WebAuthn's section 7.2 says. The counter is not used, since synced passkeys have none. */
export function verifyAssertion(proof: PasskeyProof, challenge: string, signature: Uint8Array): boolean {
  const [data, clientData] = [bytesOf(proof.authenticatorData), bytesOf(proof.clientDataJSON)];
  const client = parseJson(clientData.toString());
  const key = passkeyKeyOf(proof.publicKey);
  const siteHash = hash('sha256', URL.parse(proof.origin)?.hostname ?? '', 'buffer');
  return (
    key !== undefined &&
    isRecord(client) &&
    client.type === 'webauthn.get' &&
    client.challenge === challenge &&
    client.origin === proof.origin &&
    client.crossOrigin !== true &&
    data.subarray(0, FLAGS_AT).equals(siteHash) &&
    ((data[FLAGS_AT] ?? 0) & PRESENT_AND_VERIFIED) === PRESENT_AND_VERIFIED &&
    verify(
      key.asymmetricKeyType === 'ed25519' ? null : 'sha256',
      Buffer.concat([data, hash('sha256', clientData, 'buffer')]),
      key,
      signature,
    )
  );
}
