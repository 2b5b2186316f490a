import { envelope } from './envelope.js';
import { lines } from './pages.js';
import type { Written } from './write.js';

/** gnomcp's prose. `chainText` is what the realm returned. */
export function writtenText(
  result: Written,
  chainText?: { kind: string; source: string; body: string },
  more: string[] = [],
): string {
  const { identity, signer_address, master_address, simulated } = result;
  const signs = simulated || result.tx_hash === '' ? 'Would be signed by' : 'Signed by';
  return lines(
    `${signs}: ${identity} ${signer_address}${master_address ? ` on behalf of ${master_address}` : ''}`,
    result.deduplicated && 'This is an earlier request for the same write. Nothing new was sent.',
    result.request_id && `Request: ${result.request_id} (${result.state})`,
    result.tx_hash && `TxHash: ${result.tx_hash}`,
    result.height > 0 && `Height: ${result.height}`,
    (simulated || result.height > 0) &&
      `GasUsed: ${result.gas_used}\nFee: ${result.fee_ugnot}ugnot\nStorage deposit: ${result.storage_deposit_ugnot}ugnot`,
    ...more,
    ...result.warnings.map((warning) => `Warning: ${warning}`),
    ...(result.notes ?? []).map((note) => `Note: ${note}`),
    chainText?.body && envelope(chainText.kind, chainText.source, chainText.body),
    result.next,
  );
}
