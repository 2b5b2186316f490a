import { policyView } from '../operations/limits-view.js';
import type { Policy } from '../policy/policy.js';
import { fields } from './render.js';

export function policyLines(policy: Policy): string[] {
  const { restricted, chains, depths } = policyView(policy);
  const listed = (entries: string[] | undefined) => entries && (entries.join(', ') || 'none');
  const sections = Object.keys({ ...chains, ...depths }).flatMap((chain) => {
    const {
      maxFee,
      accounts,
      recipients,
      assets,
      allowScripts,
      spenders,
      contracts,
      allowDeploys,
      maxSlippageBps,
    } = chains[chain] ?? {};
    const bounds = Object.entries(assets ?? {}).flatMap(
      ([asset, { address, perTransaction, perDay, askAbove }]) => [
        [`assets.${asset}`, address !== asset && address] as const,
        [`assets.${asset}.per_transaction`, perTransaction] as const,
        [`assets.${asset}.per_day`, perDay] as const,
        [`assets.${asset}.ask_above`, askAbove] as const,
      ],
    );
    const rows = fields([
      ['max_fee', maxFee],
      ['accounts', listed(accounts)],
      ['recipients', listed(recipients)],
      ['assets', listed(assets && Object.keys(assets))],
      ...bounds,
      ['spenders', listed(spenders)],
      ['contracts', listed(contracts)],
      ['allow_deploys', allowDeploys && 'true'],
      ['max_slippage_bps', maxSlippageBps],
      ['allow_scripts', allowScripts && 'true'],
      ['confirmations', depths[chain]?.confirmations],
      ['final_depth', depths[chain]?.finalDepth],
    ]);
    return [chain, ...(rows.length > 0 ? rows : ['no bounds']).map((row) => `  ${row}`)];
  });
  return [
    ...sections,
    restricted.length > 0
      ? `Chains of ${restricted.join(' and ')} with no policy are off.`
      : 'No limits: agents have full authority on every configured chain.',
  ];
}
