import type { RequestEvent } from '../../machines/events.js';
import type { Engine } from '../engine.js';
import type { Request } from '../state/archive.js';
import { ENGINE } from './ledger.js';

/** For what was concluded outside the lock. If a line has moved the request since, the next pass looks again. */
export const recordUnlessMoved = (engine: Engine, seen: Request, event: RequestEvent): Promise<void> =>
  engine.ledger.commit(ENGINE, (commit) => {
    if (commit.state.isUnchanged(seen)) commit.record(seen.id, event);
  });
