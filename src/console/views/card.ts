import { connectTokenStatus } from '../../access/connect-token.js';
import { mainAddress } from '../../core/account.js';
import type { Operation } from '../../core/intent.js';
import { messageIn, originOf } from '../../core/message.js';
import { challengeOf } from '../../core/passkey.js';
import { nameOfPayee } from '../../core/payees.js';
import { shownLines } from '../../core/text.js';
import {
  awaitsOperator,
  cautionsNow,
  digestToApprove,
  type Engine,
  expectedDenial,
  isApprovableWhileFrozen,
  isAskedFor,
  quorumOf,
  type Request,
  recipientHistory,
  rowsUnderway,
  type State,
  waitOf,
} from '../../engine/index.js';
import { suspectsOf } from '../../machines/context.js';
import { signsMessage } from '../../machines/request.js';
import { flowsView, formatMovement, formatSummary, payeeAt, spell } from '../../queries/amounts-view.js';
import { changeLines } from '../../queries/change-view.js';
import { cautionsView, transactionView } from '../../queries/transaction-view.js';
import { FOR_CONSOLE } from '../wording.js';

/** The card shows these in places of their own. */
const SHOWN_ELSEWHERE = new Set(['type', 'amount', 'function', 'rowsDigest', 'act']);
const MESSAGE_FIELDS = new Set(['text', 'typedData']);

/** The server has authenticated `token`. `name` is only what the client calls itself. */
const askerOf = ({ askedBy: { kind, name }, intent }: Request) => ({ token: intent.owner, via: kind, name });

/** Whoever can edit the settings can give any token a trusted name, so its address goes with it. */
const sumOf = (flow: Parameters<typeof spell>[0]) => ({
  sum: spell(flow),
  token: flow.assetName && flow.asset.startsWith('0x') ? flow.asset : undefined,
});

function paymentOf({ intent, payee }: Request) {
  const paid = flowsView(intent).outflows.find(({ kind }) => kind === 'transfer');
  return paid && intent.operation.type === 'transfer' ? { sum: spell(paid), to: paid.to, payee } : undefined;
}

/** One line of the history. */
export const rowOf = (request: Request) => ({
  requestId: request.id,
  createdAt: request.intent.simulatedAt,
  state: request.state,
  final: request.settled,
  chain: request.uses === 'nothing' ? undefined : request.intent.chain,
  summary: formatSummary(request.intent),
  payment: paymentOf(request),
  asker: askerOf(request),
  idempotencyKey: request.intent.idempotencyKey,
  memo: request.intent.memo,
});

function decisionOf(state: State, request: Request, nowMs: number) {
  const pendingRaise = state.pendingRaiseOf(request, nowMs);
  if (!pendingRaise && (!awaitsOperator(request) || state.isExpired(request, nowMs))) return undefined;
  return {
    digest: digestToApprove(request),
    challenge: challengeOf(state.publicKey, digestToApprove(request)),
    quorum: quorumOf(state, request),
    isFrozen: state.frozen !== undefined && !isApprovableWhileFrozen(request),
    expiresAt: (pendingRaise ?? request.intent).expiresAt,
    suspects: suspectsOf(request),
    isAsked: isAskedFor(request),
    denial: expectedDenial(state, request.id, nowMs)?.worded(FOR_CONSOLE),
  };
}

/** When the connect token that asked expired, if it has. Its agent can no longer learn the outcome. */
function expiryOfToken({ connectTokens }: State, { intent }: Request, nowMs: number): string | undefined {
  const issued = connectTokens.get(intent.owner ?? '');
  return issued && connectTokenStatus(issued, nowMs) === 'expired' ? issued.token.expiresAt : undefined;
}

/** Cautions about a recipient are left out, since the card shows those beside the recipient. */
function warningsNow({ clock }: Engine, state: State, request: Request): string[] {
  const repeats = cautionsNow(state, request, clock.now()).filter(({ kind }) => kind === 'repeat');
  return cautionsView(request.intent.warnings, repeats).warnings;
}

/** A function with its arguments, one to a line. An address that the address book has is named. */
function callOf({ payees }: State, { function: signature = '', args = '[]' }: Operation) {
  const values: unknown[] = JSON.parse(args);
  return {
    signature,
    args: values.map((value) => ({ text: JSON.stringify(value), payee: nameOfPayee(payees, `${value}`) })),
  };
}

