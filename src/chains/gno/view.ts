import {
  type BlockStatus,
  type ChainView,
  type ExpectedEffects,
  type MinedTransaction,
  RECENT_BLOCKS,
} from '../../core/chain-view.js';
import { sha256 } from '../../core/digest.js';
import type { Block, Call, Fees, Intent, Outflow } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import type { Inclusion, OutsideTransaction } from '../../core/outcomes.js';
import { firstHeight } from '../bisect.js';
import { NodeFault, orUndefined } from '../rpc/faults.js';
import { gnoCall } from './codec.js';
import { UGNOT } from './coins.js';
import { failureOf } from './failures.js';
import { depositOf, quote } from './gas.js';
import { inspect, messageHash } from './inspect.js';
import type { GnoKinds } from './kinds.js';
import { assetOf, carriesCode, transfersFrom } from './messages.js';
import { type Node, readSigner } from './node.js';
import { detailsOf } from './preflight.js';
import { partsOf } from './signer.js';
import { encodeMessage } from './wire.js';

const headerOf = ({ number, hash, timestamp }: Block): Block => ({ number, hash, timestamp });

const hasHash = (transactions: Buffer[], hash: string) =>
  transactions.some((bytes) => sha256(bytes) === hash);

const movementOf = ({ from, to, asset, amountBaseUnits }: Outflow) => ({ from, to, asset, amountBaseUnits });

export class GnoView implements ChainView {
  readonly head: Block;
  readonly genesis: string | undefined;

  constructor(
    private readonly node: Node,
    private readonly kinds: GnoKinds,
  ) {
    this.head = node.head;
    this.genesis = node.genesis;
  }

  async counts(signer: string) {
    return (await readSigner(this.node, signer)).counts;
  }

  async balance(signer: string, asset: string) {
    const denom = asset === 'native' ? UGNOT : asset;
    const coins = await this.node.client.balances(partsOf(signer).owner);
    return { baseUnits: coins.get(denom) ?? 0n, decimals: assetOf(denom).decimals };
  }

  /** A committed block is final. */
  async finalHeight() {
    return this.head.number;
  }

  async inclusion(hash: string, expected?: ExpectedEffects): Promise<Inclusion | undefined> {
    const mined = await this.transaction(hash, expected);
    if (!mined) return undefined;
    const { signer: _signer, transfers: _transfers, ...inclusion } = mined;
    return inclusion;
  }

  async transaction(
    hash: string,
    expected?: ExpectedEffects,
    block?: Block,
  ): Promise<MinedTransaction | undefined> {
    const { client } = this.node;
    const found = await client.transaction(hash);
    if (!found && block && hasHash((await client.block(block.number)).transactions, hash))
      throw new NodeFault('it has the transaction in its block, and not its result');
    // One that failed before its messages ran has used no sequence, and the same bytes can still succeed.
    if (!found || found.result.gasWanted === 0n) return undefined;
    const { result, bytes, height } = found;
    const { signer = '', fee = 0n, transfers = [] } = inspect(bytes) ?? {};
    // Any other message says itself what it moves.
    const moved =
      expected && carriesCode(gnoCall(expected.call).message)
        ? transfersFrom(partsOf(signer).owner, result)
        : undefined;
    return {
      hash,
      block: headerOf(await client.block(height)),
      outcome: result.error ? 'reverted' : 'succeeded',
      failure: result.error && failureOf(result),
      feePaid: `${fee}`,
      depositPaid: `${result.error ? 0n : depositOf(result)}`,
      moved: moved?.map((each) => ({ kind: 'transfer', ...movementOf(each) })),
      details: detailsOf(result),
      signer,
      transfers,
    };
  }

  async holds(hash: string) {
    // In this order, since a transaction moves from the pool to a block.
    const { transactions, complete } = await this.node.client.pool();
    return !complete || hasHash(transactions, hash) || (await this.transaction(hash)) !== undefined;
  }

