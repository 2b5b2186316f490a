import { canonicalJson } from '../../core/digest.js';
import { feeOf } from '../../core/intent.js';
import { totalsOf } from '../../core/rows.js';
import type { Kind } from '../../engine/index.js';
import { hasOnlyNamedAssets } from '../../tools/wallet-kind.js';

/** Its rows are judged by these rules, so they are those of a transfer. Each row's own request is checked as one too. */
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
