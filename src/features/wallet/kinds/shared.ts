import * as z from 'zod';
import { DEFAULT_TOLERANCE_BPS } from '../../../core/intent.js';

export const AddressArgument = z.string().max(128);
export const ToleranceBps = z.int().min(0).max(500);
export const toleranceBps = ToleranceBps.optional().describe(
  `How far token amounts may drift before signing. Default ${DEFAULT_TOLERANCE_BPS}.`,
);
