import { WaybillError } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import type { Engine } from '../../../engine/index.js';
import type { Context } from '../../../tools/tool.js';

/** By process, since a client can change its name at will, and no connect token may make wallets. */
const taken = new WeakMap<Engine, number>();

/** Runs `create` if a server's caller has some of its share of wallets left. */
export async function withinShare<T>({ engine, actor }: Context, create: () => Promise<T>): Promise<T> {
  if (actor.kind !== 'mcp') return create();
  const count = () => taken.get(engine) ?? 0;
  if (count() >= LIMITS.walletsPerCaller) {
    throw new WaybillError('too_many_requests', {
      message: `This caller has used its share of ${LIMITS.walletsPerCaller} new wallets.`,
      hint: 'Nothing was added. Use a wallet from list_accounts, or ask the operator to run `waybill account create`.',
    });
  }
  // Counted before it is made, so that the rest of a burst is refused without waiting.
  taken.set(engine, count() + 1);
  return create().catch((error: unknown) => {
    taken.set(engine, count() - 1);
    throw error;
  });
}
