import type { Request } from '../engine/state/archive.js';

const AGAIN = 'Nothing was done. To ask again, repeat the call, with the same idempotency key if it had one.';

export function nextForAction({ state, settled }: Request, whileWaiting: string | undefined): string {
  if (!settled) return whileWaiting ?? '';
  if (state === 'confirmed') return 'It is done.';
  if (state === 'rejected') return 'It was rejected. Do not ask for the same under another key.';
  if (state === 'unknown')
    return 'The service was asked, and its outcome never came. Check whether it was done before asking under a new key.';
  return AGAIN;
}
