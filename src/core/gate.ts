import { keccak_256 } from '@noble/hashes/sha3.js';
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js';
import * as z from 'zod';
import { Count, Hex32, type Operation } from './intent.js';

export const CheckId = z.enum(['forge_tests', 'slither', 'aderyn', 'medusa', 'fork_dry_run']);
export type CheckId = z.infer<typeof CheckId>;

export const DEFAULT_CHECKS: readonly CheckId[] = ['forge_tests', 'fork_dry_run'];

const Keccak = z.string().regex(/^0x[0-9a-f]{64}$/);

export const GateItem = z.strictObject({
  id: CheckId,
  pass: z.boolean(),
  /** Our own words. Nothing in a report is quoted, since agents read this. */
  reason: z.string(),
  evidence: z.strictObject({ counts: z.record(z.string(), Count), outputSha256: Hex32.optional() }),
});
export type GateItem = z.infer<typeof GateItem>;

/** What the checks found of one init code, for one history of one chain. */
export const GateRecord = z.strictObject({
  chain: z.string(),
  genesis: z.string().optional(),
  initcodeHash: Keccak,
  /** Where an artifact gave the compiler's settings. */
  compiler: z.string().optional(),
  bindingHash: Keccak.optional(),
  required: z.array(CheckId).min(1),
  items: z.array(GateItem),
});
export type GateRecord = z.infer<typeof GateRecord>;

/** A check that was given must pass, required or not, and one that is required must have been given. */
export function failuresOf(
  { items, required }: GateRecord,
  alsoRequired: readonly CheckId[] = [],
): Pick<GateItem, 'id' | 'reason'>[] {
  const missing = [...new Set([...required, ...alsoRequired])].filter(
    (id) => !items.some((item) => item.id === id),
  );
  return [
    ...items.filter(({ pass }) => !pass),
    ...missing.map((id) => ({ id, reason: 'It is required, and no report was given.' })),
  ];
}

export const isReady = (record: GateRecord): boolean => failuresOf(record).length === 0;

export const keccakOf = (bytes: Uint8Array): string => `0x${bytesToHex(keccak_256(bytes))}`;

/** Of the bytecode followed by the constructor's arguments, in hex with its 0x. */
export const initcodeHashOf = (initcode: string): string => keccakOf(hexToBytes(initcode.slice(2)));

/** The hash of the code that an operation would put on chain, if it is of a kind that the gate judges. */
export const gatedCodeOf = ({ type, data = '' }: Operation): string | undefined =>
  type === 'deploy' && /^0x([0-9a-f]{2})+$/.test(data) ? initcodeHashOf(data) : undefined;
