import * as z from 'zod';
import { LIMITS } from '../../../core/limits.js';
import { READS_HOME } from '../../../tools/annotations.js';
import { chainFor } from '../../../tools/implied.js';
import type { Context } from '../../../tools/tool.js';
import { CITRATE } from '../reader/types.js';

export const optional = <Field extends z.ZodType>(field: Field, description: string) =>
  field.optional().describe(description);

export const exactly = (bytes: number) =>
  z.string().regex(new RegExp(`^0x[0-9a-fA-F]{${2 * bytes}}$`), `is not 0x and ${2 * bytes} hex digits`);

export const upTo = (bytes: number) =>
  z
    .string()
    .max(2 + 2 * bytes, `is longer than ${bytes} bytes`)
    .regex(/^0x[0-9a-fA-F]*$/, 'is not 0x and hex digits')
    .refine((text) => text.length % 2 === 0, 'has an odd number of hex digits')
    .toLowerCase();

/** Its checksum is not checked, so it is only for reads, where a mistyped address loses nothing. */
export const Address = exactly(20).toLowerCase();
export const Calldata = upTo(LIMITS.calldataBytes);

export const Wei = z
  .string('must be a decimal string, since a JSON number can be rounded')
  .regex(/^\d{1,39}$/, { error: 'is not a whole number of wei below 2^128', abort: true })
  .refine((text) => BigInt(text) < 2n ** 128n, 'is not below 2^128');

/** For a tool that changes nothing, which any connect token may therefore call. */
export const READ_ONLY = { annotations: READS_HOME, connectTokens: 'all' } as const;

export const CHAIN_ERRORS = ['binding_required', 'unsupported_chain'] as const;
export const READ_ERRORS = [...CHAIN_ERRORS, 'chain_unreachable', 'rpc_error', 'chain_id_mismatch'] as const;

/** Undefined where there is no one chain, in which case nothing that depends on it is offered. */
export const chainIfAny = (context: Context): Promise<string | undefined> =>
  chainFor(context).catch(() => undefined);

export const isOnCitrate = async (context: Context): Promise<boolean> =>
  (await chainIfAny(context)) === CITRATE;
