import { max } from '../core/amounts.js';

const DAY_MS = 24 * 60 * 60 * 1000;
const BUCKET_MS = 60 * 1000;

interface Tally {
  /** Signed, and not yet final. */
  open: bigint;
  /** Sums by the time at which they stop counting, soonest first. A bucket a minute bounds the memory. */
  buckets: { until: number; amount: bigint }[];
  bucketed: bigint;
}

export interface Spend {
  chain: string;
  address: string;
  asset: string;
  amount: bigint;
}

/** What an address has spent of an asset in the rolling day, apart from the request being judged. */
export type Spent = (address: string, asset: string) => bigint;

const keyOf = ({ chain, address, asset }: Omit<Spend, 'amount'>) => `${chain} ${address} ${asset}`;

/** The rolling day: an amount counts from its signing until 24 hours after the block that includes it. */
export class Spending {
  constructor(readonly tallies = new Map<string, Tally>()) {}

  #tally(spend: Spend): Tally {
    const key = keyOf(spend);
    let tally = this.tallies.get(key);
    if (!tally) {
      tally = { open: 0n, buckets: [], bucketed: 0n };
      this.tallies.set(key, tally);
    }
    return tally;
  }

  signed(spend: Spend): void {
    this.#tally(spend).open += spend.amount;
  }

  /** The request ended without paying. */
  released(spend: Spend): void {
    this.#tally(spend).open -= spend.amount;
  }

  paid(spend: Spend, includedAtMs: number): void {
    const tally = this.#tally(spend);
    const until = Math.ceil((includedAtMs + DAY_MS) / BUCKET_MS) * BUCKET_MS;
    tally.open -= spend.amount;
    tally.bucketed += spend.amount;
    const place = tally.buckets.findLastIndex((bucket) => bucket.until <= until);
    const bucket = tally.buckets[place];
    if (bucket?.until === until) bucket.amount += spend.amount;
    else tally.buckets.splice(place + 1, 0, { until, amount: spend.amount });
  }

  /** Forgets what had lapsed by a time that both the clock and the chain have shown. */
  prune(spend: Spend, atMs: number): void {
    const unused = { ...spend, asset: unusedKey(spend.asset) };
    if (this.tallies.has(keyOf(unused))) this.prune(unused, atMs);
    const tally = this.#tally(spend);
    for (let first = tally.buckets[0]; first && first.until <= atMs; first = tally.buckets[0]) {
      tally.bucketed -= first.amount;
      tally.buckets.shift();
    }
  }

  spent(of: Omit<Spend, 'amount'>, atMs: number): bigint {
    const tally = this.tallies.get(keyOf(of));
    if (!tally) return 0n;
    let sum = tally.open + tally.bucketed;
    for (const { until, amount } of tally.buckets) {
      if (until > atMs) break;
      sum -= amount;
    }
    return sum;
  }

  /** One chain's spending at one time, as policy asks for it. */
  on(chain: string, atMs: number): Spent {
    return (address, asset) => this.spent({ chain, address, asset }, atMs);
  }
}

/** The earlier of the clock and the chain, so that neither can end a day early by itself. */
export function limitTime(nowMs: number, block: { timestamp: number }): number {
  return Math.min(nowMs, block.timestamp * 1000);
}

/** In place of an asset, for signed messages that a node has shown to be dead. */
export const unusedKey = (asset: string): string => `unused ${asset}`;

/** What counts against a daily limit. Dead messages free it only up to its own size, or a lying node could refill it without end. */
export function countedAgainst(
  limit: string | undefined,
  asset: string,
  spent: (key: string) => bigint,
): bigint {
  return spent(asset) + (limit === undefined ? 0n : max(spent(unusedKey(asset)) - BigInt(limit), 0n));
}
