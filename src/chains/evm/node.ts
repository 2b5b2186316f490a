import type { Hex } from 'viem';
import type { Counts } from '../../core/chain-view.js';
import { type Clock, type Moment, moment } from '../../core/clock.js';
import type { KnownHistory, NamedToken, Questions, QuickCheck } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { MAX_BLOCK_AGE_MS } from '../../core/freshness.js';
import type { Endpoint } from '../rpc/endpoint.js';
import { NodeFault, orUndefined } from '../rpc/faults.js';
import type { LeastTip } from './least-tip.js';
import type { Rules } from './rules.js';
import { Data, FullBlock, Header, quantity, SmallQuantity } from './schemas.js';

export interface Network {
  /** CAIP-2. */
  id: string;
  chainId: number;
  rules: Rules;
  tokens: readonly NamedToken[];
  /** The first block that the settings pin. */
  genesis?: string;
  feeMode: 'eip1559' | 'legacy' | undefined;
  /** With one URL, a changed final block is a reorg. With several, it shows that a node is on a fork. */
  checksLastFinal: boolean;
  blocksOnDemand: boolean;
  tips: LeastTip;
  clock: Clock;
}

/** A node that has just shown that it serves the right chain and history. */
export interface Node {
  network: Network;
  endpoint: Endpoint;
  head: Header;
  genesis: string | undefined;
  observedAt: Moment;
  /** Pins a read of state to `head`, where the chain allows it. */
  at: string;
}

const HeaderOrNull = Header.nullable();

export async function readHeader(
  endpoint: Endpoint,
  block: number | 'latest' | 'finalized',
): Promise<Header | null> {
  const tag = typeof block === 'string' ? block : quantity(block);
  const header = await endpoint.read(HeaderOrNull, 'eth_getBlockByNumber', tag, false);
  if (header && typeof block === 'number' && header.number !== block)
    throw new NodeFault('a malformed answer to eth_getBlockByNumber');
  return header;
}

export const readFullBlock = ({ endpoint }: Node, height: number) =>
  endpoint.read(FullBlock.nullable(), 'eth_getBlockByNumber', quantity(height), true);

/** How many nonces were used at a height. Undefined if the node no longer has that state. */
export const readCountAt = ({ endpoint }: Node, signer: string, height: number) =>
  orUndefined(endpoint.read(SmallQuantity, 'eth_getTransactionCount', signer, quantity(height)));

function otherHistory(chain: string, reset: boolean): WaybillError {
  return new WaybillError('history_mismatch', {
    message: `The node of ${chain} shows another ${reset ? 'first block' : 'past'} than the one that this account paid on.`,
    hint: 'Check the RPC URL. If the chain was really reset, the operator confirms it with `waybill account sync --reset`.',
    reset,
  });
}

/** One round trip. The node behind a URL can change at any time, so every use begins with this. */
export async function identify(network: Network, endpoint: Endpoint, history: KnownHistory): Promise<Node> {
  const observedAt = moment(network.clock);
  const { lastFinal } = history;
  const readPast = () => lastFinal && orUndefined(readHeader(endpoint, lastFinal.number));
  const [chainId, head, first, early] = await Promise.all([
    endpoint.read(SmallQuantity, 'eth_chainId'),
    readHeader(endpoint, 'latest'),
    orUndefined(readHeader(endpoint, 0)),
    network.checksLastFinal ? readPast() : undefined,
  ]);
  if (chainId !== network.chainId) {
    throw new WaybillError('chain_id_mismatch', {
      message: `The node configured for ${network.id} reports chain id ${chainId}.`,
      hint: 'Correct the RPC URL or the chain id in the configuration.',
    });
  }
  if (!head) throw new NodeFault('it has no latest block');
  // A node that has pruned its first block is known by the lane's last final block or, if that is gone too, by its chain id.
  const past = first || network.checksLastFinal ? early : await readPast();
  if (!first && !past) {
    if (network.genesis) throw new NodeFault('it does not show its first block, which genesis_hash asks for');
    if (lastFinal && head.number < lastFinal.number)
      throw new NodeFault('it has not reached the last payment');
  }
  if (network.genesis && first && first.hash !== network.genesis) {
    throw new WaybillError('chain_id_mismatch', {
      message: `The node configured for ${network.id} has the first block ${first.hash}, which is not genesis_hash.`,
      hint: 'Correct the RPC URL or, if the chain was reset, genesis_hash.',
    });
  }
  if (history.genesis && first && first.hash !== history.genesis) throw otherHistory(network.id, true);
  if (past && past.hash !== lastFinal?.hash) throw otherHistory(network.id, false);

  const at = network.rules.latestStateOnly ? 'latest' : quantity(head.number);
  return { network, endpoint, head, genesis: first?.hash, observedAt, at };
}

export const isFollowing = ({ network, head }: Node): boolean =>
  network.blocksOnDemand || network.clock.now() - head.timestamp * 1000 <= MAX_BLOCK_AGE_MS;

/** A new lane is bound to this node's first block, so it must be the one that most show, or in a tie the first listed. */
export async function assertCommonGenesis(node: Node, all: readonly Endpoint[]): Promise<void> {
  const identifyOther = (other: Endpoint) => identify(node.network, other, {}).catch(() => undefined);
  const nodes = await Promise.all(all.map((each) => (each === node.endpoint ? node : identifyOther(each))));
  const shown = nodes.flatMap((each) => each?.genesis ?? []);
  const votes = (hash: string) => shown.filter((each) => each === hash).length;
  const [common] = shown.toSorted((one, other) => votes(other) - votes(one));
  if (node.genesis && node.genesis !== common) throw new NodeFault('other nodes show another first block');
}

export async function readCounts({ endpoint, at }: Node, signer: string): Promise<Counts> {
  const [mined, pending] = await Promise.all([
    endpoint.read(SmallQuantity, 'eth_getTransactionCount', signer, at),
    orUndefined(endpoint.read(SmallQuantity, 'eth_getTransactionCount', signer, 'pending')),
  ]);
  return { mined, pending: Math.max(mined, pending ?? 0) };
}

export const readCode = ({ endpoint, at }: Node, address: string | undefined): Promise<Hex> =>
  endpoint.read(Data, 'eth_getCode', address, at);

/** EIP-7702: somebody's wallet that has pointed its code at a contract. */
export const isDelegation = (code: string): boolean => /^0xef0100[0-9a-f]{40}$/.test(code);

export async function quickCheck(endpoint: Endpoint, asked: Questions): Promise<QuickCheck> {
  const { minedBy, hashAt } = asked;
  const [height, mined, there, final] = await Promise.all([
    asked.height ? endpoint.read(SmallQuantity, 'eth_blockNumber') : undefined,
    minedBy ? endpoint.read(SmallQuantity, 'eth_getTransactionCount', minedBy, 'latest') : undefined,
    hashAt === undefined ? undefined : readHeader(endpoint, hashAt),
    asked.finalHeight ? orUndefined(readHeader(endpoint, 'finalized')) : undefined,
  ]);
  return { height, mined, hash: there?.hash, finalHeight: final?.number };
}
