import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { bytesToHex, publicKeyToAddress } from 'viem/utils';

const ARN = 'arn:aws:kms:eu-west-1:111122223333:key/00000000-0000-4000-8000-000000000001';
const SPKI_PREFIX = '3056301006072a8648ce3d020106052b8104000a034200';

export const DUMMY_AWS = {
  AWS_ACCESS_KEY_ID: 'dummy',
  AWS_SECRET_ACCESS_KEY: 'dummy',
  AWS_EC2_METADATA_DISABLED: 'true',
};

/** AWS KMS as its API reference describes it: random DER signatures, with s high about half of the time. */
export async function startKms() {
  const own = secp256k1.utils.randomSecretKey();
  const kms = {
    url: '',
    address: publicKeyToAddress(bytesToHex(secp256k1.getPublicKey(own, false))),
    secretKey: own,
    keySpec: 'ECC_SECG_P256K1',
    latencyMs: 0,
    /** The name of the exception that answers a `Sign`, if any does. */
    failure: (): string | undefined => undefined,
    /** Awaited before a signature is given. */
    onSign: async (): Promise<unknown> => undefined,
    signed: 0,
    close: () => void server.close().closeAllConnections(),
  };

  async function answer(target: unknown, { KeyId, Message = '', MessageType }: Record<string, string>) {
    if (KeyId !== ARN && KeyId !== 'alias/treasury') return { __type: 'NotFoundException' };
    if (target === 'TrentService.GetPublicKey') {
      const spki = Buffer.concat([
        Buffer.from(SPKI_PREFIX, 'hex'),
        secp256k1.getPublicKey(kms.secretKey, false),
      ]);
      return { KeyId: ARN, KeySpec: kms.keySpec, PublicKey: spki.toString('base64') };
    }
    const failure = kms.failure();
    if (failure) return { __type: failure, message: 'User arn:aws:iam::111122223333:role/hidden' };
    await Promise.all([sleep(kms.latencyMs), kms.onSign()]);
    const options = {
      prehash: MessageType !== 'DIGEST',
      lowS: false,
      extraEntropy: true,
      format: 'der',
    } as const;
    kms.signed++;
    return {
      KeyId: ARN,
      Signature: Buffer.from(secp256k1.sign(Buffer.from(Message, 'base64'), kms.secretKey, options)).toString(
        'base64',
      ),
    };
  }

  const server = createServer(async (request, response) => {
    const input = await json(request).catch(() => ({}));
    const body = await answer(request.headers['x-amz-target'], input as Record<string, string>);
    response.writeHead('__type' in body ? 400 : 200, { 'content-type': 'application/x-amz-json-1.1' });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  kms.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return kms;
}

export const addKms = (url: string, key = 'alias/treasury') => [
  'account',
  'add-kms',
  key,
  '--region',
  'eu-west-1',
  '--endpoint',
  url,
];
