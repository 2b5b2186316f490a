import { canonicalJson, sha256 } from '../../core/digest.js';
import type { OpenSigner, RemoteKey, RemoteSigner } from '../../core/remote-signer.js';

export interface Signature {
  recovery: number;
  compact: Uint8Array;
}

export interface Key {
  /** What `keyedHash` uses, the same in any home: the key itself or, for a remote one, its unpublished id. */
  bytes: Uint8Array;
  sign(message: Uint8Array): Signature;
  close?(): void;
}

/** Thrown under the lock, when a remote key has not signed that digest yet. Call `fetch` outside it, and decide again. */
export class SignatureNeeded extends Error {
  constructor(
    readonly fetch: () => Promise<void> = async () => undefined,
    /** Drops the signature, whether it was stored or not. */
    readonly forget: () => void = () => undefined,
  ) {
    super('a remote signature is needed');
  }
}

// The last part of an ARN, which the replicas of a multi-region key share.
const identityOf = (key: RemoteKey) =>
  key.type === 'aws_kms' ? key.keyId.split('/').slice(-1) : [key.serial, key.key];

/** A key that signs only what it has fetched. Nothing is loaded or contacted until a signature is needed. */
export function remoteKey(key: RemoteKey, address: string, open: OpenSigner): Key {
  const fetched = new Map<string, Signature>();
  let signer: Promise<RemoteSigner> | undefined;

  async function fetch(id: string, digest: Uint8Array) {
    signer ??= open(key).catch((error: unknown) => {
      signer = undefined;
      throw error;
    });
    const [opened, { checkedSignature }] = await Promise.all([signer, import('./checked.js')]);
    fetched.set(id, await checkedSignature(opened, digest, address));
  }

  return {
    bytes: Buffer.from(sha256(canonicalJson(identityOf(key))), 'hex'),
    sign(digest) {
      const id = Buffer.from(digest).toString('hex');
      const signature = fetched.get(id);
      if (signature) return signature;
      throw new SignatureNeeded(
        () => fetch(id, digest),
        () => fetched.delete(id),
      );
    },
    close: () =>
      void signer?.then(
        (opened) => opened.close(),
        () => undefined,
      ),
  };
}
