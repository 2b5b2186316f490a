import type { Policy } from '../policy/policy.js';
import { policyView } from './limits-view.js';

type Setting = readonly [name: string, value: string | number | false | undefined];

const listed = (entries: string[] | undefined) => entries && (entries.join(', ') || 'none');

/** What a policy sets on each chain, under the names that config.toml uses. */
export function policySettings(policy: Policy): { chain: string; settings: Setting[] }[] {
  const { chains, depths } = policyView(policy);
  return Object.keys({ ...chains, ...depths }).map((chain) => {
    const rules = chains[chain];
    const bounds = Object.entries(rules?.assets ?? {}).flatMap(
      ([asset, { address, perTransaction, perDay, askAbove, perPurchase, perOriginDay }]): Setting[] => [
        [`assets.${asset}`, address !== asset && address],
        [`assets.${asset}.per_transaction`, perTransaction],
        [`assets.${asset}.per_day`, perDay],
        [`assets.${asset}.ask_above`, askAbove],
        [`assets.${asset}.per_purchase`, perPurchase],
        [`assets.${asset}.per_origin_day`, perOriginDay],
      ],
    );
    const settings: Setting[] = [
      ['max_fee', rules?.maxFee],
      ['fees_per_day', rules?.feesPerDay],
      ['accounts', listed(rules?.accounts)],
      ['recipients', listed(rules?.recipients)],
      ['contract_recipients', listed(rules?.contractRecipients)],
      ['assets', listed(rules?.assets && Object.keys(rules.assets))],
      ...bounds,
      ['origins', listed(rules?.origins)],
      ['sign_in_domains', listed(rules?.signInDomains)],
      ['spenders', listed(rules?.spenders)],
      ['contracts', listed(rules?.contracts)],
      ['allow_deploys', rules?.allowDeploys && 'true'],
      ['max_slippage_bps', rules?.maxSlippageBps],
      ['allow_scripts', rules?.allowScripts && 'true'],
      ['confirmations', depths[chain]?.confirmations],
      ['final_depth', depths[chain]?.finalDepth],
    ];
    return { chain, settings: settings.filter(([, value]) => value !== undefined && value !== false) };
  });
}
