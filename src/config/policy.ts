import { validate as isUuid } from 'uuid';
import { parseAddress } from '../chains/evm/address.js';
import { NATIVE, NATIVE_DECIMALS } from '../chains/evm/native.js';
import { namedTokens, parseAsset } from '../chains/evm/tokens.js';
import { isGnoAddress } from '../chains/gno/address.js';
import { GNOT_DECIMALS } from '../chains/gno/coins.js';
import { parseAmount } from '../core/amounts.js';
import { namespaceOf } from '../core/chain.js';
import { WaybillError } from '../core/errors.js';
import { assetKey } from '../core/intent.js';
import { isRecord, parseJson } from '../core/json.js';
import { looksLikeAddress, payeeKey } from '../core/payees.js';
import { describeIssue } from '../core/validation.js';
import { assetRules, type ChainRules, type StatedPolicy, type UnpinnedToken } from '../policy/policy.js';
import { dollarRules } from './dollars.js';
import { asSetting, type Env, invalidConfig, variable } from './invalid.js';
import { type ConfigFile, PolicySection } from './schema.js';
import { chainIdOf, configuredTokens } from './tokens.js';

const VARIABLE = 'CRYPTO_MCP_TRANSFER_POLICY';

function fromVariable(text: string): PolicySection {
  const json = parseJson(text);
  const policy = PolicySection.safeParse(json);
  if (policy.success) return policy.data;
  const example =
    '{"eip155:1":{"max_fee":"0.001","assets":{"native":{"per_transaction":"0.05","per_day":"0.2"}}}}';
  const hint = `Restate it in Waybill's format, such as ${example}.`;
  if (json === undefined && /"(eip155|gno):/.test(text))
    throw invalidConfig(`${VARIABLE} is not valid JSON, which allows no comments or trailing commas.`, hint);
  if (isRecord(json) && Object.keys(json).some((key) => /^(eip155:|gno:|dollars$)/.test(key))) {
    throw invalidConfig(`In ${VARIABLE}, ${describeIssue(policy.error)}.`, hint);
  }
  throw new WaybillError('foreign_format', {
    message: `${VARIABLE} is not a Waybill policy in JSON. If it is mcp-wallet's, that format cannot be read, and a guess could loosen it.`,
    hint,
  });
}

function gnoParty(text: string, field: string): string {
  if (isGnoAddress(text) || /^gno\.land\/r\/[\w./-]+$/.test(text)) return text;
  throw invalidConfig(`${field} is neither a gno.land address nor a realm's path.`);
}

const sorted = (entries: string[] | undefined) => entries && [...new Set(entries)].sort();

type Section = PolicySection['chains'][string];

const EVM_ONLY = [
  'contract_recipients',
  'spenders',
  'contracts',
  'allow_deploys',
  'max_slippage_bps',
  'origins',
  'sign_in_domains',
] as const;

/** Tokens whose decimals our table lacks go to `unpinned`. */
function assetsOf(
  chain: string,
  section: Section,
  config: ConfigFile,
  unpinned: UnpinnedToken[],
): ChainRules['assets'] {
  if (!section.assets) return undefined;
  const isGno = namespaceOf(chain) === 'gno';
  const tokens = isGno ? [] : namedTokens(chainIdOf(chain), configuredTokens(chain, config.chains?.[chain]));
  const assets: NonNullable<ChainRules['assets']> = {};
  const seen = new Set<string>();
  for (const [key, bounds] of Object.entries(section.assets)) {
    const field = `policy."${chain}".assets.${key}`;
    if (key === NATIVE) {
      if (bounds.per_purchase ?? bounds.per_origin_day)
        throw invalidConfig(`${field} has a limit on purchases, which are paid in tokens only.`);
      assets[NATIVE] = assetRules({ field, bounds }, isGno ? GNOT_DECIMALS : NATIVE_DECIMALS);
      continue;
    }
    if (isGno) throw invalidConfig(`${field} is not known: a gno.land chain has only assets.native.`);
    const address = parseAsset({ id: chain, chainId: chainIdOf(chain), tokens }, key, field);
    if (seen.has(address))
      throw invalidConfig(`${field} is a token that is already listed.`, 'Keep one of them.');
    seen.add(address);
    const { name, decimals } = tokens.find((token) => token.address === address) ?? {};
    if (decimals === undefined) unpinned.push({ chain, address, field, name, bounds });
    else assets[assetKey(address)] = assetRules({ field, name, bounds }, decimals);
  }
  return assets;
}

function chainRules(chain: string, section: Section, assets: ChainRules['assets']): ChainRules {
  const isGno = namespaceOf(chain) === 'gno';
  const evmParty = (text: string, field: string) => parseAddress(text, field, chainIdOf(chain));
  const [decimals, party] = isGno ? [GNOT_DECIMALS, gnoParty] : [NATIVE_DECIMALS, evmParty];
  const field = (name: string) => `policy."${chain}".${name}`;
  const list = (name: 'accounts' | 'recipients' | 'contract_recipients' | 'spenders' | 'contracts') => {
    const entries = section[name]?.map((entry, index) => {
      if (name.endsWith('recipients') && !looksLikeAddress(entry)) return payeeKey(entry);
      return (
        name === 'accounts' && isUuid(entry) ? entry : party(entry, field(`${name}[${index}]`))
      ).toLowerCase();
    });
    return sorted(entries);
  };
  const fee = (name: 'max_fee' | 'fees_per_day') => {
    const text = section[name];
    return text === undefined ? undefined : `${parseAmount(text, decimals, field(name))}`;
  };
  const stray = (isGno ? EVM_ONLY : (['allow_scripts'] as const)).find((name) => section[name] !== undefined);
  if (stray) throw invalidConfig(`${field(stray)} is for ${isGno ? 'EVM' : 'gno.land'} chains.`);
  return {
    feeDecimals: decimals,
    maxFee: fee('max_fee'),
    feesPerDay: fee('fees_per_day'),
    allowScripts: section.allow_scripts || undefined,
    accounts: list('accounts'),
    recipients: list('recipients'),
    contractRecipients: list('contract_recipients'),
    origins: sorted(section.origins),
    signInDomains: sorted(section.sign_in_domains),
    spenders: list('spenders'),
    contracts: list('contracts'),
    allowDeploys: section.allow_deploys || undefined,
    maxSlippageBps: section.max_slippage_bps,
    assets,
  };
}

export function statedPolicy(config: ConfigFile, env: Env): StatedPolicy {
  const text = variable(env, VARIABLE);
  const fromEnv = text === undefined ? undefined : fromVariable(text);
  if (fromEnv && config.policy)
    throw invalidConfig(`Both ${VARIABLE} and config.toml state a policy.`, 'Keep one of them.');
  const depths: StatedPolicy['depths'] = {};
  for (const [chain, { confirmations, final_depth: finalDepth }] of Object.entries(config.chains ?? {})) {
    if (confirmations || finalDepth)
      depths[chain] = { ...(confirmations && { confirmations }), ...(finalDepth && { finalDepth }) };
  }
  const section = fromEnv ?? config.policy;
  if (!section) return { depths };
  return asSetting(() => {
    const unpinned: UnpinnedToken[] = [];
    const chains = Object.entries(section.chains).map(
      ([chain, rules]) =>
        [chain, chainRules(chain, rules, assetsOf(chain, rules, config, unpinned))] as const,
    );
    // mcp-wallet's variable, and an empty table, turn off every EVM chain that they do not name.
    const families = Object.keys(section.chains).map(namespaceOf);
    const dollars = section.dollars && dollarRules(section.dollars, config, unpinned);
    if (fromEnv || (chains.length === 0 && !dollars)) families.push('eip155');
    return {
      rules: {
        restricted: [...new Set(families)].sort(),
        chains: Object.fromEntries(chains),
        ...(dollars && { dollars }),
      },
      depths,
      ...(unpinned.length > 0 && { unpinned }),
    };
  });
}
