import * as z from 'zod';
import { DEFAULT_TOLERANCE_BPS } from '../../../core/intent.js';
import type { Kind } from '../../../engine/index.js';

export const AddressArgument = z.string().max(128);
export const ToleranceBps = z.int().min(0).max(500);
export const toleranceBps = ToleranceBps.optional().describe(
  `How far token amounts may drift before signing. Default ${DEFAULT_TOLERANCE_BPS}.`,
);

/** If Waybill wrote the calldata and every token is a named one, the tokens are trusted to do as it says. */
export const hasOnlyNamedAssets: Kind['trustsPartial'] = ({ outflows, inflows = [] }) =>
  [...outflows, ...inflows].every(({ asset, assetName }) => asset === 'native' || assetName !== undefined);
