import { min } from '../../../src/core/amounts.js';
import { sha256 } from '../../../src/core/digest.js';
import { UNFINAL_BLOCKS } from './chain.js';
import { useMessage } from './dollar.js';
import { Spell } from './time.js';

export const GAS = 21_000n;
export const BASE_FEE = 10n ** 10n;
export const TIP = 10n ** 9n;
const FUNDS = 100n * 10n ** 18n;

// geth's rule: the fee cap and the tip must each be strictly higher, and a tenth higher.
const outbids = (next, old) =>
  ['cap', 'tip'].every((field) => next[field] > old[field] && next[field] * 10n >= old[field] * 11n);

/** The truth about an EVM chain with one account on it: blocks, and a pool that every node shares. */
export class EvmBlocks {
  blocks = [];
  /** By nonce. */
  pool = new Map();
  /** Every transaction that ever reached a node, by hash. */
  seen = new Map();
  /** The account's signed messages that others have submitted, and that await a block. */
  messages = [];
  /** Blocks that a reorg removed. */
  orphans = [];
  staysFunded = false;
  /** The recipient that reverts. */
  refusing;
  feePercent;
  congested;
  /** Where the nodes leave logs out. */
  hiddenLogs;
  #isLost;
  #time;
  #made = 0;

  constructor(time, market, isLost) {
    this.#isLost = isLost;
    this.hiddenLogs = new Spell(time);
    this.#time = time;
    this.market = market;
    [this.refusing, this.feePercent, this.congested] = [time, time, time].map((each) => new Spell(each));
    for (let count = 0; count <= UNFINAL_BLOCKS; count++) this.mine();
  }

  get head() {
    return this.blocks.at(-1);
  }

  get finalHeight() {
    return this.head.number - UNFINAL_BLOCKS;
  }

  get pendingNonce() {
    let { nonce } = this.head;
    while (this.pool.has(nonce)) nonce++;
    return nonce;
  }

  newHash() {
    return `0x${sha256(`${this.#made++}`)}`;
  }

  /** Returns geth's words if it is refused. */
  submit(transaction) {
    const { hash, nonce, amount, worstCaseFee } = transaction;
    const rival = this.pool.get(nonce);
    this.seen.set(hash, transaction);
    if (rival?.hash === hash) return 'already known';
    if (nonce < this.head.nonce) return 'nonce too low';
    if (amount + worstCaseFee > this.head.balance) return 'insufficient funds for gas * price + value';
    if (rival && !outbids(transaction, rival)) return 'replacement transaction underpriced';
    this.pool.set(nonce, transaction);
    return undefined;
  }

  mine({ empty = this.congested.value } = {}) {
    const block = {
      number: this.blocks.length,
      hash: this.newHash(),
      timestamp: Math.floor(this.#time.trueNow / 1000),
      baseFee: (BASE_FEE * BigInt(this.feePercent.value ?? 100)) / 100n,
      nonce: this.head?.nonce ?? 0,
      balance: this.head && !this.staysFunded ? this.head.balance : FUNDS,
      holdings: { ...(this.head?.holdings ?? this.market.opening) },
      receipts: [],
      uses: [],
    };
    for (const [nonce, { hash }] of this.pool) if (this.#isLost(hash)) this.pool.delete(nonce);
    while (!empty && this.pool.get(block.nonce)?.cap >= block.baseFee) {
      const transaction = this.pool.get(block.nonce);
      this.pool.delete(block.nonce);
      if (transaction.amount + transaction.worstCaseFee > block.balance) break;
      const price = min(transaction.cap, block.baseFee + transaction.tip);
      const ran = transaction.data === '0x' ? { logs: [] } : this.market.run(block.holdings, transaction);
      const succeeded = transaction.to !== this.refusing.value && ran !== undefined;
      block.balance -= GAS * price + (succeeded ? transaction.amount : 0n);
      block.nonce++;
      block.receipts.push({ ...transaction, price, feePaid: GAS * price, succeeded, logs: ran?.logs ?? [] });
    }
    for (const message of empty ? [] : this.messages.splice(0)) {
      const logs = useMessage(block, message);
      if (logs) block.uses.push({ message, logs, hash: this.newHash(), succeeded: true, price: BASE_FEE });
    }
    this.blocks.push(block);
  }

  /** The new blocks are empty, so what was in the old ones has to be mined again. */
  reorg(depth, lost) {
    const removed = this.blocks.splice(-Math.min(depth, UNFINAL_BLOCKS));
    this.orphans.push(...removed);
    for (const { receipts, uses } of removed) {
      if (!lost) this.messages.push(...uses.map(({ message }) => message));
      for (const { hash, nonce } of lost ? [] : receipts) this.pool.set(nonce, this.seen.get(hash));
      this.mine({ empty: true });
    }
  }
}