/** All that an operator needs to decide on a request. `decision.digest` covers what is shown. */
export function cardOf(engine: Engine, state: State, request: Request) {
  const { intent } = request;
  const view = transactionView(engine, request, waitOf(engine, state, request), FOR_CONSOLE);
  const { outflows, inflows = [], steps, simulationCompleteness } = view.preflight;
  const fee = outflows.find(({ kind }) => kind === 'network_fee');
  const inCoin = (amount: string | undefined) => fee && amount && spell({ ...fee, amount });
  const labelOf = (address: string) =>
    [...state.accounts.values()].find((account) => Object.values(account.addresses).includes(address))?.label;
  const decision = decisionOf(state, request, engine.clock.now());
  const account = state.accounts.get(intent.accountId);
  const from = outflows[0]?.from ?? (account && mainAddress(account));
  const { proposedFeeCeiling: pendingRaise } = view;
  const message = signsMessage(request) && (intent.operation.typedData ?? messageIn(intent).text);
  // An inflow that only mirrors a payment is hidden, because it could be read as money coming back.
  const isWorthShowing = ({ to, asset, amount }: (typeof inflows)[number]) =>
    to === from || !outflows.some((sent) => sent.to === to && sent.asset === asset && sent.amount === amount);
  return {
    ...rowOf(request),
    kind: intent.operation.type,
    url:
      originOf(intent.operation) &&
      `${intent.operation.method} ${intent.operation.origin}${intent.operation.path}`,
    delivered: view.delivery?.delivered,
    changeLines: changeLines(state, request),
    expiredToken: decision && expiryOfToken(state, request, engine.clock.now()),
    messageLines: message ? shownLines(message) : undefined,
    risk: state.kindOf(intent.operation).risk,
    accountId: intent.accountId,
    chainName: engine.drivers.get(intent.chain)?.info.name,
    from: from ? { address: from, label: labelOf(from) } : undefined,
    leaves: outflows
      .filter((flow) => flow !== fee)
      .map((flow) => ({
        kind: flow.kind,
        ...sumOf(flow),
        isMaximum: flow.certainty === 'maximum',
        to: intent.rows ? undefined : flow.to,
        payee: decision ? nameOfPayee(state.payees, flow.to) : payeeAt(request, flow.to),
        ownAccount: labelOf(flow.to),
        history: decision && !intent.rows ? recipientHistory(state, intent.chain, flow.to) : undefined,
      })),
    arrives: inflows.filter(isWorthShowing).map((flow) => ({
      isOurs: flow.to === from,
      ...sumOf(flow),
      isMinimum: flow.certainty === 'minimum',
      to: flow.to,
    })),
    feeCeiling: inCoin(view.feeCeiling ?? fee?.amount),
    feePaid: inCoin(view.totalFeePaid ?? view.feePaid),
    proposal: pendingRaise && { sum: inCoin(pendingRaise.amount), purpose: pendingRaise.purpose },
    policy: view.policy,
    warnings: decision && !pendingRaise ? warningsNow(engine, state, request) : view.preflight.warnings,
    signedElsewhere: view.signedElsewhere,
    isPartial: simulationCompleteness === 'partial',
    steps: steps?.map(({ summary }) => formatSummary({ ...request.intent, summary })),
    fields: Object.entries(intent.operation)
      .filter(
        ([name]) =>
          !SHOWN_ELSEWHERE.has(name) &&
          !(message && MESSAGE_FIELDS.has(name)) &&
          !(intent.operation.function && name === 'args'),
      )
      .map(([name, value]) => ({ name, lines: shownLines(value) })),
    call: intent.operation.function === undefined ? undefined : callOf(state, intent.operation),
    payout: intent.rows && {
      rows: intent.rows.length,
      underway: rowsUnderway(state, request),
      version: request.version,
    },
    rowOf: intent.payout?.of,
    decision,
    approvedBy: view.approvedBy,
    transactionId: view.transactionId,
    block: view.blockReference,
    moved: view.moved?.map(formatMovement),
    result: view.untrustedResult && JSON.stringify(view.untrustedResult),
    reason: view.untrustedNodeText ?? view.reason,
    waiting: view.waiting && { ...view.waiting, next: view.next },
  };
}

export type Card = ReturnType<typeof cardOf>;
