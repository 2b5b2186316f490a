import { formatAmount } from '../../core/amounts.js';
import {
  type Caution,
  feeOf,
  type Intent,
  NEW_CONTRACT,
  type Outflow,
  transfersOf,
} from '../../core/intent.js';
import { nameOfPayee, payeesLike, withName } from '../../core/payees.js';
import { isCommitted } from '../../machines/context.js';
import { isOfPastEpoch } from '../state/apply-opening.js';
import type { Recipient, Request } from '../state/archive.js';
import type { State } from '../state/state.js';

const RECENT_MS = 7 * 24 * 60 * 60_000;
const SHOWN_OF_A_KIND = 3;

type Payment = Pick<Intent, 'chain' | 'outflows'> & { requestId?: string };

/** Earlier payments to an address and, unless an operator approved one or named it, a known address that looks like it. */
export function recipientHistory(
  { archive, payees }: State,
  chain: string,
  address: string,
  owner?: string,
): { paid?: Recipient; resembles?: string } {
  const alike = archive.recipientsLike(chain, address, owner);
  const paid = alike.find((each) => each.address.toLowerCase() === address.toLowerCase());
  if (paid?.approved || nameOfPayee(payees, address) !== undefined) return { paid };
  return {
    paid,
    resembles: (payeesLike(payees, address)[0] ?? alike.find((each) => each !== paid))?.address,
  };
}

/** Another request with the same transfer. A signed one comes first, then a recently paid one, then an unsigned one. */
function sameTransfer(
  state: State,
  { chain, requestId }: Payment,
  flow: Outflow,
  owner: string | undefined,
  nowMs: number,
): Request | undefined {
  const isSame = ({ kind, to, asset, amountBaseUnits }: Outflow) =>
    amountBaseUnits === flow.amountBaseUnits && to === flow.to && asset === flow.asset && kind === 'transfer';
  let unsigned: Request | undefined;
  for (const { request } of state.open.values()) {
    if (unsigned && !isCommitted(request)) continue;
    const { id, intent } = request;
    const isVisible = owner === undefined || intent.owner === owner;
    // A step repeats its parent.
    if (intent.step || id === requestId || !isVisible) continue;
    if (intent.chain !== chain || !intent.outflows.some(isSame)) continue;
    if (isCommitted(request)) return request;
    if (!state.isExpired(request, nowMs)) unsigned = request;
  }
  const paid = state.request(state.archive.lastPaid(chain, flow, owner));
  const isRecent = paid && nowMs - Date.parse(paid.updatedAt) < RECENT_MS && !isOfPastEpoch(state, paid);
  return isRecent ? paid : unsigned;
}

function repeatOf(flow: Outflow, other: Request | undefined) {
  if (!other) return [];
  const sum = `${formatAmount(flow.amountBaseUnits, flow.decimals)} ${flow.assetName ?? (flow.asset === 'native' ? feeOf(other.intent).assetName : flow.asset)}`;
  return `Request ${other.id}, made at ${other.intent.simulatedAt} and now ${other.state}, also sends ${sum} to ${flow.to}. Check that this is not the same invoice under another key.`;
}

function knownAs({ payees }: State, address: string): string {
  const name = nameOfPayee(payees, address);
  return name === undefined ? `${address}, which was paid before` : `the payee ${withName(address, name)}`;
}

/** With an `owner`, only that connect token's requests are compared, so that it learns nothing of another's. */
export function cautionsOn(
  state: State,
  payment: Payment,
  owner: string | undefined,
  nowMs: number,
): Caution[] {
  const { chain } = payment;
  const flows = transfersOf(payment).filter(
    ({ kind, to, amountBaseUnits }) =>
      (kind === 'transfer' || kind === 'allowance') && to !== NEW_CONTRACT && amountBaseUnits !== '0',
  );
  const repeats = flows
    .filter(({ kind }) => kind === 'transfer')
    .flatMap((flow) => repeatOf(flow, sameTransfer(state, payment, flow, owner, nowMs)));
  const recipients = [...new Set(flows.map(({ to }) => to))];
  const histories = recipients.map((to) => ({ to, ...recipientHistory(state, chain, to, owner) }));
  const scope = owner === undefined ? '' : ' with this connect token';
  const messages = {
    repeat: repeats,
    look_alike: histories.flatMap(({ to, resembles }) =>
      resembles ? `${to} begins and ends like ${knownAs(state, resembles)}, and is a different address.` : [],
    ),
    new_recipient: histories.flatMap(({ to, paid }) =>
      paid ? [] : `${to} is a new recipient: no payment to it${scope} is final yet.`,
    ),
  };
  return (['repeat', 'look_alike', 'new_recipient'] as const).flatMap((kind) =>
    messages[kind].slice(0, SHOWN_OF_A_KIND).map((message) => ({ kind, message })),
  );
}

/** For an operator who is about to decide: as things stand now, and across all connect tokens. */
export const cautionsNow = (state: State, { intent }: Request, nowMs: number): Caution[] =>
  intent.steps || intent.rows ? [] : cautionsOn(state, intent, undefined, nowMs);
