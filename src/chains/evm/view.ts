import { getAddress } from 'viem/utils';
import * as z from 'zod';
import {
  type BlockStatus,
  type ChainView,
  type ExpectedEffects,
  type MinedTransaction,
  RECENT_BLOCKS,
} from '../../core/chain-view.js';
import type { KnownHistory } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Block, Call, Fees } from '../../core/intent.js';
import type { MessageQuery } from '../../core/message.js';
import { SHOW_LIMITS } from '../../core/next-step.js';
import type { Inclusion } from '../../core/outcomes.js';
import type { Endpoint } from '../rpc/endpoint.js';
import { NodeFault, orUndefined } from '../rpc/faults.js';
import type { Pool } from '../rpc/pool.js';
import { isDevelopment } from '../traits.js';
import { usedAuthorizations } from './authorizations.js';
import { countVotes, type Vote } from './block-status.js';
import { evmCall } from './call.js';
import { movementsIn, withoutValue } from './erc20.js';
import { quoteFees, readGasPrices } from './fees.js';
import { raisedGas } from './gas.js';
import { assertServesReceipts, findReceipt } from './logs.js';
import { messageOutcome } from './message-outcome.js';
import { NATIVE } from './native.js';
import {
  identify,
  isDelegation,
  isFollowing,
  type Node,
  readCode,
  readCounts,
  readFullBlock,
  readHeader,
} from './node.js';
import type { NonceSearch } from './nonce-search.js';
import { transactionsAt } from './outside.js';
import { readReceipt, readWithoutReceipt } from './receipt.js';
import { blockOf, type Header, Quantity, type Receipt, Transaction } from './schemas.js';
import { surchargePaid } from './surcharge.js';
import { isPlaceholder, parseAsset, readAsset, readBalance } from './tokens.js';

const TransactionOrNull = Transaction.nullable();
const Anything = z.unknown();
const PoolStatus = z.object({ pending: Quantity, queued: Quantity });

type ReadHeader = (height: number) => Promise<Header | null | undefined>;

export class EvmView implements ChainView {
  readonly head: Block;
  readonly genesis: string | undefined;
  readonly #headers = new Map<number, Promise<Header | null | undefined>>();

  constructor(
    readonly node: Node,
    private readonly pool: Pool,
    private readonly history: KnownHistory,
    private readonly search: NonceSearch,
  ) {
    this.head = blockOf(node.head);
    this.genesis = node.genesis;
  }

