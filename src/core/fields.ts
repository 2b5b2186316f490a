import * as z from 'zod';
import { LIMITS } from './limits.js';
import { isPrintable } from './text.js';

const printable = (most: number) => z.string().min(1).max(most).refine(isPrintable, 'must be printable text');

export const Id = z.string().max(64);
/** An account's id, label or address. */
export const AccountName = z.string().max(LIMITS.labelChars);

export const Asset = z.string().max(64);
export const Amount = z
  .string('must be a decimal string, such as "0.25"; a JSON number can be rounded')
  .max(LIMITS.amountChars, `is longer than ${LIMITS.amountChars} characters`);
export const Label = printable(LIMITS.labelChars);
export const IdempotencyKey = printable(LIMITS.idempotencyKeyChars);
export const DigestArgument = z.string().max(128);
export const Hash = z.string().max(128);
export const Memo = z
  .string()
  .max(LIMITS.memoChars)
  .refine((text) => text.isWellFormed(), 'must be well-formed text');
const IsoTime = z.iso
  .datetime({ offset: true })
  .or(z.iso.datetime({ offset: true, precision: -1 }))
  .or(z.iso.date());
/** A date alone is midnight UTC. A time with no zone is refused, since it could mean any of several. */
export const TimeArgument = z
  .string()
  .max(40)
  .refine(
    (text) => IsoTime.safeParse(text).success,
    'is not an ISO date, or a time with its zone, such as 2026-03-01T09:30:00Z',
  );

export const WaitSeconds = z
  .number()
  .min(0)
  .max(LIMITS.waitSeconds)
  .optional()
  .describe('To wait for the outcome.');
