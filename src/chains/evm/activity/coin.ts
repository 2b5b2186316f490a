import { NodeFault, orUndefined } from '../../rpc/faults.js';
import { erc20, wordOf } from '../erc20.js';
import { findReceipt } from '../logs.js';
import { NATIVE } from '../native.js';
import { type Node, readCountAt, readFullBlock, readHeader } from '../node.js';
import { blockOf, Data, Quantity, quantity } from '../schemas.js';
import { surchargePaid } from '../surcharge.js';
import { type Activity, type Entry, isWithin, joinActivity, type Mark, netOf, type Span } from './span.js';
import { entriesOfValue, withLogged } from './transfers.js';

export interface Watched {
  address: string;
  /** For a key that was made here: it held nothing before then, in milliseconds. */
  emptyBefore?: number;
  /** The fees and coin of its own final transactions since a time, as the journal has them. They only save reading blocks. */
  ownSince(timeMs: number): Promise<Entry[]>;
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
  const [header, balance, nonce] = await Promise.all([
    height === node.head.number ? node.head : readHeader(node.endpoint, height),
    balanceAt(node, address, NATIVE, height),
    readCountAt(node, address, height),
  ]);
  if (!header) throw new NodeFault(`it does not show block ${height}`);
  const block = blockOf(header);
  if (balance !== undefined && nonce !== undefined) return { block, coin: { balance, nonce } };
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

/**
 * Coin leaves no log on most chains, so this compares the balance and the nonce at two blocks. Wherever the known
 * entries do not explain the difference, it halves the span, down to single blocks.
 */
export async function coinIn(
  node: Node,
  watched: Watched,
  span: Span,
  logged: readonly Entry[],
  known?: readonly Entry[],
): Promise<Activity> {
  const { from, to } = span;
  const hasSent = !from.coin || !to.coin || from.coin.nonce !== to.coin.nonce;
  const own = hasSent
    ? (known ?? (await watched.ownSince(from.block.timestamp * 1000))).filter(isWithin(span))
    : [];
  const expected = withLogged(logged, own);
  const length = to.block.number - from.block.number;
  if (from.coin && to.coin) {
    const change = to.coin.balance - from.coin.balance;
    const sent = own.filter(({ kind }) => kind === 'fee').length;
    if (change === netOf(expected, NATIVE) && sent === to.coin.nonce - from.coin.nonce)
      return { entries: expected, gaps: [] };
    if (length === 1) {
      const entries = withLogged(logged, await readBlock(node, watched.address, to));
      const rest = change - netOf(entries, NATIVE);
      if (rest !== 0n) entries.push({ kind: 'transfer', block: to.block, asset: NATIVE, change: rest });
      return { entries, gaps: [] };
    }
  }
  if (length <= 1 || (!from.coin && !to.coin)) return { entries: expected, gaps: [span] };
  const middle = await markAt(node, watched, from.block.number + Math.floor(length / 2));
  const halves = [
    { from, to: middle },
    { from: middle, to },
  ];
  return joinActivity(
    ...(await Promise.all(
      halves.map((half) => coinIn(node, watched, half, logged.filter(isWithin(half)), own)),
    )),
  );
}

/** Joins gaps that touch. One whose two ends have a state then shows how much coin came or went within it. */
export function closeGaps({ entries, gaps }: Activity): Activity {
  const joined: Span[] = [];
  for (const gap of gaps.toSorted((a, b) => a.from.block.number - b.from.block.number)) {
    const last = joined.at(-1);
    if (last && !last.to.coin && last.to.block.number === gap.from.block.number) last.to = gap.to;
    else joined.push({ ...gap });
  }
  const found = joined.flatMap((gap): Entry[] => {
    const { from, to } = gap;
    const change =
      from.coin &&
      to.coin &&
      to.coin.balance - from.coin.balance - netOf(entries.filter(isWithin(gap)), NATIVE);
    return change ? [{ kind: 'transfer', block: to.block, after: from.block, asset: NATIVE, change }] : [];
  });
  return { entries: [...entries, ...found].sort((a, b) => a.block.number - b.block.number), gaps: joined };
}
