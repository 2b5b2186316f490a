import { formatAmount, normaliseAmount, parseAmount } from '../../core/amounts.js';
import type { ChainNames } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';

/** A bare number means wei to some tools and whole coins to others, so the CLI takes none. */
export function inWholeUnits(
  text: string,
  { id, native: { symbol, decimals }, tokens = [] }: ChainNames,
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
  const names = flag === '--max-fee' ? [] : tokens.map(({ name }) => name);
  throw new WaybillError('invalid_amount', {
    message: `${flag} needs a unit that ${id} has: ${[...new Set([symbol, 'native', 'gwei', 'wei', ...names])].join(', ')}.`,
    hint: `Write it as, for example, 0.25${symbol} or 30gwei.`,
  });
}

/** A person may call the coin by its symbol, as every result does. No token can have that name. */
export const assetNamed = (text: string, { native }: ChainNames): string =>
  ['native', native.symbol.toLowerCase()].includes(text.toLowerCase()) ? 'native' : text;

/** The asset and the amount of a payment. A token's name, as a unit, stands for `--asset` too. */
export function assetAndAmount(text: string, given: string | undefined, info: ChainNames, flag = '--amount') {
  const [, number = '', unit = ''] = /^([^a-z]*?)\s*([a-z].*)?$/is.exec(text.trim()) ?? [];
  const find = (word: string) =>
    info.tokens?.find(({ name, address }) =>
      [name, address].some((each) => each.toLowerCase() === word.toLowerCase()),
    );
  const asset = assetNamed(given ?? find(unit)?.name ?? 'native', info);
  if (asset === 'native') return { asset, amount: inWholeUnits(text, info, flag) };
  const token = find(asset);
  // An unknown name is passed on, because the driver's refusal lists the names that it knows.
  const isUnknown = !token && !/^0x/i.test(asset);
  if (isUnknown || /^tokens?$/i.test(unit) || (token && find(unit)?.address === token.address))
    return { asset, amount: normaliseAmount(number, parseAmount, flag) };
  const wanted = token?.name ?? 'tokens';
  throw new WaybillError('invalid_amount', {
    message: `${flag} needs the unit of that asset: ${wanted}.`,
    hint: `Write it in whole tokens, as in 12.5${wanted}.`,
  });
}
