import type { Policy } from '../policy/policy.js';
import { boundSettings, policyView } from './limits-view.js';

type Setting = readonly [name: string, value: string | number | false | undefined];

const listed = (entries: string[] | undefined) => entries && (entries.join(', ') || 'none');

/** What a policy sets on each chain, and on `dollars`, under the names that config.toml uses. */
export function policySettings(policy: Policy): { chain: string; settings: Setting[] }[] {
  const { chains, depths, dollars } = policyView(policy);
  const sections = Object.keys({ ...chains, ...depths }).map((chain) => {
    const rules = chains[chain];
    const bounds = Object.entries(rules?.assets ?? {}).flatMap(([asset, view]): Setting[] => [
      [`assets.${asset}`, view.address !== asset && view.address],
      ...boundSettings(view).map(([name, value]): Setting => [`assets.${asset}.${name}`, value]),
    ]);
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
  if (!dollars) return sections;
  const tokens = Object.entries(dollars.tokens).map(
    ([chain, each]): Setting => [`tokens on ${chain}`, listed(Object.keys(each))],
  );
  return [...sections, { chain: 'dollars', settings: [...boundSettings(dollars), ...tokens] }];
}
