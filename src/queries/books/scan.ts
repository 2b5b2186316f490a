import { closeGaps, markAt } from '../../chains/evm/activity/coin.js';
import { heightBefore, readFrom } from '../../chains/evm/activity/read.js';
import { type Activity, joinActivity, type Mark } from '../../chains/evm/activity/span.js';
import { type Node, readHeader } from '../../chains/evm/node.js';
import { NodeFault } from '../../chains/rpc/faults.js';
import type { Block } from '../../core/intent.js';
import type { Engine } from '../../engine/index.js';
import type { Scanned, ScanStore } from './scan-store.js';
import type { Finality, Watch } from './watched.js';

// The newest blocks are never stored: a provider can serve a block before it has that block's logs.
const UNSTORED_BLOCKS = 16;
// With those, still within the 128 blocks whose state every node keeps.
const STORED_AT_LEAST = 64;
const MARKS_KEPT = 16;
const STEP_MS = 3000;

export interface Scan extends Activity {
  /** All that moved after `from` and up to `to` is here. */
  from: Block;
  to: Block;
  /** `to` is the node's latest block. */
  isCurrent: boolean;
  /** And `from` is before the time that was asked for. */
  isComplete: boolean;
  genesis: string | undefined;
  finalityOf(block: Block): Finality;
}

export interface ScanOptions {
  sinceMs: number;
  /** Asked after each step. What has been read by then is kept, and the next scan goes on from there. */
  isEnough?(scan: Scan): boolean;
}

/** Drops what a reorg has undone. */
async function rewound(
  node: Node,
  { isDevelopment }: Watch,
  scanned: Scanned | undefined,
): Promise<Scanned | undefined> {
  for (const [index, { block }] of [...(scanned?.marks.entries() ?? [])].reverse()) {
    const header = await readHeader(node.endpoint, block.number);
    if (!header && !isDevelopment) throw new NodeFault('it has not reached a block that was read before');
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

/** Reads an account's history on a chain: first up to the latest block, and then back to `sinceMs`. */
export async function scanAccount(
  engine: Engine,
  store: ScanStore,
  watch: Watch,
  { sinceMs, isEnough }: ScanOptions,
): Promise<Scan> {
  const { clock } = engine;
  let start: number | undefined;

  const step = () =>
    watch.observe(async (node, view): Promise<Scan> => {
      const { head, network, genesis } = node;
      const until = clock.elapsed() + STEP_MS;
      const read = (mark: Mark, height: number, isLate = () => clock.elapsed() > until) =>
        readFrom(node, watch, mark, height, isLate);
      // Naming another token changes what counts, so it begins another scan.
      const key = [
        network.id,
        genesis,
        watch.address,
        ...network.tokens.map(({ address }) => address).sort(),
      ].join(' ');
      const { latestStateOnly } = network.rules;
      const storable = latestStateOnly ? head.number : Math.max(head.number - UNSTORED_BLOCKS, 0);
      const stored = store.load(engine, key);
      let scanned = (await rewound(node, watch, stored)) ?? {
        marks: [await markAt(node, watch, storable)],
        entries: [],
        gaps: [],
      };
      const ends = () => [scanned.marks[0], scanned.marks.at(-1)] as [Mark, Mark];

      if (storable - ends()[1].block.number >= (latestStateOnly ? 1 : STORED_AT_LEAST)) {
        const later = await read(ends()[1], storable);
        scanned = {
          ...joinActivity(scanned, later),
          marks: [ends()[0], ...scanned.marks.slice(1).slice(-MARKS_KEPT), later.to],
        };
      }
      const isCaughtUp = storable - ends()[1].block.number < STORED_AT_LEAST;
      const isBackFarEnough = () =>
        ends()[0].block.number <= (start ?? 0) || ends()[0].block.timestamp * 1000 < sinceMs;
      if (isCaughtUp && !isBackFarEnough()) {
        start ??= await heightBefore(node, sinceMs);
        const earlier = await read(ends()[0], Math.min(start, ends()[0].block.number));
        scanned = {
          ...joinActivity(earlier, scanned),
          marks: [earlier.from, ...scanned.marks.slice(-MARKS_KEPT)],
        };
      }
      if (scanned !== stored) store.save(engine, key, scanned);

      const [low, high] = ends();
      const [latest, finalityOf] = await Promise.all([
        read(high, isCaughtUp ? head.number : high.block.number, () => false),
        watch.finalityIn(view),
      ]);
      const isCurrent = latest.to.block.number === head.number;
      return {
        ...closeGaps(joinActivity(scanned, latest)),
        from: low.block,
        to: latest.to.block,
        isCurrent,
        isComplete: isCurrent && isBackFarEnough(),
        genesis,
        finalityOf,
      };
    });

  for (;;) {
    const scan = await step();
    if (scan.isComplete || isEnough?.(scan)) return scan;
  }
}
