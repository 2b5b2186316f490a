import { rowsLeft } from '../../machines/context.js';
import { advance } from '../lanes/advance.js';
import { openRowsOf } from '../state/rows.js';
import { laneRefOf } from '../state/state.js';
import type { Flow } from './flow.js';
import { blockageOf, whyUnsigned } from './lane.js';

/** Each pass over the lane opens, signs and sends some more rows. */
export const payoutFlow: Flow = {
  async advance(engine, payout, pass) {
    // For as long as passes open rows, the next follows at once, and does not wait for a caller's poll.
    let left = rowsLeft(payout);
    for (let passing = pass; ; passing = undefined) {
      await (passing ?? advance(engine, laneRefOf(payout.intent)));
      const latest = await engine.read((state) => state.open.get(payout.id)?.request);
      if (!latest || rowsLeft(latest) === left) return;
      left = rowsLeft(latest);
    }
  },
  explain(engine, state, payout, wait) {
    if (wait === 'finality') return blockageOf(engine, payout);
    if (wait !== 'rows') return whyUnsigned(engine, state, payout, wait);
    const toSign =
      openRowsOf(state, payout).find((row) => row.state === 'approved') ?? (rowsLeft(payout) > 0 && payout);
    return toSign ? whyUnsigned(engine, state, toSign, 'signing') : blockageOf(engine, payout);
  },
};
