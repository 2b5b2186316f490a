import { sum } from './amounts.js';
import { canonicalJson } from './digest.js';
import { feeOf, type Intent, type Outflow, type Step, transfersOf } from './intent.js';

/** A step's share of the fee ceiling. The clean-up may also use the shares of steps that were never signed. */
export function stepCeiling(parent: Intent, index: number, signed: number): bigint {
  const step = parent.steps?.[index];
  if (step?.role !== 'cleanup') return BigInt(step?.ceiling ?? 0);
  return BigInt(feeOf(parent).amountBaseUnits) - ceilingOfSteps(parent, signed);
}

/** The shares of the fee ceiling that the first `signed` steps have taken. */
export const ceilingOfSteps = ({ steps = [] }: Intent, signed: number): bigint =>
  sum(steps.slice(0, signed).map(({ ceiling }) => ceiling));

/** What a step moves, apart from its fee: all that its parent does if it is the main one, and otherwise nothing. */
export const stepTransfers = (parent: Intent, { role }: Step): Outflow[] =>
  role === 'main' ? transfersOf(parent) : [];

/**
 * Whether a request is a step that its parent's approval covers, once `signed` steps have gone before it.
 * Its call is not judged here: only a chain's codec can read one.
 */
export function isStepOf(
  { step: link, ...child }: Intent,
  parent: { intent: Intent; digest: string },
  signed: number,
): boolean {
  const { intent, digest } = parent;
  const step = link && intent.steps?.[link.index];
  if (!step || link.of !== intent.requestId || link.digest !== digest || child.steps) return false;
  const essence = (of: Intent, operation: Intent['operation'], transfers: Outflow[]) =>
    canonicalJson([of.accountId, of.chain, of.lane, operation, transfers]);
  return (
    essence(child, child.operation, transfersOf(child)) ===
      essence(intent, step.operation, stepTransfers(intent, step)) &&
    BigInt(feeOf(child).amountBaseUnits) <= stepCeiling(intent, link.index, signed)
  );
}
