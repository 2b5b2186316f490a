import { coinEntries, coinReader, joinGaps, markAt } from '../../chains/evm/activity/coin.js';
import { heightBefore } from '../../chains/evm/activity/read.js';
import {
  type Activity,
  type Entry,
  isWithin,
  type Mark,
  type Reader,
} from '../../chains/evm/activity/span.js';
import { headerAt, logReader } from '../../chains/evm/activity/transfers.js';
import { NATIVE } from '../../chains/evm/native.js';
import type { Node } from '../../chains/evm/node.js';
import type { ChainView } from '../../core/chain-view.js';
import type { Block } from '../../core/intent.js';
import type { Engine } from '../../engine/index.js';
import type { Scanned, ScanStore } from './scan-store.js';
import { extended, highOf, lowOf, rewound } from './track.js';
import type { Finality, Watch } from './watched.js';

/** A provider can serve a block before it has that block's logs, so those of the newest blocks are read again each time. */
export const UNSURE_BLOCKS = 16;
// Often enough that the last mark is within the 128 blocks whose state every node keeps.
const SAVED_EVERY_BLOCKS = 64;
const STEP_MS = 3000;

export interface Scan extends Activity {
  /** All that moved after `from` and up to `to`, since the time that was asked for, is here. */
  from: Block;
  to: Block;
  /** `to` is the node's latest block. */
  isCurrent: boolean;
  /** And `from` is before the time that was asked for. */
  isComplete: boolean;

  finalityOf(block: Block): Finality;
}

export interface ScanOptions {
  sinceMs: number;
  /** Asked after each step. What has been read by then is kept, and the next scan goes on from there. */
  isEnough?(scan: Scan): boolean;
}

/** The coin and the logs are scanned apart: naming a token begins the logs again, and the coin's past may be gone from the node. */
interface Track {
  key: string;
  read: Reader;
  firstMark(height: number): Promise<Mark>;
  /** Whether the newest blocks can be kept. What balances show is certain, and must keep its place once it has been shown. */
  isSure: boolean;
}

interface Step {
  engine: Engine;
  store: ScanStore;
  node: Node;
  isDevelopment: boolean;
  /** The height to go back to, if this mark is not yet before it. */
  startFor(low: Mark): Promise<number | undefined>;
}

/** Takes a track a step further: first up to the latest block, and then back. */
async function advance(
  { engine, store, node, isDevelopment, startFor }: Step,
  { key, read, firstMark, isSure }: Track,
): Promise<Scanned> {
  const head = node.head.number;
  const until = engine.clock.elapsed() + STEP_MS;
  const extend = (scanned: Scanned, height: number) =>
    extended(node, scanned, read, height, () => engine.clock.elapsed() > until);
  const older = node.network.rules.latestStateOnly && isSure ? head : Math.max(head - UNSURE_BLOCKS, 0);
  const stored = store.load(engine, key);
  let scanned = (await rewound(node, stored, isDevelopment)) ?? {
    marks: [await firstMark(older)],
    entries: [],
    gaps: [],
  };
  const behind = () => older - highOf(scanned).block.number;
  if (behind() >= SAVED_EVERY_BLOCKS) scanned = await extend(scanned, older);
  const isCaughtUp = behind() < SAVED_EVERY_BLOCKS;
  const start = isCaughtUp ? await startFor(lowOf(scanned)) : undefined;
  if (start !== undefined) scanned = await extend(scanned, start);
  if (scanned !== stored) store.save(engine, key, scanned);
  if (!isCaughtUp) return scanned;
  const latest = await extended(node, scanned, read, head, () => false);
  if (isSure && (latest.entries.length > scanned.entries.length || latest.gaps.length > scanned.gaps.length))
    store.save(engine, key, latest);
  return latest;
}

/** Reads an account's history on a chain, from `sinceMs` to the latest block. */
export async function scanAccount(
  engine: Engine,
  store: ScanStore,
  watch: Watch,
  { sinceMs, isEnough }: ScanOptions,
): Promise<Scan> {
  const { address, isDevelopment } = watch;
  let start: number | undefined;
  const isFarEnough = ({ block }: Mark) => block.number <= (start ?? 0) || block.timestamp * 1000 < sinceMs;

  async function step(node: Node, view: ChainView): Promise<Scan> {
    const { head, network, genesis } = node;
    async function startFor(low: Mark) {
      if (!isFarEnough(low)) start ??= await heightBefore(node, sinceMs);
      return isFarEnough(low) ? undefined : start;
    }
    const stepping = { engine, store, node, isDevelopment, startFor };
    const account = `${network.id} ${genesis} ${address}`;
    const coin = await advance(stepping, {
      key: `coin ${account}`,
      read: coinReader(node, watch),
      firstMark: (height) => markAt(node, watch, height),
      isSure: true,
    });
    const logs = await advance(stepping, {
      key: `logs ${account} ${network.tokens.map((token) => token.address).sort()}`,
      read: logReader(node, address),
      firstMark: async (height) => ({ block: await headerAt(node, height) }),
      isSure: false,
    });
    const byHeight = (a: { block: Block }, b: { block: Block }) => a.block.number - b.block.number;
    const [from, to] = [
      [lowOf(coin), lowOf(logs)].sort(byHeight)[1],
      [highOf(coin), highOf(logs)].sort(byHeight)[0],
    ] as [Mark, Mark];
    const gaps = joinGaps(coin.gaps).filter((gap) => gap.to.block.timestamp * 1000 >= sinceMs);
    const own = gaps[0] ? await watch.ownSince(node, gaps[0].from.block.timestamp * 1000) : [];
    const isCoin = ({ asset }: Entry) => asset === NATIVE;
    const entries = [
      ...logs.entries.filter((entry) => !isCoin(entry)),
      ...coinEntries({ ...coin, gaps }, logs.entries.filter(isCoin), own),
    ];
    const isCurrent = to.block.number === head.number;
    return {
      entries: entries
        .filter(isWithin({ from, to }))
        .filter(({ block }) => block.timestamp * 1000 >= sinceMs)
        .sort(byHeight),
      gaps,
      from: from.block,
      to: to.block,
      isCurrent,
      isComplete: isCurrent && isFarEnough(from),
      finalityOf: await watch.finalityIn(view),
    };
  }

  for (;;) {
    const scan = await watch.observe(step);
    if (scan.isComplete || isEnough?.(scan)) return scan;
  }
}
