import type { Block, Intent } from '../../core/intent.js';
import { type Effects, evaluate } from '../../policy/evaluate.js';
import type { Verdict } from '../../policy/policy.js';
import { limitTime } from '../../policy/spending.js';
import type { Tx } from '../ledger/draft.js';
import { judgeOwned } from '../owners.js';

/** The policy in force, and then the owner's budget, on effects that are not yet counted as spent, as of a block just read. */
export function judge(
  { state, now }: Pick<Tx, 'state' | 'now'>,
  effects: Effects & Pick<Intent, 'owner'>,
  block: Block,
): Verdict {
  const at = limitTime(now, block);
  const verdict = evaluate(
    state.policy,
    effects,
    state.spending.on(effects.chain, at),
    state.operators.size > 0,
  );
  const { owner } = effects;
  return owner === undefined || verdict.decision !== 'allow'
    ? verdict
    : judgeOwned(state, { ...effects, owner }, now, at);
}
