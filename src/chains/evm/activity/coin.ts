import type { Block } from '../../../core/intent.js';
import { NodeFault, orUndefined } from '../../rpc/faults.js';
import { erc20, wordOf } from '../erc20.js';
import { findReceipt } from '../logs.js';
import { NATIVE } from '../native.js';
import { type Node, readCountAt, readFullBlock, readHeader } from '../node.js';
import { Data, Quantity, quantity } from '../schemas.js';
import { surchargePaid } from '../surcharge.js';
import { type Activity, type Entry, isWithin, type Mark, netOf, type Reader, type Span } from './span.js';
import { entriesOfValue, headerAt, withLogged } from './transfers.js';

export interface Watched {
  address: string;
  /** For a key that was made here: it held nothing before then, in milliseconds. */
  emptyBefore?: number;
  /** The fees and coin of its own transactions since a time, as the journal has them. They save reading blocks. */
  ownSince(node: Node, timeMs: number): Promise<Entry[]>;
}

const hasState = ({ network, head }: Node, height: number) =>
  !network.rules.latestStateOnly || height === head.number;
const tagOf = (node: Node, height: number) => (height === node.head.number ? node.at : quantity(height));

/** Undefined if the node no longer has that block's state. */
export async function balanceAt(
  node: Node,
  address: string,
  asset: string,
  height: number,
): Promise<bigint | undefined> {
  const { endpoint } = node;
  if (!hasState(node, height)) return undefined;
  if (asset === NATIVE)
    return orUndefined(endpoint.read(Quantity, 'eth_getBalance', address, tagOf(node, height)));
  const call = { to: asset, data: erc20.balanceOf(address) };
  // A token that was not yet deployed gives no answer.
  return orUndefined(
    endpoint.read(Data, 'eth_call', call, tagOf(node, height)).then((data) => wordOf(data) ?? 0n),
  );
}

export async function markAt(
  node: Node,
  { address, emptyBefore = 0 }: Watched,
  height: number,
): Promise<Mark> {
  const [block, balance, nonce] = await Promise.all([
    headerAt(node, height),
    balanceAt(node, address, NATIVE, height),
    readCountAt(node, address, height),
  ]);
  // A chain that serves only its latest state may have made another block meanwhile.
  const hasMovedOn =
    node.at === 'latest' &&
    balance !== undefined &&
    (await readHeader(node.endpoint, 'latest'))?.hash !== block.hash;
  if (balance !== undefined && nonce !== undefined && !hasMovedOn) return { block, coin: { balance, nonce } };
  return { block, coin: block.timestamp * 1000 < emptyBefore ? { balance: 0n, nonce: 0 } : undefined };
}

/** The coin that one block's own transactions carry to and from the address, and the fees of those that it sent. */
async function readBlock(node: Node, address: string, { block }: Mark): Promise<Entry[]> {
  const full = await orUndefined(readFullBlock(node, block.number));
  if (full && full.hash !== block.hash) throw new NodeFault('its chain changed while it was read');
  const isOwn = (party: string | null | undefined) => party === address.toLowerCase();
  const concerning = (full?.transactions ?? []).filter(
    ({ from, to, value }) => isOwn(from) || (isOwn(to) && value),
  );
  const entries = await Promise.all(
    concerning.map(async (transaction): Promise<Entry[]> => {
      const { hash, from, to, gasPrice } = transaction;
      const receipt = await findReceipt(node, hash, block);
      if (!receipt) return [];
      const value =
        receipt.status === 1n
          ? entriesOfValue(address, { ...transaction, to: to ?? receipt.contractAddress }, block)
          : [];
      const fee = receipt.gasUsed * (receipt.effectiveGasPrice ?? gasPrice ?? 0n) + surchargePaid(receipt);
      return isOwn(from) ? [...value, { kind: 'fee', block, hash, asset: NATIVE, change: -fee }] : value;
    }),
  );
  return entries.flat();
}

/** What the entries of a span leave of a change, as one more entry. */
function restOf(change: bigint, entries: readonly Entry[], at: Pick<Entry, 'block' | 'after'>): Entry[] {
  const rest = change - netOf(entries, NATIVE);
  return rest === 0n ? [] : [{ kind: 'transfer', ...at, asset: NATIVE, change: rest }];
}

