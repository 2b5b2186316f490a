import { Spending } from '../../policy/spending.js';
import type { Request } from '../replay/archive.js';
import { countRaised, countSettled, countSigned } from '../replay/counting.js';

/** An audit's own tally of spending. A scan's state has moved on by the time that a line is given out. */
export class Recount {
  readonly spending = new Spending();
  /** The fee ceiling at which each open request counts. */
  readonly #ceilings = new Map<string, string>();

  signed(request: Request, atMs: number): void {
    countSigned(this.spending, request, atMs);
    this.#ceilings.set(request.id, request.ceiling);
  }

  /** Takes a request as any line has left it. */
  follow(request: Request, guarded: boolean): void {
    const ceiling = this.#ceilings.get(request.id);
    if (ceiling === undefined) return;
    if (ceiling !== request.ceiling) countRaised(this.spending, request, ceiling);
    this.#ceilings.set(request.id, request.ceiling);
    if (!request.settled) return;
    countSettled(this.spending, request, guarded);
    this.#ceilings.delete(request.id);
  }
}
