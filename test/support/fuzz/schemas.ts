import fc from 'fast-check';
import { expect } from 'vitest';
import { TOOLSETS } from '../../../src/app/toolsets.js';
import { ALL_TOOLS } from '../tools.js';
import { anyText } from './holds.js';

/** The gno tools have their own test, since their built-in profiles must give way to stand-ins. */
export const everyTool = ({ chain, api }) => ({
  args: ['mcp', '--tools', TOOLSETS.filter((name) => name !== 'gno').join(',')],
  // The swap tools would otherwise reach their default public nodes and service.
  env: {
    PARASWAP_ALLOWED_CHAINS: `${chain.chainId}`,
    [`PARASWAP_RPC_URLS_${chain.chainId}`]: chain.url,
    PARASWAP_API_URL: api.url,
  },
});

/** The general errors that a sound disk can give. `internal_error` is never acceptable. */
const GENERAL = ['invalid_arguments'];

const isDeclared = (tool, code) =>
  [...GENERAL, ...ALL_TOOLS.find(({ name }) => name === tool).errors].includes(code);

/** Calls a tool, and checks that an error is one that the tool declares. */
export async function declaredOutcome(server, tool, input) {
  const result = await server.attempt(tool, input);
  const { error } = result;
  if (error) {
    expect(error).toMatchObject({ message: expect.any(String), hint: expect.any(String) });
    expect(isDeclared(tool, error.code), `${tool} does not declare ${JSON.stringify(error)}`).toBe(true);
  }
  return result;
}

function anyOfType(schema, known) {
  const { type, minimum = 0, minLength = 0, maxLength = 40 } = schema;
  if ('const' in schema) return fc.constant(schema.const);
  if (schema.enum) return fc.constantFrom(...schema.enum);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return fc.oneof(...choices.map((choice) => fitting(choice, known)));
  if (type === 'null') return fc.constant(null);
  if (type === 'boolean') return fc.boolean();
  if (type === 'integer') return fc.integer({ min: minimum, max: schema.maximum });
  // A number is often a time to wait, so it stays near its least.
  if (type === 'number') return fc.constantFrom(minimum, minimum + 0.01);
  if (type === 'array')
    return fc.array(fitting(schema.items, known), { minLength: schema.minItems, maxLength: schema.maxItems });
  if (type === 'string' && schema.pattern) return fc.stringMatching(new RegExp(schema.pattern));
  if (type === 'string') {
    return fc
      .oneof(fc.string({ minLength, maxLength }), anyText(Math.min(maxLength, 40)))
      .filter(({ length }) => length >= minLength && length <= maxLength);
  }
  if (type !== 'object') throw new Error(`no generator for ${JSON.stringify(schema)}`);
  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => [
    name,
    fitting(field, known, name),
  ]);
  return fc.record(Object.fromEntries(fields), {
    requiredKeys: schema.required ?? [],
    noNullPrototype: true,
  });
}

/** Values that a JSON Schema admits. Most are the `known` ones for the field's name, so that calls get far. */
export function fitting(schema, known = {}, name = '') {
  const any = anyOfType(schema, known);
  return known[name] ? fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...known[name]) }, any) : any;
}

const SAMPLES = { string: '1', number: 1.5, boolean: true, object: {}, array: [], null: null };

/** Values that break a JSON Schema in one place. */
export function breaking(schema, known, isRoot = true) {
  const { type, properties = {}, required = [] } = schema;
  // An object is taken in the place of its JSON text.
  const admitted = [type, schema.description?.startsWith('A JSON object') && 'object'];
  const wrong = [
    ...Object.entries(SAMPLES).flatMap(([kind, sample]) =>
      type && !admitted.includes(kind) ? [sample] : [],
    ),
    ...('maxLength' in schema ? ['1'.repeat(schema.maxLength + 1)] : []),
    ...(schema.minLength ? [''] : []),
    ...('maximum' in schema ? [schema.maximum + 1] : []),
    ...('minimum' in schema ? [schema.minimum - 1] : []),
    ...('const' in schema || schema.enum ? ['none of them'] : []),
  ];
  // Arguments that are not an object never reach a tool: the protocol refuses them.
  const isNullable = schema.anyOf?.some((choice) => choice.type === 'null');
  const ways = isRoot ? [] : [fc.constantFrom(isNullable ? true : null, ...wrong)];
  if (type !== 'object') return fc.oneof(...ways);
  const sound = fitting(schema, known);
  const withField = (name, value) =>
    fc.tuple(sound, value).map(([object, field]) => ({ ...object, [name]: field }));
  return fc.oneof(
    ...ways,
    ...['unknown', 'constructor'].map((name) => withField(name, fc.jsonValue({ maxDepth: 2 }))),
    ...required.map((name) => withField(name, fc.constant(undefined))),
    ...Object.entries(properties).map(([name, field]) =>
      withField(
        name,
        // For an optional argument, these two mean that it is left out.
        breaking(field, known, false).filter(
          (value) => required.includes(name) || ![null, ''].includes(value),
        ),
      ),
    ),
  );
}
