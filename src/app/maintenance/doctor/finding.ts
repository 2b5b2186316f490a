import type { ErrorCode } from '../../../core/error-codes.js';
import { toWaybillError } from '../../../core/errors.js';

export type Check =
  | 'settings'
  | 'storage'
  | 'master_key'
  | 'file_modes'
  | 'lock'
  | 'journal'
  | 'policy'
  | 'clock'
  | 'signer'
  | 'node'
  | 'requests';

export interface Finding {
  check: Check;
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  message: string;
  /** The fix, for a warning or a failure. */
  hint?: string;
  code?: ErrorCode;
}

export const ok = (check: Check, message: string): Finding => ({ check, status: 'ok', message });

export const skipped = (check: Check, message: string): Finding => ({ check, status: 'skipped', message });

const problem =
  (status: 'warning' | 'failed') =>
  (check: Check, message: string, hint: string): Finding => ({ check, status, message, hint });

export const warning = problem('warning');
export const failed = problem('failed');

/** An error's hint is already its fix. */
export function failure(check: Check, thrown: unknown): Finding {
  const { code, message, hint } = toWaybillError(thrown);
  return { ...failed(check, message, hint), code };
}
