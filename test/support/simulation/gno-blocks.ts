import assert from 'node:assert/strict';
import {
  addressFrom,
  base64,
  decode,
  keyPair,
  sha256,
  signBytesOf,
  twinOf,
  unbase64,
  verifies,
} from '../gno/amino.js';
import { GnoChain } from '../gno/chain.js';
import { ugnotIn } from '../gno/ledger.js';
import { ORDER } from './leaks.js';
import { Spell } from './time.js';

export const CHAIN_ID = 'test9';
export const SECRET = sha256('the simulated account');
export const KEY = keyPair(SECRET);
/** In ugnot for 1,000 gas. */
export const GAS_PRICE = 2n;
export const REALMS = Array.from({ length: 8 }, (_, index) => `gno.land/r/shop/till${index}`);

const FUNDS = 100_000_000n;
const MOST_SEQUENCES = 200;

const hashOf = (bytes) => sha256(bytes).toString('hex');

export const addressOf = (name) => addressFrom(sha256(name));

const scriptOf = (message) => /pay\("(\w+)", "(\w+)"/.exec(message.package?.files[0].body) ?? [];

export const payeeOf = ({ msg: [message] }) => message.to_address ?? message.pkg_path ?? scriptOf(message)[1];

function termsOf(tx) {
  const [message, ...others] = tx.msg;
  assert.equal(others.length, 0, 'As approved: it has a second message');
  const [to, coins] = [payeeOf(tx), ugnotIn(message.amount ?? scriptOf(message)[2] ?? message.send)];
  // A cancel sends itself one ugnot, since the chain refuses a send of nothing.
  return {
    to,
    amount: to === KEY.address && coins === 1n ? 0n : coins,
    worstCaseFee: ugnotIn(tx.fee.gas_fee),
  };
}

/** Checking a signature is slow, and runs sign many of the same bytes. */
const sequences = new Map();

/** The stand-in chain, with a proposer who can be made to misbehave. */
export class GnoBlocks extends GnoChain {
  /** Every transaction that has left a process, by hash. */
  seen = new Map();
  /** What the next block takes ahead of the pool. */
  favoured = [];
  staysFunded = false;
  #originals = new Map();

  constructor(time, isLost) {
    super({ chainId: CHAIN_ID, now: () => time.trueNow });
    this.isLost = isLost;
    for (const name of ['refusing', 'feePercent', 'congested', 'reencoding']) this[name] = new Spell(time);
    this.fund(KEY.address, FUNDS);
    for (const path of REALMS) {
      const Pay = () => {
        if (this.refusing.value === path) throw new Error(`closed, so ${ORDER}`);
      };
      this.place(path, { calls: { Pay } });
    }
  }

  /** The bytes do not show their sequence, so it is the one at which their signature verifies. */
  inspect(bytes) {
    const [hash, tx] = [hashOf(bytes), decode('Tx', bytes)];
    const [{ signature }] = tx.signatures;
    const { number, sequence: next } = this.ledger.accounts[KEY.address];
    const nonce =
      sequences.get(hash) ??
      Array.from({ length: MOST_SEQUENCES }, (_, sequence) => sequence)
        .sort((a, b) => Math.abs(a - next - 0.5) - Math.abs(b - next - 0.5))
        .find((sequence) =>
          verifies(KEY.publicKey, signature, signBytesOf(tx, CHAIN_ID, { number, sequence })),
        );
    assert(nonce !== undefined, 'It was signed by another key, or for another chain or account');
    sequences.set(hash, nonce);
    const secrets = [unbase64(signature).toString('hex').slice(0, 32), base64(bytes).slice(-48, -8)];
    return { hash, bytes, nonce, secrets, ...termsOf(tx) };
  }

  mined() {
    return this.sentBy(KEY.address).map(({ hash, height, tx, error }, nonce) => {
      const [terms, block] = [termsOf(tx), this.blocks[height - 1]];
      return {
        ...terms,
        hash,
        twinOf: this.#originals.get(hash),
        nonce,
        succeeded: !error,
        feePaid: terms.worstCaseFee,
        blockHash: unbase64(block.hash).toString('hex'),
        timeMs: block.time,
        final: true,
      };
    });
  }

  propose() {
    this.gasPrice = (GAS_PRICE * BigInt(this.feePercent.value ?? 100)) / 100n;
    if (this.staysFunded && this.balance(KEY.address) < FUNDS / 2n) this.fund(KEY.address, FUNDS);
    const offered = [...this.favoured.splice(0), ...(this.congested.value ? [] : this.pool)];
    const once = new Map(
      offered
        .filter((bytes) => !this.isLost(hashOf(bytes)))
        .flatMap((bytes) => this.#encodings(bytes))
        .map((bytes) => [hashOf(bytes), bytes]),
    );
    const executed = new Set(this.executed.map(({ hash }) => hash));
    this.mine([...once].filter(([hash]) => !executed.has(hash)).map(([, bytes]) => bytes));
  }

  /** An original that follows its twin is in the block too, where it fails without using a sequence. */
  #encodings(bytes) {
    const { value: how } = this.reencoding;
    if (!how || !this.seen.has(hashOf(bytes))) return [bytes];
    const twin = twinOf(bytes);
    this.#originals.set(hashOf(twin), hashOf(bytes));
    return how === 'alone' ? [twin] : [twin, bytes];
  }
}
