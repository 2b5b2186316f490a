import { NONE, recipientOf } from '../../core/intent.js';
import { withName } from '../../core/payees.js';
import { escapeText, excerpt, shownLines } from '../../core/text.js';
import type { AccountView } from '../../queries/accounts-view.js';
import { formatMovement, formatSummary, spell } from '../../queries/amounts-view.js';
import type { Story } from '../../queries/story.js';
import type { TransactionView } from '../../queries/transaction-view.js';
import type { Lines } from './terminal.js';

// A selector and eight words. `--json` has it all.
const CALLDATA_SHOWN = 10 + 8 * 64;

type Cell = string | number | undefined | false;
type Row = readonly [name: string, value: Cell];

export function table(rows: readonly (readonly Cell[])[]): string[] {
  const cells = rows.map((row) =>
    row.map((cell) => escapeText(cell === undefined || cell === false ? '' : `${cell}`)),
  );
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** A table of names and values. A row with no value is left out. */
export const fields = (pairs: readonly Row[]): string[] =>
  table(pairs.filter(([, value]) => value !== undefined && value !== false));

/** Untrusted text is quoted, so that it cannot pass for Waybill's own. */
export const quoted = (text: string | undefined): string | undefined =>
  text === undefined ? undefined : JSON.stringify(text);

export const formatCounts = (counts: Partial<Record<string, number>>): string =>
  Object.entries(counts)
    .map(([name, count]) => `${count} ${name}`)
    .join(', ');

export function accountLines({ accountId, label, createdAt, addresses }: AccountView): Lines {
  return fields([
    ['account', accountId],
    ['label', quoted(label)],
    ['created', createdAt],
    ...Object.entries(addresses),
  ]);
}

type Shown = Omit<TransactionView, 'waiting' | 'next'> &
  Partial<TransactionView> & { memo?: string; askedBy?: string };

function stateOf({ state, final, provisionalState }: Pick<Shown, 'state' | 'final' | 'provisionalState'>) {
  if (final) return state;
  if (state === 'confirmed') return 'confirmed (not yet final)';
  return provisionalState ? `${state} (${provisionalState} once final)` : state;
}

const VERBS = {
  transfer: 'pays',
  allowance: 'allows',
  tolerance: 'may also pay',
  storage_deposit: 'deposits at most',
};

/** In a swap, the router sends the sold token straight to the contract that trades it, which no preflight names. */
function movedLine({ operation, preflight }: Shown, movement: NonNullable<Shown['moved']>[number]): string {
  const sold = operation.forAsset !== undefined && preflight.outflows.find(({ kind }) => kind === 'transfer');
  const { kind, asset, from, to } = movement;
  const isRouted =
    sold && kind === 'transfer' && asset === sold.asset && from === sold.from && to !== sold.to;
  return `${formatMovement(movement)}${isRouted ? ' (where the router sent it to be traded)' : ''}`;
}

export function requestLines(view: Shown): Lines {
  const { preflight, waiting, proposedFeeCeiling: proposal, policy } = view;
  const mayExpire =
    !view.final &&
    ((view.nonce === undefined &&
      !(view.operation.type === 'payout' && view.approvedBy) &&
      !view.steps &&
      !view.signedAt) ||
      waiting?.reason === 'held');
  const coin = preflight.outflows.find(({ kind }) => kind === 'network_fee')?.assetName ?? 'native';
  const recipient = recipientOf({ operation: view.operation, outflows: preflight.outflows });
  const outflows = preflight.outflows.map((flow): Row => {
    if (flow.kind === 'network_fee') return ['worst-case fee', `${view.feeCeiling ?? flow.amount} ${coin}`];
    return [
      VERBS[flow.kind],
      `${spell(flow)} to ${withName(flow.to, flow.to === recipient ? view.payee : undefined)}`,
    ];
  });
  const inflows = (preflight.inflows ?? []).map((flow): Row => {
    const least = flow.leastAmount ? `, and is not signed for less than ${flow.leastAmount}` : '';
    const verb = flow.certainty === 'minimum' ? 'brings at least' : 'brings';
    return [verb, `${spell(flow)} to ${flow.to}${least}`];
  });
  const block = (name: string) =>
    (view.operation[name] ? shownLines(view.operation[name]) : []).map((line): Row => [name, `| ${line}`]);
  const [feePaid, leftover] = [view.totalFeePaid ?? view.feePaid, view.leftoverAllowance];
  const cause = leftover?.cause ? ` (${leftover.cause})` : '';
  const nodeText = view.untrustedNodeText ?? view.attempts?.at(-1)?.untrustedNodeText;
  const token = view.operation.asset?.startsWith('0x') && view.operation.asset;
  return fields([
    ['request', view.requestId],
    ['state', stateOf(view)],
    ['chain', view.chain !== NONE && view.chain],
    ['does', view.operation.type !== 'transfer' && formatSummary(preflight)],
    ['payee', !preflight.outflows.some(({ to }) => to === recipient) && quoted(view.payee)],
    ['function', view.operation.function],
    ['data', view.operation.data && !view.operation.function && excerpt(view.operation.data, CALLDATA_SHOWN)],
    ['arguments', view.operation.args],
    ['files', view.operation.files],
    ...['script', 'text', 'typedData'].flatMap(block),
    ['from', preflight.outflows[0]?.from],
    ['token', view.assetName && token],
    ...outflows,
    ...inflows,
    ...(preflight.steps ?? []).map(
      ({ summary }, index) => [`step ${index + 1}`, formatSummary({ ...preflight, summary })] as const,
    ),
    ['step of', view.stepOf],
    ['row of', view.rowOf],
    ['proposed fee', proposal && `${proposal.amount} ${coin}, for a ${proposal.purpose}`],
    ...preflight.warnings.map((warning) => ['warning', warning] as const),
    ...(preflight.notes ?? []).map((note) => ['note', note] as const),
    ['asked by', quoted(view.askedBy)],
    ['memo', quoted(view.memo)],
    ['key', quoted(view.idempotencyKey)],
    ['policy', `${policy.decision} (${policy.rule})${policy.reason ? `: ${policy.reason}` : ''}`],
    ['approved by', view.approvedBy !== 'caller' && view.approvedBy],
    ['digest', proposal?.digest ?? preflight.intentDigest],
    ['expires', proposal?.expiresAt ?? (mayExpire && view.expiresAt)],
    ...(view.steps ?? []).map((step): Row => [`${step.action}`, `${stateOf(step)} ${step.transactionId}`]),
    ['transaction', !view.steps && view.transactionId],
    ['signed by', view.signedElsewhere && 'not on record: this is not a transaction that the journal signed'],
    ['nonce', view.nonce ?? view.authorizationNonce],
    ['valid before', view.validBefore],
    [
      'delivered',
      view.delivery &&
        `${view.delivery.delivered ? 'yes' : 'no'} (${view.delivery.failure ?? `status ${view.delivery.status ?? 'not known'}`})`,
    ],
    ['block', view.blockReference],
    ['fee paid', feePaid && `${feePaid} ${coin}`],
    ...(view.moved ?? []).map((movement) => ['moved', movedLine(view, movement)] as const),
    ['allowance', leftover && `${leftover.amount} for ${leftover.spender}: ${leftover.status}${cause}`],
    ['contract', view.contractAddress],
    ['replaced by', view.replacedBy],
    ['cancellation', view.cancellation],
    ['result', view.untrustedResult && JSON.stringify(view.untrustedResult)],
    ['failure', view.failureCode],
    ['reason', quoted(view.reason)],
    [view.chain === NONE ? 'service said' : 'node said', quoted(nodeText)],
    ['waiting', waiting && `${waiting.reason}: ${waiting.message}`],
    ['cause', waiting?.cause && `${waiting.cause.code}: ${waiting.cause.message} ${waiting.cause.hint}`],
    ['next', (waiting || view.state === 'unknown') && view.next],
  ]);
}

export function transitionLines({ transitions }: Pick<Story, 'transitions'>): string[] {
  const rows = transitions.map(({ seq, time, actor, step, type, state, detail }) => {
    const event = step ? `${step}: ${type}` : type;
    return [seq, time, actor, event, state, detail];
  });
  return table([['LINE', 'TIME', 'ACTOR', 'EVENT', 'STATE', 'DETAIL'], ...rows]);
}
