import { traitsOf } from '../../chains/traits.js';
import { parseAmount } from '../../core/amounts.js';
import type { ChainNames } from '../../core/driver.js';
import { invalidArgument } from '../../core/errors.js';
import { assetAndAmount } from '../../tools/commands/units.js';

/** A policy's `assets` table. */
export type Limits = Record<string, { per_day: string; ask_above?: string; ask_above_per_payee?: string }>;

/** Little enough to lose. A chain that has no USDC gets as much of its coin as a day's fees may cost. */
export const usualPerDay = ({ id, tokens, native }: ChainNames): string =>
  tokens?.some(({ name }) => name === 'USDC') ? '100USDC' : `${traitsOf(id).feesPerDay}${native.symbol}`;

/** Reads several amounts that were typed on one line. A comma inside a number is left for its own error. */
export const amountsIn = (line: string): string[] =>
  line.split(/(?<=[a-z]\d?)[\s,;]+(?=\d)/i).filter(Boolean);

function byAsset(amounts: readonly string[], info: ChainNames, flag: string): Map<string, string> {
  const found = new Map<string, string>();
  for (const text of amounts) {
    const { asset, amount } = assetAndAmount(text, undefined, info, flag);
    parseAmount(
      amount,
      info.tokens?.find(({ name }) => name === asset)?.decimals ?? info.native.decimals,
      flag,
    );
    if (found.has(asset)) throw invalidArgument(`${flag} gives one asset twice.`, 'Give each asset once.');
    found.set(asset, amount);
  }
  return found;
}

export function limitsOf(info: ChainNames, perDay: readonly string[], askAbove: readonly string[]): Limits {
  const [daily, asked] = [byAsset(perDay, info, '--per-day'), byAsset(askAbove, info, '--ask-above')];
  if (daily.size === 0)
    throw invalidArgument('There is no daily limit.', `Give one, such as ${usualPerDay(info)}.`);
  for (const [asset, amount] of asked) {
    if (Number(amount) <= Number(daily.get(asset))) continue;
    const message = daily.has(asset)
      ? '--ask-above is more than the daily limit, so you would never be asked.'
      : '--ask-above names an asset that has no daily limit.';
    throw invalidArgument(message, 'Give a --per-day that is at least as much.');
  }
  const bounds = (asset: string, limit: string) => ({
    per_day: limit,
    ...(asked.has(asset) && { ask_above: asked.get(asset), ask_above_per_payee: asked.get(asset) }),
  });
  return Object.fromEntries([...daily].map(([asset, limit]) => [asset, bounds(asset, limit)]));
}
