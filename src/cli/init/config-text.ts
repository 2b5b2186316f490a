import { traitsOf } from '../../chains/traits.js';
import type { ChainNames } from '../../core/driver.js';
import type { Limits } from './limits.js';

function policyText({ id, native }: ChainNames, limits: Limits): string {
  const assets = Object.entries(limits).map(
    ([asset, { per_day, ask_above, ask_above_per_payee }]) => `
[policy."${id}".assets.${asset}]${asset === 'native' ? `  # ${native.symbol}` : ''}
# The most that each account may pay in any 24 hours.
per_day = "${per_day}"
# A larger payment waits for \`waybill requests approve\`.
${ask_above === undefined ? `# ask_above = "${per_day}"` : `ask_above = "${ask_above}"`}
# So does one that brings a single recipient's total for 24 hours above this.
${ask_above_per_payee === undefined ? `# ask_above_per_payee = "${per_day}"` : `ask_above_per_payee = "${ask_above_per_payee}"`}
`,
  );
  return `# Agents may pay only in the assets below, and on no other EVM chain. Amounts are in whole units.
# After a change, run \`waybill policy apply\`. A looser policy needs the operator's passphrase.
[policy."${id}"]
# recipients = ["0x..."]  # Pay nobody else.
# The most that each account may spend on network fees in any 24 hours, in ${native.symbol}, on top of its payments.
fees_per_day = "${traitsOf(id).feesPerDay}"
${assets.join('')}`;
}

/** A first config.toml. With no `limits` it has no policy. */
export const configText = (info: ChainNames, rpcUrl: string, limits: Limits | undefined): string =>
  `# Waybill's settings. docs/configuration.md lists them all.

[chains."${info.id}"]  # ${info.name}
# Keep this file private if the URL holds an API key. For failover, give a list as rpc_urls.
rpc_url = ${JSON.stringify(rpcUrl)}

${limits ? policyText(info, limits) : '# There is no policy, so an agent may spend everything.\n'}`;
