import { dropPayee, emptyAddressBook, putPayee } from '../../core/payees.js';
import type { Policy } from '../../policy/policy.js';
import { Spending } from '../../policy/spending.js';
import type { JournalEntry } from '../state/apply.js';
import type { Request } from '../state/archive.js';
import { countRaised, countSettled, countSigned, countTried } from '../state/counting.js';

/** An audit's own tally of spending, and address book. A scan applies a whole batch before it yields, so its state is too far ahead. */
export class Recount {
  readonly spending = new Spending();
  readonly payees = emptyAddressBook();
  /** Each open request, as it was last counted. */
  readonly #counted = new Map<string, Request>();

  /** Call it with each line's event. */
  note(event: JournalEntry['event']): void {
    if (event.type === 'PayeesAdded') for (const payee of event.payees) putPayee(this.payees, payee);
    if (event.type === 'PayeeRemoved') dropPayee(this.payees, event.name);
  }

  signed(request: Request, policy: Policy, atMs: number): void {
    countSigned(this.spending, request, policy, atMs);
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
