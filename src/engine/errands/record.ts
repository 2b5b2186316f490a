import type { RequestEvent } from '../../machines/events.js';
import type { Engine } from '../engine.js';
import { ENGINE } from '../ledger/ledger.js';
import type { Request } from '../replay/archive.js';

/** For what was concluded outside the lock. If a line has moved the request since, the next pass looks again. */
export const recordUnlessMoved = (engine: Engine, seen: Request, event: RequestEvent): Promise<void> =>
  engine.ledger.commit(ENGINE, (tx) => {
    if (tx.state.isUnchanged(seen)) tx.record(seen.id, event);
  });
