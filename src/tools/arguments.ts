import * as z from 'zod';
import { isRecord, parseJson } from '../core/json.js';
import type { Context, Tool } from './tool.js';

type Schema = z.core.$ZodType;

/** What a value must be as it arrives, under wrappers such as `optional` and `transform`. */
function inner(schema: Schema): Schema {
  if (schema instanceof z.ZodPipe) return inner(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  const { def } = schema._zod;
  return 'innerType' in def ? inner(def.innerType as Schema) : schema;
}

const accepts = (schema: Schema, value: unknown) => z.safeParse(schema, value).success;

function fieldsOf(schema: Schema): Map<string, Schema> {
  const object = inner(schema);
  return new Map(object instanceof z.ZodObject ? Object.entries(object.shape) : []);
}

/** Text that is not the JSON of an object or array is left for the schema to refuse. */
function decoded(value: unknown): unknown {
  const json = typeof value === 'string' ? parseJson(value) : undefined;
  return typeof json === 'object' && json !== null ? json : value;
}

function cleanObject(schema: z.ZodObject, value: unknown, siblings: readonly string[]): unknown {
  if (!isRecord(value)) return value;
  const fields = fieldsOf(schema);
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, given]) => {
      const field = fields.get(name);
      const isBlank = given === null || given === '';
      if (isBlank && (field ? accepts(field, undefined) : siblings.includes(name))) return [];
      return [[name, field ? clean(field, given) : given]];
    }),
  );
}

/** A union may be listed as one object, so a client also sends blanks for the fields of the other options. */
function cleanUnion(schema: z.ZodUnion, value: unknown): unknown {
  const { options } = schema;
  const takesText = (option: Schema) => inner(option)._zod.def.type === 'string';
  if (typeof value === 'string' && options.some(takesText)) return value;
  const given = decoded(value);
  const siblings = options.flatMap((option) => [...fieldsOf(option).keys()]);
  const tag = schema instanceof z.ZodDiscriminatedUnion ? schema.def.discriminator : undefined;
  const chosen = options.find((option) => {
    // The tag alone decides, so that a refusal names the real fault and not a blank beside it.
    const field = tag === undefined ? undefined : fieldsOf(option).get(tag);
    return field && tag && isRecord(given)
      ? accepts(field, given[tag])
      : accepts(option, clean(option, given, siblings));
  });
  return chosen ? clean(chosen, given, siblings) : given;
}

function clean(wrapped: Schema, value: unknown, siblings: readonly string[] = []): unknown {
  const schema = inner(wrapped);
  if (schema instanceof z.ZodObject) return cleanObject(schema, decoded(value), siblings);
  if (schema instanceof z.ZodUnion) return cleanUnion(schema, value);
  if (schema instanceof z.ZodRecord) return decoded(value);
  if (!(schema instanceof z.ZodArray)) return value;
  const items = decoded(value);
  return Array.isArray(items) ? items.map((item) => clean(schema.element, item)) : items;
}

/**
 * Reads arguments as models write them: `null` or `""` for an optional one is left out, and JSON text in the place of an
 * object or array is parsed. It refuses nothing, so the result must still be checked against `schema`.
 */
export const cleanArguments = (schema: z.ZodObject, given: unknown): unknown => clean(schema, given);

/** Unicode properties, lookarounds and backreferences. OpenAI and Vertex reject a whole list for one such pattern. */
const UNPORTABLE = /\\[pPk1-9]|\(\?<?[=!]/;

function makePortable({ jsonSchema: node }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  // No vendor's strict mode has an object with free keys, and its JSON text is read as that object.
  if (node.propertyNames) {
    node.type = 'string';

    delete node.propertyNames;
    delete node.additionalProperties;
  }
  // google-genai crashes on a boolean in the place of a schema.
  if (typeof node.additionalProperties === 'boolean') delete node.additionalProperties;
  if (UNPORTABLE.test(node.pattern ?? '')) delete node.pattern;
  // zod gives every integer these bounds, which cost tokens and tell a model nothing.
  if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
  if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
}

/** The JSON Schema to show to a model. It admits more than `schema`, which still refuses unknown arguments. */
export function publishedSchema(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  // Some clients refuse a schema that names its dialect.
  const { $schema: _dialect, ...published } = z.toJSONSchema(schema, { io: 'input', override: makePortable });
  return published;
}

/** The schema of a tool for this home or, with no `context`, for any. */
export async function listedSchema({ input, listedInput }: Tool, context?: Context) {
  if (!listedInput || !context) return publishedSchema(listedInput?.() ?? input);
  const { engine } = context;
  return publishedSchema(await engine.read((state) => listedInput({ engine, state })));
}
