import { formatAmount } from '../../core/amounts.js';
import type { Reading, Revalidation } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { type Fees, type Intent, WHOLE_BALANCE } from '../../core/intent.js';
import { ASK_AGAIN, type NextStep, NOTHING_SIGNED } from '../../core/next-step.js';
import type { Kind } from '../registry.js';
import type { Request } from './archive.js';
import type { Commitment, Lane, State } from './state.js';

type Costs = Pick<Intent, 'outflows'>;
type LaneFunds = Pick<Lane, 'signer' | 'signed' | 'abandoned' | 'recent'>;

function amountsOf({ outflows }: Costs, ceiling?: string): Map<string, bigint> {
  const amounts = new Map<string, bigint>();
  for (const { kind, asset, amountBaseUnits } of outflows) {
    // An allowance takes nothing from the balance by itself, and may well be above it.
    // A tolerance may be for interest that the balance has yet to earn.
    if (kind === 'allowance' || kind === 'tolerance') continue;
    const amount = BigInt(kind === 'network_fee' ? (ceiling ?? amountBaseUnits) : amountBaseUnits);
    amounts.set(asset, (amounts.get(asset) ?? 0n) + amount);
  }
  return amounts;
}

export const commitmentOf = (request: Request, nonce: number): Commitment => ({
  nonce,
  amounts: amountsOf(request.intent, request.ceiling),
  draws: BigInt(request.draws ?? 0),
});

/** Vacated nonces, and those of abandoned requests that no other has taken, lowest first. */
export function vacantNonces(state: State, lane: Lane): number[] {
  if (lane.abandoned.size === 0 && lane.vacated.size === 0) return [];
  const requests = state.signedRequests(lane);
  const taken = new Set(
    requests.filter(({ abandoned, inclusion }) => !abandoned || inclusion).map(({ nonce }) => nonce),
  );
  const offered = [...lane.vacated, ...requests.map(({ nonce = 0 }) => nonce)];
  return offered.filter((nonce) => nonce >= lane.finalBelow && !taken.has(nonce)).sort((a, b) => a - b);
}

/** What our own transactions will still take from a balance that was read when `mined` nonces were used. */
function inFlight(
  lane: LaneFunds,
  mined: number,
  amountOf: (commitment: Commitment) => bigint | undefined,
): bigint {
  let sum = 0n;
  const counted = (commitment: Commitment | undefined) =>
    commitment && commitment.nonce >= mined ? (amountOf(commitment) ?? 0n) : 0n;
  for (const commitment of lane.signed.values()) sum += counted(commitment);
  for (const id of lane.abandoned) sum -= counted(lane.signed.get(id));
  for (const commitment of lane.recent) sum += counted(commitment);
  return sum;
}

/** A transaction over its signer's allowance would be refused by every node, and so would its cancel. */
export function overdraft(lane: Lane, { allowance, counts }: Revalidation): WaybillError | undefined {
  if (!allowance) return undefined;
  const reserved = inFlight(lane, counts.mined, ({ draws }) => draws);
  if (allowance.draws + reserved <= allowance.remaining) return undefined;
  return new WaybillError('session_limit_exceeded', {
    message: `This needs ${allowance.draws} base units of the session's limit, which has ${allowance.remaining} left and ${reserved} in flight.`,
    hint: [NOTHING_SIGNED, 'Ask the user for a session with a higher limit.'],
  });
}

interface Need {
  needed: bigint;
  /** The part of it that is the fee ceiling. */
  fee: bigint;
  balance: bigint;
}

function remedyFor({ needed, fee, balance }: Need, unit: string, kind: Kind): NextStep {
  if (needed <= balance)
    return ['Wait until the earlier transactions are mined, and check the balance then.'];
  if (needed === fee) return [`The fee is paid in ${unit}, so fund the account with some.`];
  if (needed - fee > balance)
    return ['First check the amount and its unit. If they are right, fund the account.'];
  const orAll = kind.takesWholeBalance
    ? `, or give the amount "${WHOLE_BALANCE}" to send all but the fee`
    : '';
  return [`The balance covers the amount, and not the fee as well. Lower the amount${orAll}.`];
}

/** The error to give if the balance, less what is in flight, does not cover the outflows. */
export function shortfall(
  state: State,
  lane: LaneFunds,
  costs: Costs & Pick<Intent, 'operation'>,
  reading: Reading,
): WaybillError | undefined {
  for (const [asset, needed] of amountsOf(costs)) {
    const balance = reading.balances[asset] ?? 0n;
    const reserved = inFlight(lane, reading.counts.mined, ({ amounts }) => amounts.get(asset));
    if (needed + reserved <= balance) continue;
    const outflow = costs.outflows.findLast((each) => each.asset === asset);
    const { kind, decimals = 0, assetName = asset } = outflow ?? {};
    const fee = kind === 'network_fee' ? BigInt(outflow?.amountBaseUnits ?? 0) : 0n;
    const show = (amount: bigint) => formatAmount(amount, decimals);
    const flying = reserved > 0n ? `, of which ${show(reserved)} is in flight` : '';
    return new WaybillError('insufficient_funds', {
      message: `This needs ${show(needed)} ${assetName}${kind === 'network_fee' ? ' with the fee ceiling' : ''}, and ${lane.signer} holds ${show(balance)}${flying}.`,
      hint: [...remedyFor({ needed, fee, balance }, assetName, state.kindOf(costs.operation)), ASK_AGAIN],
    });
  }
  return undefined;
}

export const requestsAtNonce = (state: State, lane: Lane, nonce: number | undefined): Request[] =>
  lane.abandoned.size > 0 ? state.signedRequests(lane).filter((each) => each.nonce === nonce) : [];

export const attemptFeesOf = (requests: Request[]): Fees[] =>
  requests.flatMap(({ attempts }) => attempts.map(({ fees }) => fees));
