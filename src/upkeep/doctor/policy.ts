import { pinTokens } from '../../engine/control/pinning.js';
import { policyAtStart } from '../../engine/control/policies.js';
import type { Engine } from '../../engine/engine.js';
import type { StatedPolicy } from '../../policy/policy.js';
import { type Finding, ok, warning } from './finding.js';

/** Throws what would stop a server's start, and applies nothing. */
export async function checkPolicy({ ledger, drivers }: Engine, settings: StatedPolicy): Promise<Finding> {
  const stated = await pinTokens(settings, drivers.values(), await ledger.read((state) => state.policy));
  const { restricted } = await ledger.read((state) => policyAtStart(state, stated));
  if (restricted.length > 0) return ok('policy', 'A server can start under it.');
  return warning(
    'policy',
    'There is none, so an agent may spend everything.',
    'Set limits under [policy] in config.toml.',
  );
}