/** Undefined if the span has to be halved. `own` is what the journal has within it. */
async function explain(node: Node, address: string, span: Span, own: Entry[]): Promise<Activity | undefined> {
  const { from, to } = span;
  const isOneBlock = to.block.number - from.block.number === 1;
  if (from.coin && to.coin) {
    const change = to.coin.balance - from.coin.balance;
    const sent = own.filter(({ kind }) => kind === 'fee').length;
    if (change === netOf(own, NATIVE) && sent === to.coin.nonce - from.coin.nonce)
      return { entries: own, gaps: [] };
    if (isOneBlock) {
      const entries = await readBlock(node, address, to);
      return { entries: [...entries, ...restOf(change, entries, { block: to.block })], gaps: [] };
    }
  }
  const isOpaque = isOneBlock || (!from.coin && !to.coin) || node.network.rules.latestStateOnly;
  return isOpaque ? { entries: [], gaps: [span] } : undefined;
}

/**
 * Coin leaves no log on most chains, so this compares the balance and the nonce at two blocks. Wherever the account's
 * own transactions do not explain the difference, it halves the span, down to single blocks.
 */
export const coinReader = (node: Node, watched: Watched): Reader =>
  async function* (start, height) {
    const end = await markAt(node, watched, height);
    const isForward = height > start.block.number;
    const between = (near: Mark, far: Mark) =>
      isForward ? { from: near, to: far } : { from: far, to: near };
    const hasSent = !start.coin || start.coin.nonce !== end.coin?.nonce;
    const own = hasSent ? await watched.ownSince(node, between(start, end).from.block.timestamp * 1000) : [];
    // The nearest mark is last.
    const ahead = [end];
    for (let [near, far] = [start, end] as [Mark, Mark | undefined]; far; far = ahead.at(-1)) {
      const span = between(near, far);
      const activity = await explain(node, watched.address, span, own.filter(isWithin(span)));
      if (activity) {
        yield { ...span, ...activity };
        near = far;
        ahead.pop();
      } else ahead.push(await markAt(node, watched, Math.floor((near.block.number + far.block.number) / 2)));
    }
  };

/** Joins gaps that touch at a block with no state. */
export function joinGaps(gaps: readonly Span[]): Span[] {
  const joined: Span[] = [];
  for (const gap of gaps.toSorted((a, b) => a.from.block.number - b.from.block.number)) {
    const last = joined.at(-1);
    if (last && !last.to.coin && last.to.block.number === gap.from.block.number) last.to = gap.to;
    else joined.push({ ...gap });
  }
  return joined;
}

/**
 * The coin's entries from all that is known of it: the balances, the chain's logs if it has any, and, within gaps, the
 * account's own transactions. A gap whose two ends have a state shows the net of whatever else moved in it.
 */
export function coinEntries(
  { entries, gaps }: Activity,
  logged: readonly Entry[],
  own: readonly Entry[],
): Entry[] {
  const inGaps = gaps.flatMap((gap) => {
    const { from, to } = gap;
    const known = withLogged(logged.filter(isWithin(gap)), own.filter(isWithin(gap)));
    return [
      ...known,
      ...(from.coin && to.coin
        ? restOf(to.coin.balance - from.coin.balance, known, { block: to.block, after: from.block })
        : []),
    ];
  });
  const blocks = new Map<number, { block: Block; read: Entry[]; logs: Entry[] }>();
  const blockFor = ({ block }: Entry) => {
    const found = blocks.get(block.number) ?? { block, read: [], logs: [] };
    blocks.set(block.number, found);
    return found;
  };
  for (const entry of entries) blockFor(entry).read.push(entry);
  for (const entry of logged) if (!gaps.some((gap) => isWithin(gap)(entry))) blockFor(entry).logs.push(entry);
  const inBlocks = [...blocks.values()].flatMap(({ block, read, logs }) => {
    const known = withLogged(
      logs,
      read.filter(({ hash }) => hash),
    );
    return [...known, ...restOf(netOf(read, NATIVE), known, { block })];
  });
  return [...inGaps, ...inBlocks];
}
