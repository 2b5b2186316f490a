// What the kinds that run the caller's choice of code have in common.
import { type Effects, effects } from '../../../chains/evm/effects.js';
import type { CallKind } from '../../../chains/evm/kinds.js';
import { formatFlow } from '../../../chains/evm/tokens.js';
import { type Intent, NEW_CONTRACT, type Outflow, transfersOf } from '../../../core/intent.js';
import type { Kind } from '../../../engine/index.js';
import { consult } from '../../../policy/kind-rules.js';
import type { ChainRules } from '../../../policy/policy.js';

/** The operator's inbox shows only the summary, and calldata tells a person nothing. */
function consequencesOf({ outflows, inflows, completeness }: Effects): string {
  const clauses = [
    ...outflows.map((flow) =>
      flow.kind === 'allowance'
        ? `lets ${flow.to} take ${formatFlow(flow)}`
        : `sends ${formatFlow(flow)} to ${flow.to}`,
    ),
    ...inflows.map((flow) => `brings in ${formatFlow(flow)}`),
  ];
  if (completeness === 'partial') clauses.push('may move what the simulation cannot show');
  return `It ${clauses.join('; ') || "moves none of the account's coin or tokens"}.`;
}

export const dryRunCode: CallKind['dryRun'] = async (node, signer, call, { listedAssets }) => {
  const found = await effects(node, signer, [call], { tokens: listedAssets });
  return { ...found, isBlind: !found.gasUsed, runsCode: true, consequences: consequencesOf(found) };
};

/** Code may move any of the signer's assets, so only policy bounds the outflows. They must include the native value sent. */
export function listsItsValue(intent: Intent): boolean {
  const outflows = transfersOf(intent);
  const { amountBaseUnits, to } = intent.operation;
  const isValue = (each: Outflow) =>
    each.asset === 'native' && each.amountBaseUnits === amountBaseUnits && each.to === (to ?? NEW_CONTRACT);
  return (
    outflows.every(({ from }) => from === intent.lane.signer) &&
    (amountBaseUnits === '0' || to === intent.lane.signer || outflows.some(isValue))
  );
}

const isListed = (contract: string, rules: ChainRules | undefined) =>
  rules?.contracts?.includes(contract.toLowerCase());

/** For a kind that calls the contract in its `to`: policy must list that contract. */
export const CALLS_A_CONTRACT = {
  risk: 'arbitrary',
  judge: ({ to = '' }, rules, hasOperator) =>
    isListed(to, rules) ? undefined : consult(hasOperator, 'contracts', `${to} is not a listed contract.`),
  isAllowable: ({ contracts = [] }) => contracts.length > 0,
  ownRecipient: ({ to = '' }, rules) => (isListed(to, rules) ? to : undefined),
  isSound: listsItsValue,
} satisfies Partial<Kind>;
