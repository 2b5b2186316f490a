import { max } from '../core/amounts.js';

const MINUTE_MS = 60 * 1000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
const SWEEP_EVERY = 1024;

/** The rolling periods of limits, in days, by the bound that uses each. */
export const PERIODS = { perDay: 1, perWeek: 7, perMonth: 30 } as const;

/** In place of an address, for what all of a chain's accounts have spent together. */
export const ALL_ACCOUNTS = 'all accounts';
/** In place of an address, for what all of a chain's accounts have paid to one recipient. */
export const paidTo = (recipient: string): string => `to ${recipient.toLowerCase()}`;

/** Sums by the time of payment, rounded up, oldest first. The rounding bounds the memory. */
interface Buckets {
  sums: { at: number; amount: bigint }[];
  total: bigint;
}

interface Tally {
  /** Signed, and not yet final. */
  open: bigint;
  /** For a day. */
  minutes: Buckets;
  /** For the longer periods. */
  hours: Buckets;
}

export interface Spend {
  chain: string;
  address: string;
  asset: string;
  amount: bigint;
}

/** What an address has spent of an asset, apart from the request being judged. By default in a day, on that request's chain. */
export type Spent = (address: string, asset: string, within?: { days?: number; chain?: string }) => bigint;

const keyOf = ({ chain, address, asset }: Omit<Spend, 'amount'>) => `${chain} ${address} ${asset}`;

function add(buckets: Buckets, amount: bigint, atMs: number, stepMs: number): void {
  const at = Math.ceil(atMs / stepMs) * stepMs;
  const place = buckets.sums.findLastIndex((bucket) => bucket.at <= at);
  const bucket = buckets.sums[place];
  if (bucket?.at === at) bucket.amount += amount;
  else buckets.sums.splice(place + 1, 0, { at, amount });
  buckets.total += amount;
}

function forgetUpTo(buckets: Buckets, atMs: number): void {
  for (let first = buckets.sums[0]; first && first.at <= atMs; first = buckets.sums[0]) {
    buckets.total -= first.amount;
    buckets.sums.shift();
  }
}

function totalAfter({ sums, total }: Buckets, atMs: number): bigint {
  let sum = total;
  for (const { at, amount } of sums) {
    if (at > atMs) break;
    sum -= amount;
  }
  return sum;
}

function forgetLapsed({ minutes, hours }: Tally, atMs: number): void {
  forgetUpTo(minutes, atMs - DAY_MS);
  forgetUpTo(hours, atMs - PERIODS.perMonth * DAY_MS);
}

/** Rolling periods: an amount counts from its signing until the period has passed since the block that includes it. */
export class Spending {
  constructor(readonly tallies = new Map<string, Tally>()) {}

  #tally(spend: Spend): Tally {
    const key = keyOf(spend);
    let tally = this.tallies.get(key);
    if (!tally) {
      tally = { open: 0n, minutes: { sums: [], total: 0n }, hours: { sums: [], total: 0n } };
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
    tally.open -= spend.amount;
    add(tally.minutes, spend.amount, includedAtMs, MINUTE_MS);
    add(tally.hours, spend.amount, includedAtMs, HOUR_MS);
  }

  /** For an amount that was never counted as open. */
  count(spend: Spend, atMs: number): void {
    this.signed(spend);
    this.paid(spend, atMs);
  }

  /** Forgets what had lapsed by a time that both the clock and the chain have shown. */
  prune(spend: Spend, atMs: number): void {
    const unused = this.tallies.get(keyOf({ ...spend, asset: unusedKey(spend.asset) }));
    if (unused) forgetLapsed(unused, atMs);
    const known = this.tallies.get(keyOf(spend));
    if (known) forgetLapsed(known, atMs);
    else if ((this.tallies.size + 1) % SWEEP_EVERY === 0) this.#sweep(spend.chain, atMs);
  }

  spent(of: Omit<Spend, 'amount'>, atMs: number, days = 1): bigint {
    const tally = this.tallies.get(keyOf(of));
    if (!tally) return 0n;
    return tally.open + totalAfter(days === 1 ? tally.minutes : tally.hours, atMs - days * DAY_MS);
  }

  /** Spending at one time, as policy asks for it while it judges a request on `chain`. */
  on(chain: string, atMs: number): Spent {
    return (address, asset, within) =>
      this.spent({ chain: within?.chain ?? chain, address, asset }, atMs, within?.days);
  }

  /** Each new recipient can add a tally, so those that are empty are dropped from time to time. */
  #sweep(chain: string, atMs: number): void {
    for (const [key, tally] of this.tallies) {
      if (!key.startsWith(`${chain} `)) continue;
      forgetLapsed(tally, atMs);
      if (tally.open === 0n && tally.hours.sums.length === 0) this.tallies.delete(key);
    }
  }
}

/** The earlier of the clock and the chain, so that neither can end a period early by itself. */
export function limitTime(nowMs: number, block: { timestamp: number }): number {
  return Math.min(nowMs, block.timestamp * 1000);
}

/** In place of an asset, for signed messages that a node has shown to be dead. */
export const unusedKey = (asset: string): string => `unused ${asset}`;

/** What counts against a limit. Dead messages free it only up to its own size, or a lying node could refill it without end. */
export function countedAgainst(
  limit: string | undefined,
  asset: string,
  spent: (key: string) => bigint,
): bigint {
  return spent(asset) + (limit === undefined ? 0n : max(spent(unusedKey(asset)) - BigInt(limit), 0n));
}
