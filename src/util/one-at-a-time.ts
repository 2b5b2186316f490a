import { hasCode } from '../core/errors.js';

const latest = new WeakMap<object, Promise<unknown>>();

/** Like `inTurn`, with a queue for each `owner`, for work that takes the journal's lock. */
export function oneAtATime<T>(owner: object, work: () => Promise<T>): Promise<T> {
  const result = Promise.resolve(latest.get(owner))
    .catch((error: unknown) => {
      // Those still queued would each wait the same time for the same lock, one after another.
      if (hasCode(error, 'lock_timeout', 'database_unavailable')) throw error;
    })
    .then(work)
    .finally(() => latest.get(owner) === result && latest.delete(owner));
  latest.set(owner, result);
  return result;
}
