import { z } from 'zod';
import { parseAddress } from '../../chains/evm/address.js';
import { fieldsIn } from '../../chains/evm/messages.js';
import { invalidArgument } from '../../core/errors.js';
import type { Call } from '../../core/intent.js';
import { isRecord, parseJson } from '../../core/json.js';
import { LIMITS } from '../../core/limits.js';
import type { TypedData } from '../../core/message.js';
import { scrub } from '../../core/text.js';
import { parseInput } from '../../tools/tool.js';

const MAX_DEPTH = 8;
const ATOMIC = /^(address|bool|string|bytes\d*|u?int\d*)$/;
const DOMAIN_FIELDS = fieldsIn(
  'string name,string version,uint256 chainId,address verifyingContract,bytes32 salt',
);

const Name = z.string().regex(/^(?!__proto__$)[A-Za-z_]\w{0,63}$/, 'is not a name');

const Given = z.object({
  domain: z.record(z.string(), z.unknown()).default({}),
  types: z.record(
    Name,
    z.array(
      z.object({ name: Name, type: z.string().regex(/^\w{1,64}(\[\d{0,4}\]){0,4}$/, 'is not a type') }),
    ),
  ),
  primaryType: Name,
  message: z.record(z.string(), z.unknown()),
});

type Value = Call[string];

const invalid = (path: string, problem: string) => invalidArgument(`In typedData, ${path} ${problem}.`);

function integerOf(value: unknown, type: string, path: string): string {
  const bits = Number(/\d*$/.exec(type)?.[0]);
  if (!(bits > 0 && bits <= 256 && bits % 8 === 0)) throw invalid(path, 'has a type that EIP-712 does not');
  const isExact =
    Number.isSafeInteger(value) ||
    (typeof value === 'string' && /^(-?\d{1,78}|0x[\da-f]{1,64})$/i.test(value));
  if (!isExact) throw invalid(path, 'is not a whole number. Give a large one as a string');
  const number = BigInt(value as string | number);
  const fitted = type.startsWith('u') ? BigInt.asUintN(bits, number) : BigInt.asIntN(bits, number);
  if (fitted !== number) throw invalid(path, `does not fit ${type}`);
  return `${number}`;
}

function atomOf(value: unknown, type: string, path: string): Value {
  if (type.includes('int')) return integerOf(value, type, path);
  if (type === 'bool' && typeof value === 'boolean') return value;
  if (typeof value !== 'string' || type === 'bool') throw invalid(path, `is not a ${type}`);
  if (type === 'string') return value;
  if (type === 'address') return parseAddress(value, `In typedData, ${path}`);
  const size = Number(type.slice('bytes'.length) || (value.length - 2) / 2);
  const isSized = value.length === 2 + 2 * size && (type === 'bytes' || (size >= 1 && size <= 32));
  if (!isSized || !/^0x([\da-f]{2})*$/i.test(value)) throw invalid(path, `is not ${type} in hex`);
  return value.toLowerCase();
}

/**
 * Typed data as it is hashed, in one spelling. What the types do not declare is not hashed, so it is taken out, and
 * `unhashed` names it.
 */
export function normaliseTypedData(input: unknown): { typedData: TypedData; unhashed: string[] } {
  // The library's callers give big integers, as viem does.
  const json = JSON.stringify(input, (_name, value) => (typeof value === 'bigint' ? `${value}` : value));
  if (json.length > LIMITS.signedMessageChars)
    throw invalid('the whole', `is longer than ${LIMITS.signedMessageChars} characters`);
  const given = parseInput(z.object({ typedData: Given }), { typedData: parseJson(json) }).typedData;
  const declared = new Map(
    Object.entries({
      EIP712Domain: DOMAIN_FIELDS.filter(({ name }) => given.domain[name] != null),
      ...given.types,
    }),
  );
  const types: TypedData['types'] = {};
  const unhashed: string[] = [];

  /** Adds a struct and those that it refers to. A type is part of the hash even if it occurs only in an empty list. */
  function addType(type: string, path: string): void {
    const name = type.replace(/\[.*/, '');
    const fields = declared.get(name);
    if (ATOMIC.test(name) ? !fields : Object.hasOwn(types, name)) return;
    // A struct named like an atomic type would be read in two ways.
    if (!fields || /^(address|bool|string)$|^(bytes|u?int)/.test(name))
      throw invalid(path, `has the type ${name}, which is not declared as a struct`);
    if (new Set(fields.map((field) => field.name)).size < fields.length)
      throw invalid(`types.${name}`, 'has a field twice');
    types[name] = fields;
    for (const field of fields) addType(field.type, `types.${name}.${field.name}`);
  }

  function normalise(value: unknown, type: string, path: string, depth: number): Value {
    if (depth > MAX_DEPTH) throw invalid(path, 'is nested too deeply');
    const [, item, length] = /^(.*)\[(\d*)\]$/.exec(type) ?? [];
    if (item === undefined)
      return ATOMIC.test(type) ? atomOf(value, type, path) : struct(value, type, path, depth);
    if (!Array.isArray(value) || (length && value.length !== Number(length)))
      throw invalid(path, `is not a ${type}`);
    return value.map((each, index) => normalise(each, item, `${path}[${index}]`, depth + 1));
  }

  function struct(value: unknown, type: string, path: string, depth = 0): Call {
    const fields = types[type] ?? [];
    if (!isRecord(value)) throw invalid(path, 'is not an object');
    const extra = Object.keys(value).filter(
      (key) => value[key] != null && !fields.some(({ name }) => name === key),
    );
    unhashed.push(...extra.map((key) => `${path}.${scrub(key)}`));
    return Object.fromEntries(
      fields.map(({ name, type }) => [name, normalise(value[name], type, `${path}.${name}`, depth + 1)]),
    );
  }

  const { primaryType } = given;
  if (primaryType === 'EIP712Domain' || ATOMIC.test(primaryType))
    throw invalid('primaryType', 'is not a struct of the message');
  addType('EIP712Domain', 'domain');
  addType(primaryType, 'primaryType');
  const sorted = Object.fromEntries(Object.entries(types).sort(([a], [b]) => (a < b ? -1 : 1)));
  const [domain, message] = [
    struct(given.domain, 'EIP712Domain', 'domain'),
    struct(given.message, primaryType, 'message'),
  ];
  return { typedData: { primaryType, domain, message, types: sorted }, unhashed };
}

/** One value to a line, each field of a type on one, and invisible characters spelt out. */
export const printTypedData = (typedData: TypedData): string =>
  JSON.stringify(typedData, null, 2)
    .replace(/\{\s+("name": "\w+",)\s+("type": "[\w[\]]+")\s+\}/g, '{ $1 $2 }')
    .replace(/\p{Cf}/gu, (char) =>
      char.replace(/./g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    );
