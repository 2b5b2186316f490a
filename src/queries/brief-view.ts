import { noPolicyOn } from '../policy/policy.js';
import type { TransactionView } from './transaction-view.js';

const READ_PREFLIGHT =
  'Nothing is signed. Read its preflight with get_transaction_status, without brief, and give that to execute_transaction.';

/** What a request does and where it stands, in as few tokens as an agent can act on.  */
export function briefOf(view: TransactionView) {
  const { operation, preflight, waiting } = view;
  const main = preflight.outflows.find(({ kind }) => kind === 'transfer') ?? preflight.outflows[0];
  const sent = main?.kind === 'network_fee' ? undefined : main;
  const ceiling = preflight.outflows.find(({ kind }) => kind === 'network_fee');
  const paid = view.totalFeePaid ?? view.feePaid;
  const fee = paid ?? (view.final ? undefined : `at most ${view.feeCeiling ?? ceiling?.amount}`);
  return {
    requestId: view.requestId,
    state: view.state,
    final: view.final,
    type: operation.type === 'transfer' ? undefined : operation.type,
    amount: sent?.amount,
    asset: sent && (sent.assetName ?? sent.asset),
    to: sent?.to ?? operation.to,
    payee: view.payee,
    chain: view.chain,
    fee: ceiling && fee && `${fee} ${ceiling.assetName}`,
    transactionId: view.transactionId,
    delivered: view.delivery?.delivered,
    payout: view.payout && { counts: view.payout.counts, unpaidRows: view.payout.unpaidRows },
    failureCode: view.failureCode,
    waiting: waiting?.cause?.code ?? waiting?.reason,
    quorum: waiting?.quorum,
    warning: preflight.warnings.includes(noPolicyOn(view.chain)) ? 'No policy limits this chain.' : undefined,
    next: waiting?.reason === 'execution' ? READ_PREFLIGHT : view.next,
  };
}
