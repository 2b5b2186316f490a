import { partsOf } from '../../chains/gno/signer.js';
import { namespaceOf } from '../../core/chain-id.js';
import type { Request } from '../../engine/archive.js';
import { Scan, type Source } from '../../engine/audit/scan.js';
import { recordedView } from '../story.js';

const TOOLS: Record<string, string> = {
  gno_send: 'gno_key_send',
  gno_sweep: 'gno_key_delete',
  gno_session_grant: 'gno_session_propose',
  gno_faucet: 'gno_faucet_fund',
};

function resultOf({ state, settled, nonce }: Request): string {
  if (!settled) return 'pending';
  return state === 'confirmed' ? 'ok' : nonce === undefined ? 'tool_err' : 'broadcast_err';
}

/** One entry for each gno.land request in the journal, with the fields of gnomcp's audit log and those that it lacked. */
export async function* gnoAuditEntries(source: Source) {
  for await (const request of new Scan(source).requests()) {
    const { chain, operation, lane, summary, simulatedAt } = request.intent;
    if (namespaceOf(chain) !== 'gno') continue;
    const { owner, session } = partsOf(lane.signer);
    const view = recordedView(request);
    yield {
      time: simulatedAt,
      tool: TOOLS[operation.type] ?? operation.type,
      chain,
      args_summary: summary,
      result: resultOf(request),
      duration_ms: Date.parse(request.updatedAt) - Date.parse(simulatedAt),
      address: owner,
      session_address: session,
      request_id: request.id,
      state: request.state,
      tx_hash: view.transactionId,
      fee_ugnot: view.feePaidBaseUnits,
      code: view.failureCode,
    };
  }
}
