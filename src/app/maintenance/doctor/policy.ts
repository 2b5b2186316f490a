import { type Engine, pinTokens, policyAtStart } from '../../../engine/index.js';
import type { ChainRules, StatedPolicy } from '../../../policy/policy.js';
import { FEATURES } from '../../product.js';
import { type Finding, ok, warning } from './finding.js';

function needingOperator(chain: string, rules: ChainRules): string[] {
  const asked = Object.entries(rules.assets ?? {})
    .filter(([, { askAbove, askAbovePerPayee }]) => (askAbove ?? askAbovePerPayee) !== undefined)
    .map(([key, { name = key }]) => `payments above assets.${name}.ask_above`);
  asked.push(...FEATURES.flatMap(({ leftToOperator }) => leftToOperator?.(chain, rules) || []));
  return asked.map((what) => `${what} on ${chain}`);
}

/** For a home that has no operator: a warning if the policy leaves anything to one. */
export function checkWithoutOperator({ rules, unpinned = [] }: Omit<StatedPolicy, 'depths'>) {
  const asked = [
    ...Object.entries(rules?.chains ?? {}).flatMap(([chain, each]) => needingOperator(chain, each)),
    ...((rules?.dollars?.askAbove ?? rules?.dollars?.askAbovePerPayee) === undefined
      ? []
      : ['payments above dollars.ask_above']),
    ...unpinned
      .filter(({ bounds }) => (bounds.ask_above ?? bounds.ask_above_per_payee) !== undefined)
      .map(({ chain, address, name = address }) => `payments above assets.${name}.ask_above on ${chain}`),
  ];
  if (asked.length === 0) return undefined;
  const message = `This home has no operator, so nobody can approve ${asked.join(', or ')}.`;
  return warning('policy', message, 'Run `waybill operator init`.');
}

/** Throws what would stop a server's start, and applies nothing. */
export async function checkPolicy(engine: Engine, settings: StatedPolicy): Promise<Finding> {
  const current = await engine.read((state) => state.policy);
  const stated = await pinTokens(settings, engine.drivers.values(), current);
  const [rules, hasOperator] = await engine.read(
    (state) => [policyAtStart(state, stated, engine.clock.now()), state.operators.size > 0] as const,
  );
  const unattended = hasOperator ? undefined : checkWithoutOperator({ rules, unpinned: stated.unpinned });
  if (unattended) return unattended;
  if (rules.restricted.length > 0 || rules.dollars) return ok('policy', 'A server can start under it.');
  const hint = 'Set limits under [policy] in config.toml.';
  return warning('policy', 'There is none, so an agent may spend everything.', hint);
}
