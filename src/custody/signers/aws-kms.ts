import { secp256k1 } from '@noble/curves/secp256k1.js';
import {
  type RemoteKey,
  type RemoteSigner,
  signerRefused,
  signerUnavailable,
} from '../../core/remote-signer.js';

const POINT_BYTES = 65;
const ATTEMPTS = 4;

/** What the operator must do, by the name of the error. Any other may pass by itself. */
const REMEDIES: [RegExp, string][] = [
  [/^(Disabled|KMSInvalidState)/, 'Enable the key, or cancel its deletion.'],
  [/^(NotFound|InvalidArn)/, "Check the key's id and region."],
  [/^(InvalidKeyUsage|UnsupportedOperation)/, 'Use an ECC_SECG_P256K1 key whose usage is SIGN_VERIFY.'],
  [/^AccessDenied/, 'Allow kms:Sign and kms:GetPublicKey on the key.'],
  [
    /Credentials|^(ExpiredToken|UnrecognizedClient|InvalidSignature|InvalidClientTokenId)/,
    'Give this process AWS credentials that work.',
  ],
];

/** Only the error's name is passed on. Its text can hold account ids and roles, which agents should not see. */
function failure(error: unknown): never {
  const { name, code } = error as NodeJS.ErrnoException;
  const cause = (code ?? name).replace(/\W/g, '').slice(0, 64);
  const remedy = REMEDIES.find(([pattern]) => pattern.test(name))?.[1];
  if (remedy) throw signerRefused(`AWS KMS cannot be used (${cause}).`, remedy);
  throw signerUnavailable(`AWS KMS gave no signature (${cause}).`);
}

export async function openKms(key: Extract<RemoteKey, { type: 'aws_kms' }>): Promise<RemoteSigner> {
  const { KMSClient, GetPublicKeyCommand, SignCommand } = await import('@aws-sdk/client-kms').catch(() => {
    throw signerRefused('The AWS SDK is not installed.', 'Install @aws-sdk/client-kms beside Waybill.');
  });
  const { keyId: KeyId, endpoint } = key;
  const regionOf = (id: string) => (id.startsWith('arn:') ? id.split(':')[3] : undefined);
  const client = new KMSClient({ region: regionOf(KeyId) ?? key.region, endpoint, maxAttempts: ATTEMPTS });

  return {
    async identify(abortSignal) {
      await client.config.region().catch(() => {
        throw signerRefused('No AWS region is set.', "Give the key's ARN, or --region.");
      });
      const found = await client.send(new GetPublicKeyCommand({ KeyId }), { abortSignal }).catch(failure);
      if (found.KeySpec !== 'ECC_SECG_P256K1' || !found.PublicKey || !found.KeyId)
        throw signerRefused(
          'That key is not on the curve secp256k1.',
          'Use an ECC_SECG_P256K1 key whose usage is SIGN_VERIFY.',
        );
      return {
        publicKey: found.PublicKey.subarray(-POINT_BYTES),
        pinned: { type: 'aws_kms', keyId: found.KeyId, endpoint },
      };
    },
    sign: (Message, abortSignal) =>
      client
        // Without DIGEST, KMS would hash the message again.
        .send(new SignCommand({ KeyId, Message, MessageType: 'DIGEST', SigningAlgorithm: 'ECDSA_SHA_256' }), {
          abortSignal,
        })
        .then(({ Signature = Buffer.of() }) =>
          secp256k1.Signature.fromBytes(Signature, 'der').toBytes('compact'),
        )
        .catch(failure),
    close: () => client.destroy(),
  };
}
