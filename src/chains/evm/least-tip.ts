import { parseGwei } from 'viem/utils';
import { max, min } from '../../core/amounts.js';
import type { Clock } from '../../core/clock.js';

const REMEMBERED_MS = 60 * 60_000;
const FIGURE = /\b(\d{1,30}(?:\.\d{1,9})?) ?(gwei)?\b/gi;

// A larger figure is the whole fee, or no fee at all.
const MOST_TIMES_OFFER = 1000n;

/**
 * The lowest tip that a chain's nodes take. A figure in a refusal may be misread, so it guides only replacements, which
 * have an approved ceiling. New requests offer no more of it than a node has then accepted.
 */
export class LeastTip {
  #demand = { refused: 0n, amount: 0n, isMet: false, until: 0 };

  constructor(
    private readonly known: bigint,
    private readonly clock: Clock,
  ) {}

  get forReplacement(): bigint {
    return this.clock.elapsed() < this.#demand.until ? max(this.known, this.#demand.amount) : this.known;
  }

  get forNewRequest(): bigint {
    return this.#demand.isMet ? this.forReplacement : this.known;
  }

  refused({ tip, cap }: { tip: bigint; cap: bigint }, text: string): void {
    if (!/tip|priority|min/i.test(text) || /base ?fee/i.test(text)) return;
    const [least, ...others] = [...text.matchAll(FIGURE)]
      .map(([, figure = '', gwei]) => (gwei ? parseGwei(figure) : BigInt(figure.replace(/\..*/, ''))))
      .filter((figure) => figure > tip && figure !== cap && figure <= cap * MOST_TIMES_OFFER);
    if (least === undefined) return;
    const until = this.clock.elapsed() + REMEMBERED_MS;
    this.#demand = { refused: tip, amount: min(least, ...others), isMet: false, until };
  }

  accepted({ tip }: { tip: bigint }): void {
    const { refused, amount, isMet } = this.#demand;
    if (!isMet && tip > refused) this.#demand = { ...this.#demand, amount: min(amount, tip), isMet: true };
  }
}
