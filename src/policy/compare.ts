import type { StoredTraits } from '../core/chain.js';
import {
  type AssetRules,
  asksForScripts,
  BOUND_NAMES,
  BOUND_SETTINGS,
  type ChainRules,
  type DollarRules,
  depthsOf,
  isChainOn,
  type Policy,
} from './policy.js';
import { highestQuorum, operatorsFor } from './quorum.js';

const raised = (before: string | number | undefined, after: string | number | undefined): boolean =>
  before !== undefined && (after === undefined || BigInt(after) > BigInt(before));

const widened = (before: string[] | undefined, after: string[] | undefined): boolean =>
  before !== undefined && (after === undefined || after.some((entry) => !before.includes(entry)));

const granted = (before: string[] = [], after: string[] = []): boolean => widened(before, after);

const named = (tests: Record<string, boolean>): string[] => Object.keys(tests).filter((name) => tests[name]);

/** A stored rule's name as the settings spell it. */
type Setting<Rule> = Rule extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `_${Lowercase<First>}`}${Setting<Rest>}`
  : '';

/** A rule with no test here would not compile, so none can be loosened unnoticed. */
type Tests<Rule> = Record<Setting<Rule>, boolean> & Record<string, boolean>;

type AnyBounds = Omit<AssetRules, 'name' | 'decimals'>;

const looserBounds = (before: AnyBounds, after: AnyBounds | undefined): string[] => [
  ...BOUND_NAMES.filter((name) => raised(before[name], after?.[name])).map((name) => BOUND_SETTINGS[name]),
  ...named({
    quorum: (before.quorum ?? []).some(
      ({ above, operators }) => operatorsFor(after?.quorum, BigInt(above) + 1n) < operators,
    ),
  }),
];

const looserAsset = (before: AssetRules, after: AssetRules): string[] => [
  ...named({ decimals: before.decimals !== after.decimals }),
  ...looserBounds(before, after),
];

function looserDollars(before: DollarRules, after: DollarRules | undefined): string[] {
  const dropsToken = Object.entries(before.tokens).some(([chain, tokens]) =>
    Object.entries(tokens).some(([token, decimals]) => after?.tokens[chain]?.[token] !== decimals),
  );
  return [...looserBounds(before, after), ...named({ tokens: dropsToken })].map((rule) => `dollars: ${rule}`);
}

function looserChain(before: ChainRules, after: ChainRules | undefined): string[] {
  const rules = named({
    max_fee: raised(before.maxFee, after?.maxFee),
    fees_per_day: raised(before.feesPerDay, after?.feesPerDay),
    allow_scripts: asksForScripts(before) && after?.allowScripts === true,
    accounts: widened(before.accounts, after?.accounts),
    recipients: widened(before.recipients, after?.recipients),
    origins: widened(before.origins, after?.origins),
    sign_in_domains: granted(before.signInDomains, after?.signInDomains),
    assets: widened(before.assets && Object.keys(before.assets), after?.assets && Object.keys(after.assets)),
    // With recipients and no assets, exchanging one asset for another needs the operator.
    'swaps among the assets':
      Boolean(before.recipients && !before.assets) && Object.keys(after?.assets ?? {}).length > 1,
    // Without the list, an allowance to a stranger is no longer denied outright.
    spenders:
      granted(before.spenders, after?.spenders) ||
      Boolean(before.spenders && !(after?.spenders ?? after?.assets)),
    contracts: granted(before.contracts, after?.contracts),
    contract_recipients: granted(before.contractRecipients, after?.contractRecipients),
    allow_deploys: !before.allowDeploys && after?.allowDeploys === true,
    max_slippage_bps: raised(before.maxSlippageBps, after?.maxSlippageBps),
  } satisfies Tests<Exclude<keyof ChainRules, 'feeDecimals'>>);
  for (const [asset, bounds] of Object.entries(after?.assets ?? {})) {
    const earlier = before.assets?.[asset];
    if (earlier)
      rules.push(...looserAsset(earlier, bounds).map((bound) => `assets.${bounds.name ?? asset}.${bound}`));
  }
  return rules;
}

function looserDepths(before: Policy, after: Policy, chain: string, stored: StoredTraits): string[] {
  const [was, is] = [depthsOf(before, chain, stored), depthsOf(after, chain, stored)];
  return named({
    confirmations: is.confirmations < was.confirmations,
    // A depth and the node's own finality cannot be compared, so a change between them counts as looser.
    final_depth:
      was.finalDepth === undefined || is.finalDepth === undefined
        ? was.finalDepth !== is.finalDepth
        : is.finalDepth < was.finalDepth,
  });
}

/** Each way in which `after` allows what `before` does not. Empty if it is the same or tighter. */
export function loosenings(
  before: Policy,
  after: Policy,
  storedOf: (chain: string) => StoredTraits,
): string[] {
  const found = before.restricted
    .filter((namespace) => !after.restricted.includes(namespace))
    .map((namespace) => `${namespace}: chains without a policy are on`);
  // Dropping the one asset that has a quorum is tighter, but would let one operator put it back without that.
  const [was, is] = [highestQuorum(before), highestQuorum(after)];
  if (is < was) found.push('the highest quorum is lower');
  if (was > 1 && is > was)
    found.push(
      'the highest quorum is higher, which lets fewer operators block a payment or their own removal',
    );
  if (before.dollars) found.push(...looserDollars(before.dollars, after.dollars));
  const chains = [before, after].flatMap((policy) => Object.keys({ ...policy.chains, ...policy.depths }));
  for (const chain of new Set(chains)) {
    const earlier = before.chains[chain] ?? { feeDecimals: 0 };
    const rules = looserDepths(before, after, chain, storedOf(chain));
    if (isChainOn(after, chain)) {
      if (isChainOn(before, chain)) rules.push(...looserChain(earlier, after.chains[chain]));
      else rules.push('turned on');
    }
    found.push(...rules.map((rule) => `${chain}: ${rule}`));
  }
  return found;
}
