import { ERROR_CODES } from '../../core/error-codes.js';
import type { WaybillError } from '../../core/errors.js';

export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  policy: 3,
  locked: 4,
  unknown: 5,
  interrupted: 130,
} as const;

export const exitCodeOf = (error: WaybillError): number => EXIT[ERROR_CODES[error.code][0]];
