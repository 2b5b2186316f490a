import { getAddress, type Hex } from 'viem';
import type { Block } from '../../../core/intent.js';
import { NodeFault } from '../../rpc/faults.js';
import { blockAt, topicOf } from '../authorizations.js';
import { COIN_LOGGER, movementsIn, TRANSFER_TOPIC } from '../erc20.js';
import { type FoundLog, searchLogs } from '../log-search.js';
import { NATIVE } from '../native.js';
import type { Node } from '../node.js';
import { readHeader } from '../node.js';
import type { Log, Transaction } from '../schemas.js';
import { blockOf } from '../schemas.js';
import type { Entry, Reader } from './span.js';

const HEADERS_AT_ONCE = 25;

export async function headerAt({ endpoint, head }: Node, height: number): Promise<Block> {
  const header = height === head.number ? head : await readHeader(endpoint, height);
  if (!header) throw new NodeFault(`it does not show block ${height}`);
  return blockOf(header);
}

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

/** Only logs that count cost a header, or poisoning could make a scan slow. */
async function entriesOfFound(node: Node, address: string, logs: readonly FoundLog[]): Promise<Entry[]> {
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
  return entries.map((entry) => ({ ...entry, block: blocks.get(entry.block.hash) ?? entry.block }));
}

/** Reads the logged transfers to and from an address, a window of blocks at a time. */
export const logReader = (node: Node, address: string): Reader =>
  async function* (start, height) {
    const isForward = height > start.block.number;
    const [first, last] = isForward ? [start.block.number + 1, height] : [start.block.number, height + 1];
    const filter = (...parties: (Hex | null)[]) => ({
      address: [COIN_LOGGER, ...node.network.tokens.map((token) => token.address)],
      topics: [TRANSFER_TOPIC, ...parties],
    });
    let [mark, next] = [start, first];
    for await (const { logs, reached } of searchLogs(node, filter(null, topicOf(address)), first, last)) {
      const sent: { logs: FoundLog[]; reached: number }[] = [];
      for await (const window of searchLogs(node, filter(topicOf(address)), next, reached)) sent.push(window);
      if (sent.at(-1)?.reached !== reached) break;
      const [entries, block] = await Promise.all([
        entriesOfFound(node, address, [...logs, ...sent.flatMap((window) => window.logs)]),
        headerAt(node, isForward ? reached : reached - 1),
      ]);
      yield {
        ...(isForward ? { from: mark, to: { block } } : { from: { block }, to: mark }),
        entries,
        gaps: [],
      };
      [mark, next] = [{ block }, reached + (isForward ? 1 : -1)];
    }
    if (mark === start) throw new NodeFault('it refuses to search logs');
  };
