import type { Policy } from '../policy/policy.js';
import { policySettings } from '../queries/policy-settings.js';
import { fields } from '../tools/commands/render.js';

export function policyLines(policy: Policy): string[] {
  const { restricted } = policy;
  const sections = policySettings(policy).flatMap(({ chain, settings }) => {
    const rows = fields(settings);
    return [chain, ...(rows.length > 0 ? rows : ['no bounds']).map((row) => `  ${row}`)];
  });
  return [
    ...sections,
    restricted.length > 0
      ? `Chains of ${restricted.join(' and ')} with no policy are off.`
      : `No ${policy.dollars ? 'other ' : ''}limits: agents have full authority on every configured chain.`,
  ];
}
