import { WaybillError } from './errors.js';
import { LIMITS } from './limits.js';

const DECIMAL = /^(\d+)(?:\.(\d+))?$/;
const MAX_BASE_UNITS = 2n ** 256n - 1n;

/** Far above the supply of any token in use, so an allowance of this much can only stand for "no limit". */
export const UNLIMITED = 2n ** 128n - 1n;

function invalid(field: string, problem: string): WaybillError {
  return new WaybillError('invalid_amount', {
    message: `${field} ${problem}.`,
    hint: 'Write amounts as decimal strings with a dot and no separators, such as "1000" or "0.25".',
  });
}

function describe(text: string): string {
  if (text.startsWith('-')) return 'is negative';
  if (text.includes(',')) return 'has a comma, which could mean either thousands or decimals';
  return 'is not a plain decimal number';
}

/** Exact: an amount that would need rounding is refused. */
export function parseAmount(text: string, decimals: number, field = 'amount'): bigint {
  if (text.length > LIMITS.amountChars) throw invalid(field, 'is too long');
  const [, whole, digits = ''] = DECIMAL.exec(text) ?? [];
  if (whole === undefined) throw invalid(field, describe(text));
  const fraction = digits.replace(/0+$/, '');
  if (fraction.length > decimals) throw invalid(field, `has more than ${decimals} decimals`);
  const baseUnits = BigInt(whole + fraction.padEnd(decimals, '0'));
  if (baseUnits > MAX_BASE_UNITS) throw invalid(field, 'is too large');
  return baseUnits;
}

export function parsePositiveAmount(text: string, decimals: number, field = 'amount'): bigint {
  const baseUnits = parseAmount(text, decimals, field);
  if (baseUnits === 0n) throw invalid(field, 'is zero');
  return baseUnits;
}

export function formatAmount(baseUnits: bigint | string, decimals: number): string {
  const digits = baseUnits.toString().padStart(decimals + 1, '0');
  const point = digits.length - decimals;
  const fraction = digits.slice(point).replace(/0+$/, '');
  return fraction === '' ? digits.slice(0, point) : `${digits.slice(0, point)}.${fraction}`;
}

/** Checks and normalises an amount of an asset whose decimals are not yet known. */
export function normaliseAmount(text: string, parse = parseAmount, field = 'amount'): string {
  const decimals = text.split('.')[1]?.replace(/0+$/, '').length ?? 0;
  return formatAmount(parse(text, decimals, field), decimals);
}

export const sum = (amounts: readonly (bigint | string)[]): bigint =>
  amounts.reduce<bigint>((total, amount) => total + BigInt(amount), 0n);

/** The flows must all be of one asset. */
export const totalOf = (flows: readonly { amountBaseUnits: string }[]): bigint =>
  sum(flows.map(({ amountBaseUnits }) => amountBaseUnits));

export function min(first: bigint, ...others: (bigint | undefined)[]): bigint {
  return others.reduce<bigint>((low, next) => (next !== undefined && next < low ? next : low), first);
}

export function max(first: bigint, ...others: (bigint | undefined)[]): bigint {
  return others.reduce<bigint>((high, next) => (next !== undefined && next > high ? next : high), first);
}
