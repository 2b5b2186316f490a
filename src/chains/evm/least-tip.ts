import { parseGwei } from 'viem/utils';
import { max, min } from '../../core/amounts.js';
import type { Clock } from '../../core/clock.js';

const REMEMBERED_MS = 60 * 60_000;
const FIGURE = /\b(\d{1,30}(?:\.\d{1,9})?) ?(gwei)?\b/gi;

export interface Offer {
  tip: bigint;
  cap: bigint;
  gas: bigint;
}

/** Guesses the minimum price from the numbers in a refusal. Each may be a price or a whole fee. */
function demandIn(text: string, { tip, cap, gas }: Offer): bigint | undefined {
  const figures = [...text.matchAll(FIGURE)].map(([, figure = '', gwei]) =>
    gwei ? parseGwei(figure) : BigInt(figure.replace(/\..*/, '')),
  );
  const [first, ...others] = [...figures, ...figures.map((fee) => (fee + gas - 1n) / gas)].filter(
    (price) => price > tip && price !== cap && price !== cap * gas,
  );
  return first && min(first, ...others);
}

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

  refused(offer: Offer, text: string): void {
    if (/base ?fee/i.test(text)) return;
    // Small steps would use up a request's attempts long before they reached an unnamed minimum.
    const amount = (/tip|priority|min/i.test(text) && demandIn(text, offer)) || 2n * offer.tip;
    this.#demand = { refused: offer.tip, amount, isMet: false, until: this.clock.elapsed() + REMEMBERED_MS };
  }

  accepted({ tip }: Offer): void {
    const { refused, amount, isMet } = this.#demand;
    if (!isMet && tip > refused) this.#demand = { ...this.#demand, amount: min(amount, tip), isMet: true };
  }
}
