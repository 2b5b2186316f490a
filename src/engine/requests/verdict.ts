import type { Block, Intent } from '../../core/intent.js';
import { routerOf } from '../../core/swap-routers.js';
import { type Circumstances, type Effects, evaluate } from '../../policy/evaluate.js';
import type { Verdict } from '../../policy/policy.js';
import { limitTime } from '../../policy/spending.js';
import type { Tx } from '../ledger/draft.js';
import { judgeOwned } from '../owners.js';
import type { State } from '../replay/state.js';

export const circumstancesOf = (state: State, chain: string, atMs: number): Circumstances => ({
  spent: state.spending.on(chain, atMs),
  hasOperator: state.operators.size > 0,
  router: routerOf(chain),
});

/** What a `Signed` records of today's tables, so that its verdict can be checked without them. */
export const routerReliedOn = ({ chain, outflows }: Intent): string | undefined =>
  outflows.find(({ to }) => to === routerOf(chain))?.to;

/** The policy in force, and then the owner's budget, on effects that are not yet counted as spent, as of a block just read. */
export function judge(
  { state, now }: Pick<Tx, 'state' | 'now'>,
  effects: Effects & Pick<Intent, 'owner'>,
  block: Block,
  feeCounted?: bigint,
): Verdict {
  const at = limitTime(now, block);
  const verdict = evaluate(state.policy, effects, {
    ...circumstancesOf(state, effects.chain, at),
    feeCounted,
  });
  const { owner } = effects;
  return owner === undefined || verdict.decision !== 'allow'
    ? verdict
    : judgeOwned(state, { ...effects, owner }, now, at);
}
