import type { Engine } from '../engine.js';
import { settingOf } from '../lanes/lanes.js';
import { ENGINE } from '../ledger/ledger.js';
import type { LaneRef } from '../replay/state.js';

/** Looks on chain for the effect of each errand on a lane. One lapses only after a last look has found nothing. */
export async function followErrands(engine: Engine, ref: LaneRef): Promise<void> {
  const [errands, { history }] = await engine.ledger.read(
    (state) => [state.openRequests(ref).filter(({ errand }) => errand), settingOf(state, ref)] as const,
  );
  engine.memory(ref).hasErrands = errands.length > 0;
  if (errands.length === 0) return;
  const lookedAt = engine.clock.now();
  const sightings = await engine
    .driver(ref.chain)
    .observe(history, (view) =>
      Promise.all(errands.map(({ intent, errand }) => view.witness?.(intent, errand?.answer?.hash))),
    );
  for (const [index, { id, version, errand }] of errands.entries()) {
    const sighting = sightings[index];
    if (!sighting && lookedAt < Date.parse(errand?.until ?? '')) continue;
    await engine.ledger.commit(ENGINE, (tx) => {
      if (tx.state.request(id)?.version === version)
        tx.record(id, sighting ? { type: 'Witnessed', sighting } : { type: 'Lapsed' });
    });
  }
}
