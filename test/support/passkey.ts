import { generateKeyPairSync, hash, randomBytes, sign } from 'node:crypto';

const KEYS = {
  ES256: ['ec', { namedCurve: 'prime256v1' }],
  EdDSA: ['ed25519', {}],
  RS256: ['rsa', { modulusLength: 2048 }],
};

/** A passkey and its browser, in software. `lies` changes what it signs. */
export function softPasskey(origin, algorithm = 'ES256') {
  const { publicKey, privateKey } = generateKeyPairSync(...KEYS[algorithm]);
  const id = randomBytes(16).toString('base64url');
  return {
    enrolment: {
      id,
      publicKey: publicKey.export({ type: 'spki', format: 'der' }).toString('base64url'),
      label: 'phone',
    },
    sign(challenge, { site = new URL(origin).hostname, flags = 0x05, ...lies } = {}) {
      const client = Buffer.from(
        JSON.stringify({ type: 'webauthn.get', challenge, origin, crossOrigin: false, ...lies }),
      );
      const data = Buffer.concat([hash('sha256', site, 'buffer'), Buffer.of(flags, 0, 0, 0, 0)]);
      const signature = sign(
        algorithm === 'EdDSA' ? null : 'sha256',
        Buffer.concat([data, hash('sha256', client, 'buffer')]),
        privateKey,
      );
      const [authenticatorData, clientDataJSON] = [data, client].map((bytes) => bytes.toString('base64url'));
      return { id, authenticatorData, clientDataJSON, signature: signature.toString('base64url') };
    },
  };
}
