import type { Engine } from '../engine.js';
import { settingOf } from '../lanes/lanes.js';
import type { LaneRef } from '../replay/state.js';
import { recordUnlessMoved } from './record.js';

/** Looks on chain for the effect of each errand on a lane. One lapses only after a last look has found nothing. */
export async function followErrands(engine: Engine, ref: LaneRef): Promise<void> {
  const [errands, { history }] = await engine.ledger.read(
    (state) => [state.openRequests(ref).filter(({ errand }) => errand), settingOf(state, ref)] as const,
  );

  if (errands.length === 0) return;
  const lookedAt = engine.clock.now();
  const sightings = await engine
    .driver(ref.chain)
    .observe(history, (view) =>
      Promise.all(errands.map(({ intent, errand }) => view.witness?.(intent, errand?.answer?.hash))),
    );
  for (const [index, request] of errands.entries()) {
    const sighting = sightings[index];
    if (!sighting && lookedAt < Date.parse(request.errand?.until ?? '')) continue;
    await recordUnlessMoved(engine, request, sighting ? { type: 'Witnessed', sighting } : { type: 'Lapsed' });
  }
}
