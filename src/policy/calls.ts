import { UNLIMITED } from '../core/amounts.js';
import type { Intent, Outflow } from '../core/intent.js';
import type { ChainRules, Verdict } from './policy.js';

type Asked = Pick<Intent, 'chain' | 'operation'>;

/** The operations that need a rule or an operator, with that rule and whether it allows any of them. */
const GUARDED = new Map<string, [rule: string, isGiven: (rules: ChainRules) => unknown]>([
  ['approve', ['spenders', ({ spenders }) => spenders?.length]],
  ['contract_call', ['contracts', ({ contracts }) => contracts?.length]],
  ['deploy', ['allow_deploys', ({ allowDeploys }) => allowDeploys]],
]);

/** Whether any operation of this type could be allowed. */
export function isOffered(rules: ChainRules | undefined, type: string, hasOperator: boolean): boolean {
  const [, isGiven] = GUARDED.get(type) ?? [];
  return !isGiven || hasOperator || Boolean(rules && isGiven(rules));
}

export function consult(hasOperator: boolean, rule: string, reason: string): Verdict {
  if (hasOperator) return { decision: 'ask', rule, reason };
  return { decision: 'deny', rule, reason: `${reason} There is no operator to ask.` };
}

/** What can be said of an operation before any node is asked. */
export function judgeOperation(
  rules: ChainRules | undefined,
  { type, to = '', slippageBps = '0' }: Asked['operation'],
  hasOperator: boolean,
): Verdict | undefined {
  if (type === 'approve' && !isOffered(rules, type, hasOperator))
    return consult(false, 'spenders', 'No spender is listed.');
  if (type === 'contract_call' && !rules?.contracts?.includes(to.toLowerCase()))
    return consult(hasOperator, 'contracts', `${to} is not a listed contract.`);
  if (type === 'deploy' && !rules?.allowDeploys)
    return consult(hasOperator, 'allow_deploys', 'No rule allows a deploy.');
  if (type !== 'swap') return undefined;
  if (Number(slippageBps) > (rules?.maxSlippageBps ?? Infinity)) {
    const reason = `A slippage of ${slippageBps} basis points is above the limit of ${rules?.maxSlippageBps}.`;
    return { decision: 'deny', rule: 'max_slippage_bps', reason };
  }
  // Buying a token that a stranger made is a way to pay that stranger.
  if (!rules?.recipients || rules.assets) return undefined;
  return {
    decision: 'ask',
    rule: 'recipients',
    reason: 'Recipients are listed, and the assets that a swap may buy are not.',
  };
}

export function judgeSpender(
  rules: ChainRules | undefined,
  router: string | undefined,
  spender: string,
  hasOperator: boolean,
): Verdict | undefined {
  if (spender === router || rules?.spenders?.includes(spender.toLowerCase())) return undefined;
  const reason = `${spender} is not a listed spender.`;
  if (rules?.spenders ?? rules?.assets) return { decision: 'deny', rule: 'spenders', reason };
  return consult(hasOperator, 'spenders', reason);
}

/** `approve` takes exact amounts only, and calldata must not be the way round that. */
export function judgeAllowance({ to, amountBaseUnits }: Outflow, hasOperator: boolean): Verdict | undefined {
  if (BigInt(amountBaseUnits) < UNLIMITED) return undefined;
  return consult(hasOperator, 'spenders', `The allowance for ${to} would have no limit.`);
}

/** A swap pays our router, and a call may pay the listed contract that it calls. */
export function isOwnPayee(rules: ChainRules, { operation }: Asked, payee: string, router?: string): boolean {
  if (operation.type === 'swap') return payee === router;
  return (
    operation.type === 'contract_call' &&
    payee === operation.to &&
    Boolean(rules.contracts?.includes(payee.toLowerCase()))
  );
}

/**
 * Waybill wrote the calldata, and the tokens are named ones, so they are trusted to do as it says.
 * A new contract holds no allowance, so it can take only the coin that it is sent.
 */
export function speaksForItself({
  operation,
  outflows,
  inflows = [],
}: Pick<Intent, 'operation' | 'outflows' | 'inflows'>): boolean {
  return (
    ['transfer', 'approve', 'deploy'].includes(operation.type) &&
    [...outflows, ...inflows].every(({ asset, assetName }) => asset === 'native' || assetName !== undefined)
  );
}
