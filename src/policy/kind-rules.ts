import { UNLIMITED } from '../core/amounts.js';
import type { Intent, Operation, Outflow } from '../core/intent.js';
import type { ChainRules, Verdict } from './policy.js';

/**
 * What a write can cost. Policy and budgets go by this, and never by a kind's name.
 * - `payment`: exactly its listed outflows.
 * - `grant`: it lets somebody else take funds later.
 * - `arbitrary`: it runs code that the caller chose.
 * - `none`: it moves none of the home's funds.
 */
export type Risk = 'payment' | 'grant' | 'arbitrary' | 'none';

/** What policy needs to know of a kind of write. Limits on assets, recipients and fees apply to every kind. */
export interface KindRules {
  /** The `type` of its operations. */
  name: string;
  risk: Risk;
  /** The kind's own rule, applied before any node is asked. A `grant` or `arbitrary` kind with none always needs the operator. */
  judge?(operation: Operation, rules: ChainRules | undefined, hasOperator: boolean): Verdict | undefined;
  /** Whether `judge` could allow any such operation with no operator. By default it could. */
  isAllowable?(rules: ChainRules): boolean;
  /** Who it may pay although `recipients` does not list them. */
  ownRecipient?(operation: Operation, rules: ChainRules, router: string | undefined): string | undefined;
  /** What it brings in must be among the listed assets too. */
  listsInflows?: true;
  /** Whether it may do without the operator when the simulation cannot show all that it moves. By default it may not. */
  trustsPartial?(effects: Pick<Intent, 'outflows' | 'inflows'>, rules: ChainRules | undefined): boolean;
}

const isBounded = ({ risk }: KindRules) => risk === 'payment' || risk === 'none';

/** Whether any operation of this kind could be allowed. */
export function isOffered(kind: KindRules, rules: ChainRules | undefined, hasOperator: boolean): boolean {
  if (hasOperator || !kind.judge) return hasOperator || isBounded(kind);
  return !kind.isAllowable || (rules !== undefined && kind.isAllowable(rules));
}

export function judgeOperation(
  kind: KindRules,
  rules: ChainRules | undefined,
  operation: Operation,
  hasOperator: boolean,
): Verdict | undefined {
  if (kind.judge) return kind.judge(operation, rules, hasOperator);
  return isBounded(kind) ? undefined : consult(hasOperator, 'risk', `No rule allows ${kind.name}.`);
}

/** Asks the operator, or denies if the home has none. */
export function consult(hasOperator: boolean, rule: string, reason: string): Verdict {
  if (hasOperator) return { decision: 'ask', rule, reason };
  return { decision: 'deny', rule, reason: `${reason} There is no operator to ask.` };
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

/** An unlimited allowance needs the operator, even if it is granted through raw calldata. */
export function judgeAllowance({ to, amountBaseUnits }: Outflow, hasOperator: boolean): Verdict | undefined {
  if (BigInt(amountBaseUnits) < UNLIMITED) return undefined;
  return consult(hasOperator, 'spenders', `The allowance for ${to} would have no limit.`);
}

export function judgeSignIn(
  rules: ChainRules | undefined,
  domain = '',
  hasOperator: boolean,
): Verdict | undefined {
  if (rules?.signInDomains?.includes(domain)) return undefined;
  return consult(hasOperator, 'sign_in_domains', `${domain} is not a listed domain for signing in.`);
}
