import { formatAmount, parseAmount } from '../core/amounts.js';
import type { ChainInfo } from '../core/driver.js';
import { WaybillError } from '../core/errors.js';

/** A bare number means wei to some tools and whole coins to others, so the CLI takes none. */
export function inWholeUnits(
  text: string,
  { id, native: { symbol, decimals } }: ChainInfo,
  flag: string,
): string {
  const [, number = '', unit = ''] = /^(.*?)\s*([a-z]*)$/is.exec(text.trim()) ?? [];
  const units = new Map([
    [symbol.toLowerCase(), decimals],
    ['native', decimals],
    ['gwei', 9],
    ['wei', 0],
  ]);
  if (symbol === 'ETH') units.set('ether', decimals);
  const scale = units.get(unit.toLowerCase());
  if (scale !== undefined) return formatAmount(parseAmount(number, scale, flag), decimals);
  throw new WaybillError('invalid_amount', {
    message: `${flag} needs a unit that ${id} has: ${[...new Set([symbol, 'native', 'gwei', 'wei'])].join(', ')}.`,
    hint: `Write it as, for example, 0.25${symbol} or 30gwei.`,
  });
}
