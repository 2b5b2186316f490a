const DAY_MS = 24 * 60 * 60 * 1000;
const BUCKET_MS = 60 * 1000;

interface Tally {
  /** Signed, and not yet final. */
  open: bigint;
  /** Sums by the time at which they stop counting. A bucket a minute bounds the memory. */
  buckets: Map<number, bigint>;
  bucketed: bigint;
  earliest: number;
}

export interface Spend {
  chain: string;
  address: string;
  asset: string;
  amount: bigint;
}

const keyOf = ({ chain, address, asset }: Omit<Spend, 'amount'>) => `${chain} ${address} ${asset}`;

/** The rolling day: an amount counts from its signing until 24 hours after the block that includes it. */
export class Spending {
  readonly #tallies = new Map<string, Tally>();

  #tally(spend: Spend): Tally {
    const tally = this.#tallies.get(keyOf(spend)) ?? {
      open: 0n,
      buckets: new Map(),
      bucketed: 0n,
      earliest: Infinity,
    };
    this.#tallies.set(keyOf(spend), tally);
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
    tally.buckets.set(until, (tally.buckets.get(until) ?? 0n) + spend.amount);
    tally.bucketed += spend.amount;
    tally.earliest = Math.min(tally.earliest, until);
  }

  /** Forgets what had lapsed by a time that both the clock and the chain have shown. */
  prune(spend: Spend, atMs: number): void {
    const tally = this.#tally(spend);
    if (atMs < tally.earliest) return;
    for (const [until, amount] of tally.buckets) {
      if (until > atMs) continue;
      tally.bucketed -= amount;
      tally.buckets.delete(until);
    }
    tally.earliest = Math.min(...tally.buckets.keys());
  }

  spent(of: Omit<Spend, 'amount'>, atMs: number): bigint {
    const tally = this.#tallies.get(keyOf(of));
    if (!tally) return 0n;
    let sum = tally.open + tally.bucketed;
    if (atMs < tally.earliest) return sum;
    for (const [until, amount] of tally.buckets) if (until <= atMs) sum -= amount;
    return sum;
  }
}

/** The earlier of the clock and the chain, so that neither can end a day early by itself. */
export function limitTime(nowMs: number, block: { timestamp: number }): number {
  return Math.min(nowMs, block.timestamp * 1000);
}
