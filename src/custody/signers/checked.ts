import { randomBytes } from 'node:crypto';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { recover } from 'tiny-secp256k1';
import { bytesToHex, publicKeyToAddress } from 'viem/utils';
import {
  type RemoteKey,
  type RemoteSigner,
  signerRefused,
  signerUnavailable,
} from '../../core/remote-signer.js';

// A reading of the chain is good for 15 seconds, and the signature must be stored within them.
const TIMEOUT_MS = 10_000;

const addressOf = (publicKey: Uint8Array): string => publicKeyToAddress(bytesToHex(publicKey));

/** A library may ignore the signal, as the AWS SDK does while it looks for credentials. */
function inTime<T>(ask: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signerUnavailable('The signer did not answer in time.')));
    ask(signal).then(resolve, reject);
  });
}

function recoverable(digest: Uint8Array, given: Uint8Array, address: string) {
  try {
    const { r, s } = secp256k1.Signature.fromBytes(given, 'compact');
    const { ORDER } = secp256k1.Point.Fn;
    // Chains take only the lower of the two values that s can have (EIP-2).
    const compact = new secp256k1.Signature(r, s > ORDER / 2n ? ORDER - s : s).toBytes('compact');
    const recovery = ([0, 1] as const).find(
      (parity) => addressOf(recover(digest, compact, parity) ?? Buffer.of()) === address,
    );
    return recovery === undefined ? undefined : { compact, recovery };
  } catch {
    return undefined;
  }
}

/** Has a digest signed, and returns the signature only if it recovers to `address`. */
export async function checkedSignature(signer: RemoteSigner, digest: Uint8Array, address: string) {
  const signature = recoverable(digest, await inTime((signal) => signer.sign(digest, signal)), address);
  if (signature) return signature;
  throw signerRefused(
    `The signer's answer is not a signature by ${address}.`,
    'Check that it still holds the same key.',
  );
}

/** Finds a signer's address, and proves it with a signature of random bytes, which authorises nothing. */
export async function trySigner(signer: RemoteSigner): Promise<{ address: string; pinned: RemoteKey }> {
  const { publicKey, pinned } = await inTime((signal) => signer.identify(signal));
  const address = addressOf(publicKey);
  await checkedSignature(signer, randomBytes(32), address);
  return { address, pinned };
}
