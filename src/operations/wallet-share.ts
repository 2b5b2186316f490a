import { WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import type { Engine } from '../engine/engine.js';
import type { Context } from './operation.js';

/** By the client's name. Clients choose their names, so a count means nothing to another process. */
const taken = new WeakMap<Engine, Map<string | undefined, number>>();

/** Runs `create` if a server's caller has some of its share of wallets left. */
export async function withinShare<T>({ engine, actor }: Context, create: () => Promise<T>): Promise<T> {
  if (actor.kind !== 'mcp') return create();
  const counts = taken.get(engine) ?? new Map<string | undefined, number>();
  taken.set(engine, counts);
  const count = () => counts.get(actor.name) ?? 0;
  if (count() >= LIMITS.walletsPerCaller) {
    throw new WaybillError('too_many_requests', {
      message: `This caller has used its share of ${LIMITS.walletsPerCaller} new wallets.`,
      hint: 'Nothing was added. Use a wallet from list_accounts, or ask the operator to run `waybill account create`.',
    });
  }
  // Counted before it is made, so that the rest of a burst is refused without waiting.
  counts.set(actor.name, count() + 1);
  return create().catch((error: unknown) => {
    counts.set(actor.name, count() - 1);
    if (count() === 0) counts.delete(actor.name);
    throw error;
  });
}
