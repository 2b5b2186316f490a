import { parseGwei } from 'viem/utils';
import { max } from '../../core/amounts.js';
import type { Clock } from '../../core/clock.js';

const REMEMBERED_MS = 60 * 60_000;
const FIGURE = /\b(\d{1,30}(?:\.\d{1,9})?) ?(gwei)?\b/gi;

/** The lowest tip that a chain's nodes take: what is known of the chain, or more if a node has lately demanded it. */
export class LeastTip {
  #demand = { amount: 0n, until: 0 };

  constructor(
    private readonly known: bigint,
    private readonly clock: Clock,
  ) {}

  get amount(): bigint {
    return this.clock.elapsed() < this.#demand.until ? max(this.known, this.#demand.amount) : this.known;
  }

  /** Takes a refusal of a fee. One that names a minimum gives both figures, and the minimum is the higher. */
  hear(text: string): void {
    if (!/tip|priority|min/i.test(text) || /base ?fee/i.test(text)) return;
    const figures = [...text.matchAll(FIGURE)].map(([, figure = '', gwei]) =>
      gwei ? parseGwei(figure) : BigInt(figure.replace(/\..*/, '')),
    );
    if (figures.length > 0)
      this.#demand = { amount: max(0n, ...figures), until: this.clock.elapsed() + REMEMBERED_MS };
  }
}
