import { z } from 'zod';
import { AccountRecord } from '../../src/core/account.js';
import * as intent from '../../src/core/intent.js';
import { Inclusion, Observation, Reply } from '../../src/core/outcomes.js';
import { ActSchema, TransitionSchema } from '../../src/engine/state/acts.js';
import { Answer, Attempt } from '../../src/machines/events.js';
import { Policy, Verdict } from '../../src/policy/policy.js';
import { code, paragraphs, table } from './markdown.js';

const { Intent, Row, Outflow, Block, Approval, OperatorSignature, Raise } = intent;
const { Json, BaseUnits, Digest, Hex32, Hex64, Time, Call, Fees, Operation } = intent;

const SHAPES = {
  ...{ Intent, Row, Outflow, Block, Verdict, Approval, OperatorSignature },
  ...{ Attempt, Reply, Inclusion, Raise, Answer, Observation, AccountRecord, Policy },
};
/** The page explains these in words. */
const PLAIN = { Json, BaseUnits, Digest, Hex32, Hex64, Time, Call, Fees, Operation };

const NAMES = new Map<unknown, string>(
  Object.entries({ ...SHAPES, ...PLAIN }).map(([name, schema]) => [schema, name]),
);

const named = (schema: z.core.$ZodType): string => NAMES.get(schema) ?? spelt(schema);

const fields = (shape: z.core.$ZodShape): string =>
  Object.entries(shape)
    .map(([name, field]) =>
      field instanceof z.ZodOptional ? `${name}?: ${named(field.unwrap())}` : `${name}: ${named(field)}`,
    )
    .join(', ');

function spelt(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodObject) return `{ ${fields(schema.shape)} }`;
  if (schema instanceof z.ZodArray) return `${named(schema.element)}[]`;
  if (schema instanceof z.ZodRecord) return `{ [key]: ${named(schema.valueType)} }`;
  if (schema instanceof z.ZodUnion) return schema.options.map(named).join(' | ');
  if (schema instanceof z.ZodEnum) return schema.options.map((each) => JSON.stringify(each)).join(' | ');
  if (schema instanceof z.ZodLiteral) return JSON.stringify(schema.value);
  return schema._zod.def.type;
}

function eventRow({ shape: { type, ...others } }: z.ZodObject<{ type: z.ZodLiteral<string> }>): string[] {
  const spelling = fields(others);
  return [code(type.value), spelling && code(spelling)];
}

export function storedEvents(): string {
  const shapes = Object.entries(SHAPES).map(([name, schema]) => [code(name), code(spelt(schema))]);
  return paragraphs(
    table(['Event of a request', 'Fields'], TransitionSchema.options.map(eventRow)),
    table(['Other act', 'Fields'], ActSchema.options.map(eventRow)),
    table(['Shape', 'Fields'], shapes),
  );
}
