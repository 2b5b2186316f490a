import { validate as isUuid } from 'uuid';
import { parseAddress } from '../chains/evm/address.js';
import { NATIVE, NATIVE_DECIMALS } from '../chains/evm/native.js';
import { isGnoAddress } from '../chains/gno/address.js';
import { GNOT_DECIMALS } from '../chains/gno/coins.js';
import { parseAmount } from '../core/amounts.js';
import { namespaceOf } from '../core/chain-id.js';
import { WaybillError } from '../core/errors.js';
import { isRecord, parseJson } from '../core/json.js';
import { describeIssue } from '../core/validation.js';
import type { ChainRules, StatedPolicy } from '../policy/policy.js';
import { type Env, invalidConfig, variable } from './invalid.js';
import { type ConfigFile, PolicySection } from './schema.js';

const VARIABLE = 'CRYPTO_MCP_TRANSFER_POLICY';

function fromVariable(text: string): PolicySection {
  const json = parseJson(text);
  const policy = PolicySection.safeParse(json);
  if (policy.success) return policy.data;
  const example =
    '{"eip155:1":{"max_fee":"0.001","assets":{"native":{"per_transaction":"0.05","per_day":"0.2"}}}}';
  const hint = `Restate it in Waybill's format, such as ${example}.`;
  if (isRecord(json) && Object.keys(json).some((key) => /^(eip155|gno):/.test(key))) {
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

function chainRules(chain: string, section: PolicySection[string]): ChainRules {
  const [decimals, party] =
    namespaceOf(chain) === 'gno' ? [GNOT_DECIMALS, gnoParty] : [NATIVE_DECIMALS, parseAddress];
  const field = (name: string) => `policy."${chain}".${name}`;
  const amount = (text: string | undefined, name: string) =>
    text === undefined ? undefined : parseAmount(text, decimals, field(name)).toString();
  const list = (name: 'accounts' | 'recipients') => {
    const entries = section[name]?.map((entry, index) =>
      (name === 'accounts' && isUuid(entry) ? entry : party(entry, field(`${name}[${index}]`))).toLowerCase(),
    );
    return entries && [...new Set(entries)].sort();
  };
  if (section.allow_scripts !== undefined && namespaceOf(chain) !== 'gno')
    throw invalidConfig(`${field('allow_scripts')} is for gno.land chains.`);
  const native = section.assets?.native;
  const bounds = native && {
    decimals,
    perTransaction: amount(native.per_transaction, 'assets.native.per_transaction'),
    perDay: amount(native.per_day, 'assets.native.per_day'),
    askAbove: amount(native.ask_above, 'assets.native.ask_above'),
  };
  return {
    feeDecimals: decimals,
    maxFee: amount(section.max_fee, 'max_fee'),
    allowScripts: section.allow_scripts || undefined,
    accounts: list('accounts'),
    recipients: list('recipients'),
    assets: section.assets && (bounds ? { [NATIVE]: bounds } : {}),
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
  try {
    const chains = Object.entries(section).map(
      ([chain, rules]) => [chain, chainRules(chain, rules)] as const,
    );
    // mcp-wallet's variable, and an empty table, turn off every EVM chain that they do not name.
    const families = [
      ...Object.keys(section).map(namespaceOf),
      ...(fromEnv || chains.length === 0 ? ['eip155'] : []),
    ];
    return {
      rules: { restricted: [...new Set(families)].sort(), chains: Object.fromEntries(chains) },
      depths,
    };
  } catch (error) {
    throw error instanceof WaybillError ? invalidConfig(error.message, error.hint) : error;
  }
}
