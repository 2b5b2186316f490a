import { partsOf } from '../../../chains/gno/signer.js';
import type { AccountRecord } from '../../../core/account.js';
import { namespaceOf } from '../../../core/chain.js';
import { type Request, Scan, type Source } from '../../../engine/index.js';
import { recordedView } from '../../../queries/story.js';

const TOOLS: Record<string, string> = {
  gno_send: 'gno_key_send',
  gno_sweep: 'gno_key_delete',
  gno_session_grant: 'gno_session_propose',
  gno_faucet: 'gno_faucet_fund',
};

function resultOf({ state, settled, nonce }: Request): string {
  if (!settled) return 'pending';
  if (state === 'confirmed') return 'ok';
  return nonce === undefined ? 'tool_err' : 'broadcast_err';
}

function requestEntry(request: Request) {
  const { chain, operation, lane, summary, simulatedAt } = request.intent;
  const { owner, session } = partsOf(lane.signer);
  const view = recordedView(request);
  return {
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
    fee_ugnot: view.feePaidBaseUnits && Number(view.feePaidBaseUnits),
    code: view.failureCode,
  };
}

function keyEntry(time: string, tool: string, { binding, addresses }: AccountRecord, flags = '') {
  const args_summary = `key=${binding?.name} ${flags}`.trim();
  return { time, tool, chain: binding?.chain ?? '', args_summary, result: 'ok', address: addresses.gno };
}

/** An entry for each request and each change of keys in the journal, in gnomcp's audit format with some extra fields. */
async function* entriesOf(source: Source) {
  const scan = new Scan(source);
  const keys = new Map<string, AccountRecord>();
  for await (const { entry, request } of scan.lines()) {
    const { event, time } = entry;
    if (request?.settled) yield requestEntry(request);
    if (event.type === 'AccountAdded' && event.account.binding?.role === 'agent') {
      keys.set(event.account.accountId, event.account);
      const tool = event.account.origin === 'created' ? 'gno_key_generate' : 'import';
      yield keyEntry(time, tool, event.account);
    }
    const deleted = event.type === 'AccountDeleted' && keys.get(event.accountId);
    if (deleted) yield keyEntry(time, 'gno_key_delete', deleted, event.forced ? 'force' : '');
  }
  yield* scan.state.openRequests().map(requestEntry);
}

export async function* gnoAuditEntries(source: Source) {
  for await (const entry of entriesOf(source)) if (namespaceOf(entry.chain) === 'gno') yield entry;
}
