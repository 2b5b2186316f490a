import { outcomeReported, type Request } from '../engine/index.js';
import type { Context } from './tool.js';

/** A caller who has heard how a request with no key ended means it when they ask for the same again. */
export function noteReported({ engine, actor, afterReply, signal }: Context, request: Request): void {
  // If this cannot be recorded, a repeat is taken for a retry, which is the safe mistake.
  afterReply?.(async () =>
    signal?.aborted ? undefined : outcomeReported(engine, actor, request).catch(() => undefined),
  );
}
