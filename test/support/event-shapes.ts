import { z } from 'zod';
import { ActSchema, TransitionSchema } from '../../src/engine/state/acts.js';

/** A JSON Schema as one line of names and types. */
function spell(schema) {
  const { type = 'any', properties, required = [], additionalProperties, items, oneOf, anyOf } = schema;
  if (oneOf ?? anyOf) return (oneOf ?? anyOf).map(spell).join(' | ');
  if ('const' in schema || schema.enum) return (schema.enum ?? [schema.const]).join(' | ');
  if (type === 'array') return `[${(schema.prefixItems ?? [items]).map(spell).join(', ')}]`;
  if (type !== 'object') return type;
  const fields = Object.entries(properties ?? {}).map(
    ([name, field]) => `${name}${required.includes(name) ? '' : '?'}: ${spell(field)}`,
  );
  if (additionalProperties) fields.push(`*: ${spell(additionalProperties)}`);
  return `{ ${fields.join(', ')} }`;
}

/** One line for each event that a journal can hold. */
export const eventShapes = () =>
  [...ActSchema.options, ...TransitionSchema.options].map((event) =>
    spell(z.toJSONSchema(event, { unrepresentable: 'any' })),
  );
