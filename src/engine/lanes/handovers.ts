import type { Engine } from '../engine.js';
import { recordUnlessMoved } from '../ledger/record.js';
import type { LaneRef } from '../state/state.js';
import { settingOf } from './lanes.js';

/** Looks on chain for the effect of each errand on a lane. One lapses only after a last look has found nothing. */
export async function observeHandovers(engine: Engine, ref: LaneRef): Promise<void> {
  const [handovers, { history }] = await engine.read(
    (state) => [state.openRequests(ref).filter(({ handover }) => handover), settingOf(state, ref)] as const,
  );

  if (handovers.length === 0) return;
  const lookedAt = engine.clock.now();
  const observations = await engine
    .driver(ref.chain)
    .observe(history, (view) =>
      Promise.all(handovers.map(({ intent, handover }) => view.witness?.(intent, handover?.answer?.hash))),
    );
  for (const [index, request] of handovers.entries()) {
    const observation = observations[index];
    if (!observation && lookedAt < Date.parse(request.handover?.until ?? '')) continue;
    await recordUnlessMoved(
      engine,
      request,
      observation ? { type: 'Witnessed', sighting: observation } : { type: 'Lapsed' },
    );
  }
}
