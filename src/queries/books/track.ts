import { type Activity, joinActivity, type Mark, type Reader } from '../../chains/evm/activity/span.js';
import { blockAt } from '../../chains/evm/authorizations.js';
import { type Node, readHeader } from '../../chains/evm/node.js';
import { NodeFault } from '../../chains/rpc/faults.js';
import { RECENT_BLOCKS } from '../../core/chain-view.js';
import type { Scanned } from './scan-store.js';

const MARKS_KEPT = 16;

export const lowOf = ({ marks }: Scanned) => marks[0] as Mark;
export const highOf = ({ marks }: Scanned) => marks.at(-1) as Mark;

/** Drops what a reorg has undone. `mayShrink` is for a development chain, whose node is never merely behind. */
export async function rewound(
  node: Node,
  scanned: Scanned | undefined,
  mayShrink: boolean,
): Promise<Scanned | undefined> {
  for (const [index, { block }] of [...(scanned?.marks.entries() ?? [])].reverse()) {
    const header =
      block.number === node.head.number ? node.head : await readHeader(node.endpoint, block.number);
    if (!header && !mayShrink && node.head.number < block.number - RECENT_BLOCKS)
      throw new NodeFault('it is far behind a block that was read before');
    if (!scanned || header?.hash !== block.hash) continue;
    if (index === scanned.marks.length - 1) return scanned;
    return {
      marks: scanned.marks.slice(0, index + 1),
      entries: scanned.entries.filter((entry) => entry.block.number <= block.number),
      gaps: scanned.gaps.filter(({ to }) => to.block.number <= block.number),
    };
  }
  return undefined;
}

/** Extends a scan towards a height, until `isLate`. What it has read before a fault is kept, and the next step meets that fault again. */
export async function extended(
  node: Node,
  scanned: Scanned,
  read: Reader,
  height: number,
  isLate: () => boolean,
): Promise<Scanned> {
  const [low, high] = [lowOf(scanned), highOf(scanned)];
  if (height >= low.block.number && height <= high.block.number) return scanned;
  const isForward = height > high.block.number;
  const parts: Activity[] = [];
  let reached = isForward ? high : low;
  try {
    for await (const { from, to, ...activity } of read(reached, height)) {
      parts.push(activity);
      reached = isForward ? to : from;
      if (isLate()) break;
    }
  } catch (fault) {
    if (parts.length === 0 || !(fault instanceof NodeFault)) throw fault;
  }
  // All was read by height, so it is of one chain only if the node still has the blocks that it had at the start.
  const kept = await Promise.all(
    [high.block, node.head].map(({ number, hash }) => blockAt(node, number, hash)),
  );
  if (kept.includes(undefined)) throw new NodeFault('its chain changed while it was read');
  const recent = scanned.marks.slice(isForward ? 1 : 0).slice(-MARKS_KEPT);
  return {
    ...joinActivity(scanned, ...parts),
    marks: isForward ? [low, ...recent, reached] : [reached, ...recent],
  };
}
