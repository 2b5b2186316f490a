import { secp256k1 } from '@noble/curves/secp256k1.js';
import { signerUnavailable } from '../../../src/core/remote-signer.js';
import '../../../src/custody/signers/checked.js';
import { Spell } from './time.js';

export const SIGNER_POINTS = ['signing', 'signed'];

/** A remote signer that holds the account's key. It is slow by turns, and no two of its signatures are the same. */
export class Signer {
  #world;

  constructor(world) {
    this.#world = world;
    this.fault = new Spell(world.time);
  }

  /** What one process is given as `openSigner`. */
  of = (process) => async (pinned) => {
    const { chain, random, time, saw } = this.#world;
    const own = Buffer.from(chain.account.secret.value.slice(2), 'hex');
    const sign = async (digest) => {
      await process.reach('signing');
      const fault = this.fault.value;
      await time.sleep(fault === 'slow' ? 9000 : 20 + random.below(200));
      await process.reach('signed');
      if (fault) saw(`signer ${fault}`);
      if (fault === 'down' || (fault === 'throttled' && random.chance(50)))
        throw signerUnavailable(`It is ${fault}.`);
      const extraEntropy = Buffer.from(`${random.below(2 ** 30)}`.padStart(32, '0'));
      return secp256k1.sign(digest, fault === 'wrong key' ? Buffer.alloc(32, 9) : own, {
        prehash: false,
        lowS: false,
        extraEntropy,
      });
    };
    return {
      identify: async () => ({ publicKey: secp256k1.getPublicKey(own, false), pinned }),
      sign,
      close() {},
    };
  };
}