  async counts(signer: string) {
    const [counts, jammed] = await Promise.all([readCounts(this.node, signer), this.#isJammed()]);
    return { ...counts, jammed };
  }

  async balance(address: string, name: string) {
    const { node } = this;
    const asset = parseAsset(node.network, name);
    const [described, baseUnits] = await Promise.all([
      readAsset(node, asset),
      readBalance(node, asset, address),
    ]);
    const isNone = asset === NATIVE && (await isPlaceholder(node.endpoint, baseUnits));
    return { ...described, baseUnits: isNone ? 0n : baseUnits };
  }

  async decimals(name: string) {
    return (await readAsset(this.node, parseAsset(this.node.network, name))).decimals;
  }

  async finalHeight() {
    return (await orUndefined(readHeader(this.node.endpoint, 'finalized')))?.number;
  }

  async inclusion(hash: string, expected?: ExpectedEffects, block?: Block): Promise<Inclusion | undefined> {
    const receipt = await findReceipt(this.node, hash, block);
    if (receipt) return this.#read(hash, receipt, expected);
    if (!block || this.head.number - block.number < RECENT_BLOCKS) return undefined;
    const elsewhere = (await this.#askOthers((other) => findReceipt(other, hash, block))).find(Boolean);
    if (elsewhere) return this.#read(hash, elsewhere, expected);
    // An outage must not be mistaken for pruning, because the outcome below is final.
    if (!(await orUndefined(assertServesReceipts(this.node)))) return undefined;
    return { hash, block, ...(await readWithoutReceipt(this.node, expected)) };
  }

  async transaction(
    hash: string,
    expected?: ExpectedEffects,
    block?: Block,
  ): Promise<MinedTransaction | undefined> {
    const [receipt, indexed] = await Promise.all([
      findReceipt(this.node, hash, block),
      this.#transaction(hash),
    ]);
    const inclusion = receipt && (await this.#read(hash, receipt, expected));
    const place = inclusion?.block ?? block;
    const transaction = inclusion && indexed ? indexed : place && (await this.#transactionIn(place, hash));
    if (!transaction) return undefined;
    if (!inclusion) throw new NodeFault('it has the transaction in its block, and not its receipt');
    const { from, to, nonce, value } = transaction;
    const signer = getAddress(from);
    const transfers = [
      ...(to && value ? [{ to: getAddress(to), asset: NATIVE, amountBaseUnits: `${value}` }] : []),
      ...withoutValue(movementsIn(receipt.logs ?? [], signer), signer, `${value}`).filter(
        (each) => each.kind === 'transfer' && each.from === signer,
      ),
    ];
    return { ...inclusion, signer, nonce: Number(nonce), transfers };
  }

  /** Nodes keep one transaction at a time from an account that has delegated its code. */
  async sendWindow(signer: string) {
    return isDelegation(await readCode(this.node, signer)) ? 1 : undefined;
  }

  async holds(hash: string) {
    return (await orUndefined(this.node.endpoint.read(Anything, 'eth_getTransactionByHash', hash))) !== null;
  }

  userOfNonce(signer: string, nonce: number, since: Block) {
    return this.search.find(this.node, signer, nonce, since);
  }

  transactionsAt(signer: string, nonces: readonly number[], blocks: number) {
    return transactionsAt(this.node, signer, nonces, blocks);
  }

  async makes(hash: string, signer: string, call: Call, block?: Block) {
    const transaction =
      (await this.#transaction(hash)) ?? (block && (await this.#transactionIn(block, hash)));
    if (!transaction) throw new NodeFault('it does not show a transaction that is in one of its blocks');
    const { to, value, data } = evmCall(call);
    const sameParties =
      transaction.from === signer.toLowerCase() && (transaction.to ?? undefined) === to?.toLowerCase();
    return sameParties && transaction.value === BigInt(value) && transaction.input === data;
  }

  async blockStatus(block: Block, witness: Block): Promise<BlockStatus> {
    const voteOf = async (endpoint: Endpoint, read: ReadHeader): Promise<Vote[]> => {
      const [there, then] = await Promise.all([read(block.number), read(witness.number)]);
      if (!there) return [];
      const rank = this.pool.rankOf(endpoint);
      return [{ agrees: there.hash === block.hash, hasWitness: then?.hash === witness.hash, rank }];
    };
    const askOther = async (endpoint: Endpoint) => {
      const node = await identify(this.node.network, endpoint, this.history);
      const said = await voteOf(endpoint, (height) => orUndefined(readHeader(endpoint, height)));
      return { said, isAwaited: said.length === 0 && isFollowing(node) };
    };
    const others = await this.pool.askOthers(this.node.endpoint, askOther);
    if (!others.alone) {
      const own = await voteOf(this.node.endpoint, (height) => this.#header(height));
      const votes = [...own, ...others.answers.flatMap(({ said }) => said)];
      // A fork may simply be longer than the real chain, so one node's vote waits for a second.
      if (votes.length === 1 && others.answers.some(({ isAwaited }) => isAwaited)) return 'unknown';
      const status = countVotes(votes);
      // If this node is outvoted, all else that this view has read, the nonce counts too, is from a fork.
      if (own.some(({ agrees }) => status === (agrees ? 'orphaned' : 'canonical')))
        throw new NodeFault('other nodes show another block');
      return status;
    }
    const header = await this.#header(block.number);
    if (!header) return 'unknown';
    return header.hash === block.hash ? 'canonical' : 'orphaned';
  }

  async marketFees(call: Call, _fees: Fees, signer: string) {
    const { node } = this;
    const [prices, gas] = await Promise.all([
      readGasPrices(node, node.network.tips.forReplacement),
      raisedGas(node, signer, evmCall(call)),
    ]);
    return (await quoteFees(node, evmCall(call), prices, gas)).market;
  }

  messageOutcome(query: MessageQuery) {
    return messageOutcome(this.node, query);
  }

  usedAuthorizations(...args: Parameters<Required<ChainView>['usedAuthorizations']>) {
    return usedAuthorizations(this.node, ...args);
  }

  async #read(hash: string, receipt: Receipt, expected?: ExpectedEffects): Promise<Inclusion | undefined> {
    if (receipt.transactionHash !== hash || receipt.blockNumber === null) return undefined;
    // A receipt can outlive its block, or come before it as a preconfirmation.
    const header = await this.#header(receipt.blockNumber);
    if (header?.hash !== receipt.blockHash) return undefined;
    const price = receipt.effectiveGasPrice ?? (await this.#transaction(hash))?.gasPrice ?? undefined;
    const feePaid = price === undefined ? undefined : `${receipt.gasUsed * price + surchargePaid(receipt)}`;
    const mined = { hash, block: blockOf(header), feePaid };
    const read = await readReceipt(this.node, receipt, mined, expected);
    if (read.outcome !== 'unknown') return { ...mined, ...read };
    // Another node may have the logs or the old state that this one lacks.
    const answers = await this.#askOthers(async (other) => {
      const theirs = await findReceipt(other, hash, mined.block);
      return theirs?.blockHash === header.hash ? readReceipt(other, theirs, mined, expected) : read;
    });
    return { ...mined, ...(answers.find(({ outcome }) => outcome === 'succeeded') ?? read) };
  }

  async #askOthers<T>(work: (other: Node) => Promise<T>): Promise<T[]> {
    const { network, endpoint } = this.node;
    const ask = async (other: Endpoint) => work(await identify(network, other, this.history));
    return (await this.pool.askOthers(endpoint, ask)).answers;
  }

  /** Undefined if the chain's block at that height does not hold it. */
  async #transactionIn({ number }: Block, hash: string) {
    const block = await readFullBlock(this.node, number);
    if (!block) throw new NodeFault(`it does not show block ${number}`);
    return block.transactions.find((each) => each.hash === hash);
  }

  /** When a send races its mining, anvil can leave the next nonce queued for good. Real nodes promote it. */
  async #isJammed(): Promise<boolean> {
    if (!isDevelopment(this.node.network.id)) return false;
    const pool = await this.node.endpoint.read(PoolStatus, 'txpool_status').catch(() => undefined);
    return pool?.pending === 0n && pool.queued > 0n;
  }

  #transaction(hash: string) {
    return orUndefined(this.node.endpoint.read(TransactionOrNull, 'eth_getTransactionByHash', hash));
  }

  #header(height: number) {
    const header = this.#headers.get(height) ?? orUndefined(readHeader(this.node.endpoint, height));
    this.#headers.set(height, header);
    return header;
  }
}

/** The node behind a view, for reads that only an EVM chain has. */
export function nodeIn(view: ChainView): Node {
  if (view instanceof EvmView) return view.node;
  throw new WaybillError('unsupported_chain', {
    message: 'That is for EVM chains only.',
    hint: [SHOW_LIMITS],
  });
}
