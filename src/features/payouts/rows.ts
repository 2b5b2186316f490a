import { z } from 'zod';
import { normaliseAmount, parsePositiveAmount } from '../../core/amounts.js';
import type { ChainNames } from '../../core/driver.js';
import { Amount, Asset, IdempotencyKey, Label, Memo } from '../../core/fields.js';
import type { AskedRow } from '../../engine/index.js';
import { assetNamed } from '../../tools/commands/units.js';

export const GivenRow = z.strictObject({
  to: z.string().max(128).describe("A payee's name, or an address."),
  amount: Amount.describe('Decimal string in whole units.'),
  invoice: IdempotencyKey.describe("The row's idempotency key: one invoice is paid at most once."),
  asset: Asset.optional().describe("In place of the payout's."),
  name: Label.optional().describe('Whose address it is.'),
  memo: Memo.optional(),
});

/** An invoice is for a stated amount, so a row cannot send the whole balance. */
export const askedRow = (
  { to, amount, invoice, asset, name, memo }: z.infer<typeof GivenRow> & { asset: string },
  position: number,
  info: ChainNames,
): AskedRow => ({
  position,
  idempotencyKey: invoice,
  name,
  memo,
  operation: {
    type: 'transfer',
    asset: assetNamed(asset, info),
    to,
    amount: normaliseAmount(amount, parsePositiveAmount),
  },
});
