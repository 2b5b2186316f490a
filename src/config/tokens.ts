import { parseAddress } from '../chains/evm/address.js';
import { rulesFor } from '../chains/evm/rules.js';
import type { NamedToken } from '../core/driver.js';
import { asSetting, invalidConfig } from './invalid.js';
import type { ChainSection } from './schema.js';

export const chainIdOf = (chain: string): number => Number(chain.slice('eip155:'.length));

/** Names are compared without case, because the CLI also takes them as units, as in 200usdc. */
export function configuredTokens(chain: string, section: ChainSection = {}): NamedToken[] {
  const coin = section.native_symbol ?? rulesFor(chainIdOf(chain)).symbol;
  const taken = new Set(['native', 'ether', 'gwei', 'wei', 'token', 'tokens', coin.toLowerCase()]);
  return Object.entries(section.tokens ?? {}).map(([name, text]) => {
    const field = `chains."${chain}".tokens.${name}`;
    if (taken.has(name.toLowerCase()))
      throw invalidConfig(`${field} has the name of the native coin, a unit or another token.`, 'Rename it.');
    taken.add(name.toLowerCase());
    return { name, address: asSetting(() => parseAddress(text, field, chainIdOf(chain))) };
  });
}
