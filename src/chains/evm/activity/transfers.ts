import { getAddress, type Hex } from 'viem';
import type { Block } from '../../../core/intent.js';
import { NodeFault } from '../../rpc/faults.js';
import { blockAt, topicOf } from '../authorizations.js';
import { COIN_LOGGER, movementsIn, TRANSFER_TOPIC } from '../erc20.js';
import { type FoundLog, searchLogs } from '../log-search.js';
import { NATIVE } from '../native.js';
import type { Node } from '../node.js';
import type { Log, Transaction } from '../schemas.js';
import type { Entry } from './span.js';

const HEADERS_AT_ONCE = 100;

/** Anybody can log a transfer of a token of their own, or of nothing at all, so only sums of named tokens count. */
export function entriesOfLogs(
  { network }: Node,
  address: string,
  logs: readonly Log[],
  at: { block: Block; hash: string },
): Entry[] {
  return movementsIn(logs, address).flatMap(({ kind, from, to, asset, amountBaseUnits }) => {
    const isNamed = asset === NATIVE || network.tokens.some((token) => token.address === asset);
    if (kind !== 'transfer' || !isNamed || from === to || amountBaseUnits === '0') return [];
    const [counterparty, sign] = from === address ? [to, -1n] : [from, 1n];
    return { kind, ...at, asset, counterparty, change: sign * BigInt(amountBaseUnits) };
  });
}

/** The coin that a successful transaction itself carries to or from an address. */
export function entriesOfValue(
  address: string,
  { hash, from, to, value }: Pick<Transaction, 'from' | 'to' | 'value'> & { hash: string },
  block: Block,
): Entry[] {
  const [sender, recipient] = [getAddress(from), to ? getAddress(to) : undefined];
  if (!value || sender === recipient || (sender !== address && recipient !== address)) return [];
  const [counterparty, change] = sender === address ? [recipient, -value] : [sender, value];
  return [{ kind: 'transfer', block, hash, asset: NATIVE, counterparty, change }];
}

/** Where the chain logs its coin, a transaction's log repeats its value. */
export function withLogged(logged: readonly Entry[], others: readonly Entry[]): Entry[] {
  const hashes = new Set(logged.flatMap(({ asset, hash }) => (asset === NATIVE ? [hash] : [])));
  return [...logged, ...others.filter(({ kind, hash }) => kind === 'fee' || !hashes.has(hash))];
}

/**
 * The logged transfers to and from an address, from one height towards another. `reached` falls short if `isLate`
 * says so, or if the node takes only small ranges.
 */
export async function loggedTransfers(
  node: Node,
  address: string,
  first: number,
  last: number,
  isLate: () => boolean,
): Promise<{ entries: Entry[]; reached: number }> {
  const contracts = [COIN_LOGGER, ...node.network.tokens.map((token) => token.address)];
  async function search(topics: (Hex | null)[]) {
    const found: { logs: FoundLog[]; reached?: number } = { logs: [] };
    for await (const { logs, reached } of searchLogs(node, { address: contracts, topics }, first, last)) {
      found.logs = found.logs.concat(logs);
      found.reached = reached;
      if (isLate()) break;
    }
    if (found.reached === undefined) throw new NodeFault('it refuses to search logs');
    return { logs: found.logs, reached: found.reached };
  }
  const both = await Promise.all([
    search([TRANSFER_TOPIC, null, topicOf(address)]),
    search([TRANSFER_TOPIC, topicOf(address)]),
  ]);
  const reached = (last < first ? Math.max : Math.min)(...both.map((each) => each.reached));
  const [low, high] = [Math.min(first, reached), Math.max(first, reached)];
  const logs = both
    .flatMap((each) => each.logs)
    .filter(({ blockNumber }) => blockNumber >= low && blockNumber <= high);

  // Only logs that count cost a header, or poisoning could make a scan slow.
  const unplaced = (log: FoundLog) => ({
    hash: log.transactionHash,
    block: { number: log.blockNumber, hash: log.blockHash, timestamp: 0 },
  });
  const entries = logs.flatMap((log) => entriesOfLogs(node, address, [log], unplaced(log)));
  const blocks = new Map(entries.map(({ block }) => [block.hash, block]));
  for (let from = 0, all = [...blocks.values()]; from < all.length; from += HEADERS_AT_ONCE)
    await Promise.all(
      all.slice(from, from + HEADERS_AT_ONCE).map(async ({ number, hash }) => {
        const block = await blockAt(node, number, hash);
        if (!block) throw new NodeFault('it gave a log of a block that it does not have');
        blocks.set(hash, block);
      }),
    );
  return {
    entries: entries.map((entry) => ({ ...entry, block: blocks.get(entry.block.hash) ?? entry.block })),
    reached,
  };
}
