import { Spending } from '../../policy/spending.js';
import type { Request } from '../state/archive.js';
import { countRaised, countSettled, countSigned, countTried } from '../state/counting.js';

/** An audit's own tally of spending. A scan applies a whole batch before it yields, so its state is too far ahead. */
export class Recount {
  readonly spending = new Spending();
  /** Each open request, as it was last counted. */
  readonly #counted = new Map<string, Request>();

  signed(request: Request, atMs: number): void {
    countSigned(this.spending, request, atMs);
    this.#counted.set(request.id, request);
  }

  /** Call it with the request after each of its lines. */
  follow(request: Request, hasOperator: boolean): void {
    const before = this.#counted.get(request.id);
    if (!before) return;
    if (before.ceiling !== request.ceiling) countRaised(this.spending, request, before.ceiling);
    if (!before.trial) countTried(this.spending, request);
    this.#counted.set(request.id, request);
    if (!request.settled) return;
    countSettled(this.spending, request, hasOperator);
    this.#counted.delete(request.id);
  }
}
