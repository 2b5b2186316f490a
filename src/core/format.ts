import { type ErrorFields, WaybillError } from './errors.js';

/** Call it before checking a stored thing's shape, so that a newer one is not taken for a damaged one. */
export function assertNotNewer(
  what: string,
  version: unknown,
  newest: number,
  details?: Partial<ErrorFields>,
): void {
  if (typeof version !== 'number' || !(version > newest)) return;
  throw new WaybillError('newer_format', {
    message: `${what} has format version ${version}, and this Waybill reads up to ${newest}.`,
    hint: 'Upgrade Waybill. Nothing was changed.',
    ...details,
  });
}
