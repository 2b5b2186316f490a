import type { ConnectToken } from '../../access/connect-token.js';
import { mainAddress, owns } from '../../core/account.js';
import { formatAmount } from '../../core/amounts.js';
import { isReady } from '../../core/gate.js';
import { withName } from '../../core/payees.js';
import { formatRanges } from '../../core/ranges.js';
import { counted } from '../../core/text.js';
import { type Act, describeOutside, type ScannedLine, type State } from '../../engine/index.js';
import type { Policy } from '../../policy/policy.js';
import { policySettings } from '../policy-settings.js';
import { actorName, describeTransition } from '../story.js';

export function describeToken({ name, readOnly, expiresAt, budget = {} }: ConnectToken): string {
  const amounts = Object.values(budget).map(
    (each) => `${formatAmount(each.perDay, each.decimals)} ${each.name} a day`,
  );
  return [name, readOnly && 'read-only', ...amounts, expiresAt && `until ${expiresAt}`]
    .filter(Boolean)
    .join(', ');
}

function describePolicy(policy: Policy): string {
  const chains = policySettings(policy).map(
    ({ chain, settings }) =>
      `${chain}: ${settings.map((each) => each.join(' = ')).join('; ') || 'no bounds'}`,
  );
  return chains.join(' | ') || (policy.restricted.length > 0 ? 'no chain has a policy' : 'no limits');
}

function describeAct(event: Act): string {
  switch (event.type) {
    case 'AccountAdded':
      return `${event.account.origin}, labelled ${JSON.stringify(event.account.label)}`;
    case 'AccountDeleted':
      return event.forced ? 'forced' : '';
    case 'CallDenied':
      return `${event.operation.type}: ${event.verdict.reason}`;
    case 'PolicyApplied':
      return describePolicy(event.policy);
    case 'LaneOpened':
    case 'LaneReset':
    case 'LaneSynced':
    case 'NoncesAdopted':
    case 'NoncesVacated':
      return `next nonce ${event.nextNonce}`;
    case 'NoncesRead':
      return [
        ...event.transactions.map((each) => `${each.hash}: ${describeOutside(each)}`),
        ...(event.unseen.length > 0 ? [`Not shown by the node: nonces ${formatRanges(event.unseen)}.`] : []),
      ].join(' ');
    case 'AuthorizationsRead':
      return `${counted(event.used.length, 'authorization')} of ${event.asset} that no request signed${event.incomplete ? ', and the node could not show all' : ''}`;
    case 'DriftDetected':
      return `${counted(event.count, 'nonce')} used on chain`;
    case 'Frozen':
      return event.reason ?? event.cause;
    case 'OperatorsFounded':
      return event.operators.map(({ name }) => name).join(', ');
    case 'OperatorAdded':
    case 'OperatorRemoved':
    case 'PassphraseChanged':
    case 'TokenRevoked':
      return event.name;
    case 'PasskeyAdded':
      return `${JSON.stringify(event.passkey.label)} of ${event.passkey.operator}, at ${event.passkey.origin}`;
    case 'PasskeyRemoved':
      return event.id;
    case 'PayeesAdded':
      return event.payees.map(({ name, address }) => withName(address, name)).join(', ');
    case 'PayeeRemoved':
      return JSON.stringify(event.name);
    case 'GrantGiven':
    case 'GrantRevoked':
      return event.grant;
    case 'TokenCreated':
      return describeToken(event.token);
    case 'GateChecked':
      return `${event.record.initcodeHash} ${isReady(event.record) ? 'READY' : 'NOT_READY'}`;
    case 'KeysRetired':
      return counted(event.idempotencyKeys.length, 'key');
    case 'JournalMoved':
      return `to ${event.to}`;
    case 'JournalRepaired':
      return `${counted(event.linesLost, 'line')} lost`;
    default:
      return '';
  }
}

function subjectOf(event: Act, { accounts }: State) {
  if (event.type === 'AccountAdded')
    return { accountId: event.account.accountId, address: mainAddress(event.account) };
  if (event.type === 'TokenCreated') return { accountId: event.token.accountId, chain: event.token.chain };
  if (event.type === 'GateChecked') return { chain: event.record.chain };
  if (event.type === 'CallDenied') {
    const { accountId, chain, idempotencyKey } = event;
    return { accountId, chain, idempotencyKey, state: 'failed' };
  }
  if ('accountId' in event) return { accountId: event.accountId };
  if (!('signer' in event)) return {};
  const owner = [...accounts.values()].find((account) => owns(account, event));
  return { accountId: owner?.accountId, address: event.signer, chain: event.chain };
}

/** One line of the journal, for a reader. */
export interface AuditEntry {
  seq: number;
  time: string;
  actor: string;
  /** Whose signature it carries. */
  operator?: string;
  type: string;
  detail: string;
  accountId?: string;
  address?: string;
  chain?: string;
  requestId?: string;
  state?: string;
  summary?: string;
  idempotencyKey?: string;
  memo?: string;
  payee?: string;
}

function signingOperator({ event }: ScannedLine['entry']): string | undefined {
  if ('authorization' in event) return event.authorization?.operator;
  if (event.type === 'ApprovalAdded') return event.signature.operator;
  return 'approval' in event && event.approval.by === 'operator' ? event.approval.operator : undefined;
}

export function auditEntry({ entry, request }: ScannedLine, state: State): AuditEntry {
  const { seq, time, event } = entry;
  const line = {
    seq,
    time,
    actor: actorName(entry.actor),
    operator: signingOperator(entry),
    type: event.type,
  };
  if (entry.request === undefined) {
    const requestId = 'change' in event ? event.change : undefined;
    return { ...line, detail: describeAct(entry.event), ...subjectOf(entry.event, state), requestId };
  }
  if (!request) return { ...line, detail: '' };
  const { accountId, chain, lane, summary, idempotencyKey, memo } = request.intent;
  const detail = describeTransition(entry.event, request);
  const subject = { accountId, address: lane.signer, chain, requestId: request.id, state: request.state };
  return { ...line, detail, ...subject, summary, idempotencyKey, memo, payee: request.payee };
}
