import { canonicalJson } from '../../core/digest.js';
import { feeOf } from '../../core/intent.js';
import { totalsOf } from '../../core/rows.js';
import type { Kind } from '../../engine/index.js';
import { hasOnlyNamedAssets } from '../../tools/wallet-kind.js';

/** Policy judges a payout's rows by this kind, so its rules are a transfer's. Each row is checked again as its own request. */
export const payoutKind: Kind = {
  name: 'payout',
  flow: 'payout',
  risk: 'payment',
  trustsPartial: hasOnlyNamedAssets,
  isSound({ rows = [], outflows }) {
    const isTransfer = rows.every(
      ({ operation, simulated, earlier }) => operation.type === 'transfer' && !simulated !== !earlier,
    );
    return (
      rows.length > 0 &&
      isTransfer &&
      canonicalJson(outflows) === canonicalJson(totalsOf(rows, feeOf({ outflows })))
    );
  },
};
