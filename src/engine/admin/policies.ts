import { canonicalJson } from '../../core/digest.js';
import type { ChainDriver } from '../../core/driver.js';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import { assetKey } from '../../core/intent.js';
import { looksLikeAddress, payeeNamed } from '../../core/payees.js';
import { scrub } from '../../core/text.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { loosenings } from '../../policy/compare.js';
import { withFeeLimits } from '../../policy/fees.js';
import {
  assetRules,
  type ChainRules,
  OPEN_POLICY,
  type Policy,
  type StatedPolicy,
  type UnpinnedToken,
} from '../../policy/policy.js';
import type { Engine } from '../engine.js';
import type { Registry } from '../registry.js';
import type { Change } from '../state/authority.js';
import { openChanges } from '../state/changes.js';
import type { State } from '../state/state.js';
import { assertReachable } from './change-checks.js';
import { makeChange } from './changes.js';

async function readDecimals(drivers: ChainDriver[], token: UnpinnedToken): Promise<number> {
  const { chain, address, field } = token;
  const driver = drivers.find(({ info }) => info.id === chain);
  const decimals = await driver
    ?.observe({}, async (view) => view.decimals?.(address))
    .catch((fault: unknown) => {
      const { code, message, hint, details } = toWaybillError(fault);
      const isToken = code !== 'unsupported_asset';
      throw new WaybillError(isToken ? code : 'invalid_config', {
        ...details,
        message: `${field} needs its token's decimals. ${message}`,
        hint: isToken ? 'Check the RPC URLs. A start reads them only the first time.' : hint,
      });
    });
  if (decimals !== undefined) return decimals;
  throw new WaybillError('invalid_config', {
    message: `${field} needs its token's decimals, and ${chain} has no RPC URL here.`,
    hint: 'Give the chain an rpc_url.',
  });
}

/** Fills in the decimals of tokens that are not built in, from the `earlier` policy or else from the chain. */
export async function pinTokens(
  stated: StatedPolicy,
  drivers: Iterable<ChainDriver>,
  earlier?: Policy,
): Promise<StatedPolicy> {
  const { depths, unpinned = [] } = stated;
  const [rules, all] = [structuredClone(stated.rules), [...drivers]];
  await Promise.all(
    unpinned.map(async (token) => {
      const key = assetKey(token.address);
      const { chain, isDollar } = token;
      const decimals =
        earlier?.chains[chain]?.assets?.[key]?.decimals ??
        earlier?.dollars?.tokens[chain]?.[key] ??
        (await readDecimals(all, token));
      const [assets, dollars] = [rules?.chains[chain]?.assets, rules?.dollars?.tokens];
      if (isDollar && dollars) dollars[chain] = { ...dollars[chain], [key]: decimals };
      else if (assets) assets[key] = assetRules(token, decimals);
    }),
  );
  return { rules, depths };
}

const isInForce = (state: State, policy: Policy) => canonicalJson(policy) === canonicalJson(state.policy);

function mergedPolicy({ policy, registry }: State, { rules = policy, depths }: StatedPolicy): Policy {
  const merged = Object.entries(depths).map(
    ([chain, stated]) => [chain, { ...policy.depths[chain], ...stated }] as const,
  );
  const { restricted, chains, dollars } = rules;
  const allDepths = { ...policy.depths, ...Object.fromEntries(merged) };
  return withFeeLimits({ restricted, chains, dollars, depths: allDepths }, registry.traitsOf, policy);
}

/** The settings as the whole policy, so that what they leave out is lifted. */
export const wholePolicy = ({ traitsOf }: Registry, { rules = OPEN_POLICY, depths }: StatedPolicy): Policy =>
  withFeeLimits({ ...rules, depths }, traitsOf);

/** A mistyped name would match nobody. One that is already in force is left alone, since its payee may have been removed. */
export function assertNamesKnown({ policy: inForce, payees }: State, policy: Policy): void {
  const listed = (rules: ChainRules | undefined) => [
    ...(rules?.recipients ?? []),
    ...(rules?.contractRecipients ?? []),
  ];
  for (const [chain, rules] of Object.entries(policy.chains)) {
    const known = new Set(listed(inForce.chains[chain]));
    const stray = listed(rules).find(
      (entry) => !looksLikeAddress(entry) && !known.has(entry) && !payeeNamed(payees, entry),
    );
    if (stray === undefined) continue;
    throw new WaybillError('invalid_config', {
      message: `The policy of ${chain} lists ${JSON.stringify(scrub(stray))}, which is neither an address nor the name of a payee.`,
      hint: 'Correct it, or add that payee first with `waybill payee add`.',
    });
  }
}

/** At startup, a first or tighter policy is applied. A looser one is an error, unless it waits for its quorum. */
export function policyAtStart(state: State, stated: StatedPolicy, nowMs: number): Policy {
  const policy = mergedPolicy(state, stated);
  assertNamesKnown(state, policy);
  const isFirst = !state.appliedPolicy && state.operators.size === 0;
  const looser = isFirst ? [] : loosenings(state.policy, policy, state.registry.storedTraitsOf);
  assertReachable(policy, state.operators.size);
  if (looser.length === 0) return policy;
  const isProposed = ({ act }: { act: Change }) =>
    act.type === 'PolicyApplied' &&
    loosenings(act.policy, policy, state.registry.storedTraitsOf).length === 0;
  if (openChanges(state, nowMs).some(isProposed)) return state.policy;
  throw new WaybillError('policy_looser', {
    message: `The configured policy is looser than the one in force (${looser.join('; ')}).`,
    hint: 'If that is meant, run `waybill policy apply`. `waybill policy show` prints the one in force.',
  });
}

export async function adoptPolicy(engine: Engine, actor: Actor, settings: StatedPolicy): Promise<void> {
  const inForce = await engine.read((state) => state.policy);
  const stated = await pinTokens(settings, engine.drivers.values(), inForce);
  if (await engine.read((state) => isInForce(state, mergedPolicy(state, stated)))) return;
  await engine.ledger.commit(actor, ({ state, act, now }) => {
    const policy = policyAtStart(state, stated, now);
    if (!isInForce(state, policy)) act({ type: 'PolicyApplied', policy });
  });
}

/** False if that policy was already in force. */
export function applyPolicy(
  engine: Engine,
  actor: Actor,
  policy: Policy,
  operator?: Operator,
): Promise<boolean> {
  return engine.ledger.commit(actor, async (commit) => {
    if (isInForce(commit.state, policy)) return false;
    assertNamesKnown(commit.state, policy);
    await makeChange(engine, commit, { type: 'PolicyApplied', policy }, operator);
    return true;
  });
}