  /** A transaction does not show its sequence, so this finds the block where it moved and counts from there. */
  async userOfNonce(signer: string, nonce: number, since: Block) {
    const node = this.node;
    const sequenceAt = async (height: number) => {
      if (height < 1) return 0;
      const { counts, accountNumber } = await readSigner(node, signer, height);
      // A revoked session shows no sequence, so the search stops at its revocation if not before.
      return counts.closed && accountNumber === undefined && height > since.number ? Infinity : counts.mined;
    };
    const floor = Math.min(since.number, this.head.number) - 1;
    const isUsedAt = async (height: number) => (await sequenceAt(height)) > nonce;
    const low = (await isUsedAt(floor)) ? 1 : Math.max(floor + 1, 1);
    const height = await firstHeight(low, this.head.number, isUsedAt);
    const [block, before, after] = await Promise.all([
      node.client.block(height),
      sequenceAt(height - 1),
      sequenceAt(height),
    ]);
    if (after <= nonce) return 'unused';
    const hashes = block.transactions
      .filter((bytes) => inspect(bytes)?.signer === signer)
      .map((bytes) => sha256(bytes));
    const results = await Promise.all(hashes.map((hash) => node.client.transaction(hash)));
    const users = hashes.filter(
      (_, index) => results[index]?.height === height && results[index].result.gasWanted > 0n,
    );
    // With one result missing, counting would pick the wrong transaction, and a write that paid would look unpaid.
    const isComplete = after === Infinity ? results.every(Boolean) : users.length === after - before;
    if (!isComplete) return undefined;
    const hash = users[nonce - before];
    if (hash) return { hash, block: headerOf(block) };
    return after === Infinity ? 'unused' : undefined;
  }

  async transactionsAt(signer: string, nonces: readonly number[]) {
    const found = await Promise.all(nonces.map((nonce) => orUndefined(this.#transactionAt(signer, nonce))));
    const missing = nonces.filter((_, index) => !found[index]);
    if (missing.length > 0) {
      const height = Math.max(this.head.number - RECENT_BLOCKS, 1);
      const earlier = await orUndefined(readSigner(this.node, signer, height));
      // A node that lacks even that state may be pruned, unless the chain is too young for it.
      const usedBefore = earlier?.counts.mined ?? (height > 1 ? Infinity : 0);
      if (Math.max(...missing) >= usedBefore) throw new NodeFault('it does not show a recent transaction');
    }
    return found.flatMap((each) => each ?? []);
  }

  async #transactionAt(signer: string, nonce: number): Promise<OutsideTransaction | undefined> {
    const user = await this.userOfNonce(signer, nonce, this.head);
    const found = typeof user === 'object' && (await this.node.client.transaction(user.hash));
    if (!found) return undefined;
    const { messages: [message] = [], transfers = [] } = (!found.result.error && inspect(found.bytes)) || {};
    return {
      nonce,
      ...user,
      payer: partsOf(signer).session && partsOf(signer).owner,
      callHash: message && messageHash(message),
      transfers: transfers.slice(0, LIMITS.movementsPerCall).map(movementOf),
    };
  }

  /** One signature has several encodings, each with its own hash. */
  async makes(hash: string, signer: string, call: Call) {
    const inspected = await this.#inspectMined(hash);
    const [message, ...others] = inspected?.messages ?? [];
    return (
      inspected?.signer === signer &&
      others.length === 0 &&
      Buffer.from(message ?? []).equals(encodeMessage(gnoCall(call).message))
    );
  }

  async carries(hash: string, signer: string, call: Call, fees: Fees) {
    return `${(await this.#inspectMined(hash))?.fee}` === fees.gasFee && this.makes(hash, signer, call);
  }

  async blockStatus(block: Block): Promise<BlockStatus> {
    const there = await orUndefined(this.node.client.block(block.number));
    if (!there) return 'unknown';
    return there.hash === block.hash ? 'canonical' : 'orphaned';
  }

  async marketFees(call: Call, fees: Fees) {
    const gasWanted = BigInt(gnoCall(call).gasWanted ?? fees.gasWanted ?? 0);
    return quote(gasWanted, await this.node.client.gasPrice()).market;
  }

  async findEffect(intent: Intent, hash: string | undefined) {
    const kind = this.kinds.get(intent.operation.type);
    const seen = kind && 'findEffect' in kind ? await kind.findEffect(this.node, intent, hash) : undefined;
    return seen && { ...seen, block: this.head };
  }

  async #inspectMined(hash: string) {
    const found = await this.node.client.transaction(hash);
    if (!found) throw new NodeFault('it does not show a transaction that is in one of its blocks');
    return inspect(found.bytes);
  }
}
