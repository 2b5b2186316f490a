import { STABLECOINS } from '../chains/evm/stablecoins.js';
import { assetKey } from '../core/intent.js';
import { boundsIn, DOLLAR_DECIMALS, type DollarRules, type UnpinnedToken } from '../policy/policy.js';
import { invalidConfig } from './invalid.js';
import type { ConfigFile, DollarLimits } from './schema.js';
import { configuredTokens } from './tokens.js';

/** A token that has one of these names counts as a dollar. */
export const DOLLAR_NAMES = ['USDC', 'USDC.e', 'USDbC', 'USDT', 'USDT0', 'DAI', 'USDS', 'PYUSD', 'RLUSD'];

const FIELD = 'policy.dollars';

/** Built-in tokens count on every chain, so that adding a chain or renaming a token opens no way round the limits. */
export function dollarRules(
  { tokens: more = [], ...bounds }: DollarLimits,
  config: ConfigFile,
  unpinned: UnpinnedToken[],
): DollarRules {
  const builtIn = Object.entries(STABLECOINS).flatMap(([id, tokens]) =>
    tokens.map((token) => ({ chain: `eip155:${id}`, ...token })),
  );
  const configured = Object.entries(config.chains ?? {}).flatMap(([chain, section]) =>
    configuredTokens(chain, section).map((token) => ({
      ...builtIn.find((each) => each.chain === chain && each.address === token.address),
      chain,
      ...token,
    })),
  );
  const all = [...builtIn, ...configured];
  const isAmong = (names: string[], name: string) =>
    names.some((each) => each.toLowerCase() === name.toLowerCase());
  const stray = more.find((wanted) => !all.some(({ name }) => isAmong([wanted], name)));
  if (stray) throw invalidConfig(`${FIELD}.tokens lists ${stray}, and no chain has a token of that name.`);
  const tokens: DollarRules['tokens'] = {};
  for (const { chain, name, address, decimals } of all) {
    if (!isAmong([...DOLLAR_NAMES, ...more], name)) continue;
    if (decimals === undefined)
      unpinned.push({
        chain,
        address,
        name,
        field: `${FIELD}, for ${name} on ${chain},`,
        bounds: {},
        isDollar: true,
      });
    else tokens[chain] = { ...tokens[chain], [assetKey(address)]: decimals };
  }
  return { ...boundsIn({ field: FIELD, bounds }, DOLLAR_DECIMALS), tokens };
}
