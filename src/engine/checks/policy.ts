import type { Block, Intent } from '../../core/intent.js';
import { ceilingOfSteps } from '../../core/steps.js';
import { mayYetBeSigned } from '../../machines/steps.js';
import { type Circumstances, type Effects, evaluate, strictest } from '../../policy/evaluate.js';
import { FEES, payerOf } from '../../policy/fees.js';
import type { Verdict } from '../../policy/policy.js';
import { limitTime } from '../../policy/spending.js';
import type { Commit } from '../ledger/commit.js';
import { judgeOwned } from '../state/owners.js';
import type { State } from '../state/state.js';
import { judgeRejected } from './invoices.js';

/** The fees that series under way still need, so that no other request takes them. `own` is left out. */
function reservedFees(state: State, chain: string, payer: string, own: string | undefined): bigint {
  let reserved = 0n;
  for (const { request } of state.open.values()) {
    const { id, intent, signedSteps, ceiling } = request;
    if (!signedSteps || id === own || intent.chain !== chain) continue;
    if (payerOf(intent) === payer && mayYetBeSigned(request))
      reserved += BigInt(ceiling) - ceilingOfSteps(intent, signedSteps.length);
  }
  return reserved;
}

export function circumstancesOf(
  state: State,
  { chain, operation }: Pick<Intent, 'chain' | 'operation'>,
  atMs: number,
  own?: string,
): Circumstances {
  const counted = state.spending.on(chain, atMs);
  return {
    spent: (address, asset, within) =>
      counted(address, asset, within) + (asset === FEES ? reservedFees(state, chain, address, own) : 0n),
    hasOperator: state.operators.size > 0,
    kind: state.kindOf(operation),
    router: state.registry.routerOf(chain),
    payees: state.payees,
  };
}

/** The trusted router, if the intent pays it. `Signed` records it, so an audit needs no current list of routers. */
export const routerReliedOn = ({ registry }: State, { chain, outflows }: Intent): string | undefined =>
  outflows.find(({ to }) => to === registry.routerOf(chain))?.to;

/** Judges effects that are not yet counted as spent: by policy first, then by the connect token's budget. */
export function judge(
  { state, now }: Pick<Commit, 'state' | 'now'>,
  effects: Effects & Partial<Pick<Intent, 'owner' | 'requestId' | 'idempotencyKey'>>,
  block: Block,
  feeCounted?: bigint,
): Verdict {
  const at = limitTime(now, block);
  const circumstances = circumstancesOf(state, effects, at, effects.requestId);
  const byPolicy = evaluate(state.policy, effects, { ...circumstances, feeCounted });
  const verdict = strictest([judgeRejected(state, effects), byPolicy], byPolicy);
  const { owner } = effects;
  if (owner === undefined || verdict.decision !== 'allow') return verdict;
  return judgeOwned(state, { ...effects, owner }, now, at);
}
