import {
  type AbiFunction,
  type AbiParameter,
  decodeAbiParameters,
  encodeFunctionData,
  type Hex,
  parseAbiItem,
  toFunctionSignature,
} from 'viem';
import { z } from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { parseJson } from '../../core/json.js';
import { LIMITS } from '../../core/limits.js';
import { counted, excerpt } from '../../core/text.js';
import { parseAddress } from './address.js';

export const FunctionArgument = z.string().max(1024);

/** A model may write a number, a boolean or a list as itself. One that JSON has rounded stays a number, and is refused. */
const asText = (value: unknown) =>
  typeof value === 'boolean' || Number.isSafeInteger(value) || Array.isArray(value)
    ? JSON.stringify(value)
    : value;

export const Args = z
  .array(
    z.preprocess(
      asText,
      z
        .string('must be a string: a JSON number can be rounded, and a tuple is written as a list')
        .max(2 + 2 * LIMITS.calldataBytes),
    ),
  )
  .max(64);

type Value = string | Value[];

/** As Solidity writes it, or with its results in brackets of their own, as in `balanceOf(address)(uint256)`. */
export function parseFunction(text: string): AbiFunction {
  const signature = text
    .trim()
    .replace(/;$/, '')
    .replace(/^(function\s+)?/, 'function ')
    .replace(/\s+/g, ' ')
    .replace(/\) ?\(/, ') returns (');
  try {
    const item = parseAbiItem(signature);
    if (item.type === 'function') return item;
  } catch {
    // The parser's own message quotes the text.
  }
  throw invalidArgument('function is not a signature such as "deposit(uint256,address)".');
}

/** The types of a list's or a tuple's parts. Undefined for any other type. */
function partsOf(parameter: AbiParameter, given: number): readonly AbiParameter[] | undefined {
  const [, type, size] = /^(.*)\[(\d*)\]$/.exec(parameter.type) ?? [];
  if (type === undefined) return 'components' in parameter ? parameter.components : undefined;
  return Array.from({ length: size ? Math.min(Number(size), given + 1) : given }, () => ({
    ...parameter,
    type,
  }));
}

function scalarOf(type: string, text: string, field: string): unknown {
  const refuse = (wanted: string) => invalidArgument(`${field} is not ${wanted}, as its type ${type} needs.`);
  const [, family, size] = /^(u?int|bytes)(\d*)$/.exec(type) ?? [];
  if (type === 'address') return parseAddress(text, field);
  if (type === 'string') return text;
  if (type === 'bool') {
    if (!/^(true|false)$/.test(text)) throw refuse('true or false');
    return text === 'true';
  }
  if (family === 'bytes') {
    if (!new RegExp(`^0x([0-9a-f]{2})${size ? `{${size}}` : '*'}$`, 'i').test(text))
      throw refuse(`0x and ${size || 'whole'} bytes in hex`);
    return text.toLowerCase();
  }
  if (!family) throw invalidArgument(`The type ${type} is not supported.`, 'Give the calldata as data.');
  const wrap = family === 'int' ? BigInt.asIntN : BigInt.asUintN;
  if (
    !/^(-?\d{1,78}|0x[0-9a-f]{1,64})$/i.test(text) ||
    wrap(Number(size || 256), BigInt(text)) !== BigInt(text)
  )
    throw refuse('a whole number in range, in base units');
  return BigInt(text);
}

function valueIn(parameter: AbiParameter, given: unknown, field: string): unknown {
  const list = typeof given === 'string' ? parseJson(given) : given;
  const parts = partsOf(parameter, Array.isArray(list) ? list.length : 0);
  if (!parts) {
    const text = Array.isArray(given) ? undefined : asText(given);
    if (typeof text !== 'string')
      throw invalidArgument(`${field} must be a string, since a JSON number can be rounded.`);
    return scalarOf(parameter.type, text, field);
  }
  if (!Array.isArray(list) || list.length !== parts.length)
    throw invalidArgument(`${field} is not a JSON list of the length that its type ${parameter.type} needs.`);
  return parts.map((part, index) => valueIn(part, list[index], `${field}[${index}]`));
}

const shown = (value: unknown): Value => (Array.isArray(value) ? value.map(shown) : `${value}`);

/** The calldata, with the one spelling of its signature and arguments. Parameters lose their names, which nothing vouches for. */
export function encodeCall(
  item: AbiFunction,
  given: readonly unknown[],
): { function: string; args: string; data: Hex } {
  const { inputs } = item;
  if (given.length !== inputs.length)
    throw invalidArgument(`${item.name} takes ${counted(inputs.length, 'argument')}, not ${given.length}.`);
  const args = inputs.map((input, index) => valueIn(input, given[index], `args[${index}]`));
  return {
    function: toFunctionSignature(item),
    args: JSON.stringify(shown(args)),
    data: encodeFunctionData({ abi: [item], args }),
  };
}

/** Numbers become decimal strings. */
function resultIn(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(resultIn);
  if (typeof value === 'object' && value !== null)
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, resultIn(each)]));
  return typeof value === 'boolean' ? value : excerpt(`${value}`);
}

/** One result is given as itself, and several as a list. Undefined if the data does not have those types. */
export function decodeResult({ outputs }: AbiFunction, data: Hex): unknown {
  try {
    const values = decodeAbiParameters(outputs, data);
    return resultIn(values.length === 1 ? values[0] : values);
  } catch {
    return undefined;
  }
}
