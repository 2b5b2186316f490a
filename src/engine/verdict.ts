import type { Block } from '../core/intent.js';
import { type Effects, evaluate } from '../policy/evaluate.js';
import type { Verdict } from '../policy/policy.js';
import { limitTime } from '../policy/spending.js';
import type { Tx } from './draft.js';

/** The policy in force on effects that are not yet counted as spent, as of a block just read. */
export function judge({ state, now }: Pick<Tx, 'state' | 'now'>, effects: Effects, block: Block): Verdict {
  const at = limitTime(now, block);
  return evaluate(
    state.policy,
    effects,
    (address, asset) => state.spending.spent({ chain: effects.chain, address, asset }, at),
    state.operators.size > 0,
  );
}
