import { outcomeReported, type Request } from '../engine/index.js';
import type { Context } from './tool.js';

/** Records that the caller got the outcome. After that, the same call with no idempotency key is a new request. */
export function noteReported({ engine, actor, afterReply, signal }: Context, request: Request): void {
  // If this cannot be recorded, a repeat is taken for a retry, which is the safe mistake.
  afterReply?.(async () =>
    signal?.aborted ? undefined : outcomeReported(engine, actor, request).catch(() => undefined),
  );
}
