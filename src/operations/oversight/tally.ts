import { transfersOf } from '../../core/intent.js';
import type { Request } from '../../engine/archive.js';
import type { State } from '../../engine/state.js';

export interface Payee {
  address: string;
  payments: number;
  /** An agent with a budget can make an address look familiar by paying it dust. It cannot raise this. */
  approved: number;
  lastAt: string;
}

/** What a glance takes in of an address, and so what a forger matches. */
const endsOf = (address: string) => `${address.slice(0, 6)}${address.slice(-4)}`.toLowerCase();

/** Sums over settled requests. Each look reads only what has begun or settled since the one before. */
export class Tally {
  readonly endings = new Map<string, number>();
  /** By chain and the address's ends, then by the whole address. */
  readonly #payees = new Map<string, Map<string, Payee>>();
  readonly #open = new Set<string>();
  #seenUpTo = 0;

  update(state: State): this {
    for (const id of state.archive.newestFirst(Infinity)) {
      if ((state.request(id)?.seq ?? 0) <= this.#seenUpTo) break;
      this.#open.add(id);
    }
    this.#seenUpTo = state.head.seq;
    for (const id of this.#open) {
      const request = state.request(id);
      if (!request?.settled) continue;
      this.#open.delete(id);
      if (!request.intent.step) this.#count(request);
    }
    return this;
  }

  /** What was paid to an address before and, if nothing, a paid address that looks like it. */
  acquaintance(chain: string, address: string): { paid?: Payee; resembles?: string } {
    const alike = this.#payees.get(`${chain} ${endsOf(address)}`);
    const paid = alike?.get(address.toLowerCase());
    const other = [...(alike?.values() ?? [])].find((each) => each !== paid);
    return { paid: paid && { ...paid }, resembles: paid?.approved ? undefined : other?.address };
  }

  #count({ state, intent, approval, updatedAt }: Request): void {
    this.endings.set(state, (this.endings.get(state) ?? 0) + 1);
    if (state !== 'confirmed') return;
    const paid = transfersOf(intent).filter(({ amountBaseUnits }) => amountBaseUnits !== '0');
    for (const address of new Set(paid.map(({ to }) => to))) {
      const key = `${intent.chain} ${endsOf(address)}`;
      const alike = this.#payees.get(key) ?? new Map<string, Payee>();
      const payee = alike.get(address.toLowerCase()) ?? { address, payments: 0, approved: 0, lastAt: '' };
      payee.payments++;
      if (approval?.by === 'operator') payee.approved++;
      if (updatedAt > payee.lastAt) payee.lastAt = updatedAt;
      this.#payees.set(key, alike.set(address.toLowerCase(), payee));
    }
  }
}
