import { canonicalJson } from '../../core/digest.js';
import { WaybillError } from '../../core/errors.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { loosenings } from '../../policy/compare.js';
import { withFeeLimits } from '../../policy/fees.js';
import { OPEN_POLICY, type Policy, type StatedPolicy } from '../../policy/policy.js';
import type { Engine } from '../engine.js';
import type { Registry } from '../registry.js';
import { authorised } from '../state/authority.js';
import type { State } from '../state/state.js';
import { pinTokens } from './pinning.js';

const isInForce = (state: State, policy: Policy) => canonicalJson(policy) === canonicalJson(state.policy);

function atStart({ policy, registry }: State, { rules = policy, depths }: StatedPolicy): Policy {
  const merged = Object.entries(depths).map(
    ([chain, stated]) => [chain, { ...policy.depths[chain], ...stated }] as const,
  );
  return withFeeLimits(
    {
      restricted: rules.restricted,
      chains: rules.chains,
      depths: { ...policy.depths, ...Object.fromEntries(merged) },
    },
    registry.traitsOf,
    policy,
  );
}

/** The settings as the whole policy, so that what they leave out is lifted. */
export const wholePolicy = ({ traitsOf }: Registry, { rules = OPEN_POLICY, depths }: StatedPolicy): Policy =>
  withFeeLimits({ ...rules, depths }, traitsOf);

/** A start applies a first or tighter policy, and stops at a looser one. */
export function policyAtStart(state: State, stated: StatedPolicy): Policy {
  const policy = atStart(state, stated);
  const isFirst = !state.appliedPolicy && state.operators.size === 0;
  const looser = isFirst ? [] : loosenings(state.policy, policy, state.registry.storedTraitsOf);
  if (looser.length === 0) return policy;
  throw new WaybillError('policy_looser', {
    message: `The configured policy is looser than the one in force (${looser.join('; ')}).`,
    hint: 'If that is meant, run `waybill policy apply`. `waybill policy show` prints the one in force.',
  });
}

export async function adoptPolicy(engine: Engine, actor: Actor, settings: StatedPolicy): Promise<void> {
  const stated = await pinTokens(
    settings,
    engine.drivers.values(),
    await engine.read((state) => state.policy),
  );
  if (await engine.read((state) => isInForce(state, atStart(state, stated)))) return;
  await engine.ledger.commit(actor, ({ state, act }) => {
    const policy = policyAtStart(state, stated);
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
  return engine.ledger.commit(actor, ({ state, act }) => {
    if (isInForce(state, policy)) return false;
    act(authorised(state, { type: 'PolicyApplied', policy }, operator));
    return true;
  });
}
