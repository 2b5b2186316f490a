import * as z from 'zod';
import { Count, Hex32 } from './intent.js';

const Keccak = z.string().regex(/^0x[0-9a-f]{64}$/);

export const GateItem = z.strictObject({
  id: z.string(),
  pass: z.boolean(),
  /** Written by Waybill. It never quotes a report, because agents read it and a report is untrusted. */
  reason: z.string(),
  evidence: z.strictObject({ counts: z.record(z.string(), Count), outputSha256: Hex32.optional() }),
});
export type GateItem = z.infer<typeof GateItem>;

/** The results of the deploy gate's checks on one init code, for one chain and genesis. */
export const GateRecord = z.strictObject({
  chain: z.string(),
  genesis: z.string().optional(),
  initcodeHash: Keccak,
  /** Where an artifact gave the compiler's settings. */
  compiler: z.string().optional(),
  bindingHash: Keccak.optional(),
  required: z.array(z.string()).min(1),
  items: z.array(GateItem),
});
export type GateRecord = z.infer<typeof GateRecord>;

/** A check that was given must pass, required or not, and one that is required must have been given. */
export function failuresOf(
  { items, required }: GateRecord,
  alsoRequired: readonly string[] = [],
): Pick<GateItem, 'id' | 'reason'>[] {
  const given = new Set(items.map(({ id }) => id));
  const missing = [...new Set([...required, ...alsoRequired])].filter((id) => !given.has(id));
  return [
    ...items.filter(({ pass }) => !pass),
    ...missing.map((id) => ({ id, reason: 'It is required, and no report was given.' })),
  ];
}

export const isReady = (record: GateRecord): boolean => failuresOf(record).length === 0;
