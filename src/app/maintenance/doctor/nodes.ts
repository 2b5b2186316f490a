import { traitsOf } from '../../../chains/traits.js';
import type { Settings } from '../../../config/settings.js';
import { hasCode } from '../../../core/errors.js';
import { depthsOf } from '../../../policy/policy.js';
import { evmProbes, type Probe, type UsedLane } from '../../../tools/probe.js';
import { type Finding, failure, ok, warning } from './finding.js';

async function runProbe({ name, run }: Probe): Promise<Finding[]> {
  try {
    const { head, payable, cautions = [] } = await run();
    if (cautions.length > 0)
      return cautions.map(([message, hint]) => warning('node', `${name}: ${message}`, hint));
    const serves = payable ? ' It serves all that a payment needs.' : '';
    return [ok('node', `${name}: the chain id is right, and the latest block is ${head.number}.${serves}`)];
  } catch (error) {
    const finding = failure('node', error);
    if (!hasCode(error, 'chain_unreachable')) return [{ ...finding, message: `${name}: ${finding.message}` }];
    const cause = String(error.details.untrustedNodeText ?? '').replace(/^URL 1: /, '');
    const message = `${name}: no usable answer${cause && ` (${JSON.stringify(cause)})`}.`;
    return [{ ...finding, message, hint: 'Start the node, or correct or remove its URL.' }];
  }
}

export async function checkNodes(
  { chains, policy }: Settings,
  featureProbes: readonly Probe[],
  lanes: readonly UsedLane[],
): Promise<Finding[]> {
  const chainProbes = chains.flatMap((chain) => {
    const id = `eip155:${chain.chainId}`;
    return evmProbes(chain, lanes, depthsOf(policy, id, traitsOf(id)));
  });
  const probes = [...chainProbes, ...featureProbes];
  if (probes.length > 0) return (await Promise.all(probes.map(runProbe))).flat();
  const hint = 'To pay on an EVM chain, give it an rpc_url in config.toml.';
  return [warning('node', 'No node is configured. Built-in public ones were not asked.', hint)];
}
