import { formatAmount, min } from '../../core/amounts.js';
import type { ChainView } from '../../core/chain-view.js';
import type { Codec } from '../../core/codec.js';
import { canonicalJson } from '../../core/digest.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import type { Fees, Intent } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import type { Actor } from '../../journal/line.js';
import type { RequestEvent } from '../../machines/events.js';
import { hasTag } from '../../machines/request.js';
import { assertNotFrozen } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { currentAttempt, type Request } from '../state/archive.js';
import { attemptFeesOf, requestsAtNonce } from '../state/commitments.js';
import { accountOf, signingAccount } from '../state/lookup.js';
import { laneRefOf, type State } from '../state/state.js';
import { commitSigning } from './two-phases.js';

/** What the chain charges now. Without it a replacement offers the least that a node takes. */
export interface Market {
  fees: Fees;
  height: number;
}

export async function readMarket(
  view: ChainView,
  codec: Codec,
  { intent, attempts }: Request,
  purpose: Replacement['purpose'],
): Promise<Market> {
  const { signer } = intent.lane;
  const call = purpose === 'cancel' ? codec.cancellation(intent.call, signer) : intent.call;
  return {
    fees: await view.marketFees(call, attempts.at(-1)?.fees ?? intent.fees, signer),
    height: view.head.number,
  };
}

export interface Replacement {
  purpose: 'bump' | 'cancel';
  market?: Market;
  /** The minimum fees, used in place of outbidding earlier attempts that were never broadcast. */
  least?: Fees;
  /** A bound for this attempt, below the ceiling. */
  maxFee?: bigint;
  idempotencyKey?: string;
  /** Refuse rather than use up the room for a cancel. */
  sparesCancel?: boolean;
}

export const isCancelling = (request: Request): boolean =>
  request.attempts.some(({ hash, purpose }) => hash === request.current && purpose === 'cancel');

/** The fees of the next attempt or, if none fits, the ceiling that it would need. */
export function price(
  engine: Engine,
  state: State,
  request: Request,
  wanted: Replacement,
): { fees: Fees } | { needs: bigint } {
  const { intent, attempts } = request;
  const { codec } = engine.driver(intent.chain);
  const lane = state.lane(laneRefOf(intent));
  const cancellation = codec.cancellation(intent.call, intent.lane.signer);
  const isCancel = wanted.purpose === 'cancel';
  const call = isCancel ? cancellation : intent.call;
  const atNonce = lane ? requestsAtNonce(state, lane, request.nonce) : [];
  const earlier = attemptFeesOf([...atNonce, request]);
  const sameCall = attempts.findLast(({ purpose }) => (purpose === 'cancel') === isCancel);
  // Held bytes were never broadcast, so there is nothing to outbid.
  const floor =
    wanted.least ?? ((hasTag(request, 'held') && earlier.at(-1)) || codec.outbid(earlier, sameCall?.fees));
  const ceiling = BigInt(request.ceiling);
  const budget = min(ceiling, wanted.maxFee);
  const cancelAfter = (fees: Fees) => codec.worstCaseFee(cancellation, codec.outbid([fees]));

  if (wanted.purpose === 'bump') {
    // Seven eighths of the ceiling leave room for the eighth that a cancel must add.
    const sparing = codec.fit(call, floor, wanted.market?.fees, min(budget, (ceiling * 7n) / 8n));
    if (codec.worstCaseFee(call, sparing) <= budget && cancelAfter(sparing) <= ceiling)
      return { fees: sparing };
    if (wanted.sparesCancel) return { needs: cancelAfter(sparing) };
  }
  const fees = codec.fit(call, floor, wanted.market?.fees, budget);
  const needs = codec.worstCaseFee(call, fees);
  return needs <= budget ? { fees } : { needs };
}

/** Whether a cancel is on its way that offers what the chain charges now. */
export function paysMarketToCancel(engine: Engine, request: Request, market: Market | undefined): boolean {
  const attempt = currentAttempt(request);
  if (attempt?.purpose !== 'cancel') return false;
  const { call, chain, lane } = request.intent;
  const { codec } = engine.driver(chain);
  const cancellation = codec.cancellation(call, lane.signer);
  // With room to spare, each part of the fee would be lifted to the market's.
  const lifted = market && codec.fit(cancellation, attempt.fees, market.fees, 2n ** 128n);
  return lifted !== undefined && canonicalJson(lifted) === canonicalJson(attempt.fees);
}

/** The ceiling that lets a cancel outbid the earlier attempts and meet the market. */
export function marketCeiling(engine: Engine, state: State, request: Request, wanted: Replacement): bigint {
  const { call, chain, lane } = request.intent;
  const { codec } = engine.driver(chain);
  const priced = price(engine, state, { ...request, ceiling: `${wanted.maxFee}` }, wanted);
  if ('needs' in priced) return priced.needs;
  return codec.worstCaseFee(codec.cancellation(call, lane.signer), priced.fees);
}

const signerOf = (state: State, intent: Intent) =>
  (signingAccount(state, intent) ?? accountOf(state, intent.accountId)).accountId;

export async function unlockFor(engine: Engine, { intent }: Request): Promise<void> {
  const accountId = await engine.read((state) => signerOf(state, intent));
  await engine.custody.unlock(accountId, engine.driver(intent.chain).info);
}

/** Signs another attempt at the request's nonce, and gives the event that stores it. Its key must be unlocked. */
export function signReplacement(
  engine: Engine,
  commit: Commit,
  request: Request,
  wanted: Replacement,
): RequestEvent {
  const { id, intent, attempts } = request;
  const { purpose, idempotencyKey } = wanted;
  const driver = engine.driver(intent.chain);
  if (purpose === 'bump') assertNotFrozen(commit.state);
  // The last attempt is reserved for a cancel.
  if (attempts.length >= LIMITS.attemptsPerRequest - (purpose === 'bump' ? 1 : 0)) {
    throw new WaybillError('too_many_requests', {
      message: `This request has already been signed ${attempts.length} times.`,
      hint: 'Wait for one of its attempts to be mined.',
      requestId: id,
    });
  }
  const priced = price(engine, commit.state, request, wanted);
  if ('needs' in priced) {
    const show = (amount: bigint | string) => formatAmount(amount, driver.info.native.decimals);
    throw new WaybillError('fee_above_ceiling', {
      message: `A replacement needs a fee of at least ${show(priced.needs)}, and ${show(min(BigInt(request.ceiling), wanted.maxFee))} is allowed.`,
      hint: 'The transaction is not replaced, and may still be mined. Repeat the call with a maxFee of at least that.',
      requestId: id,
      minimumFee: show(priced.needs),
    });
  }
  const accountId = signerOf(commit.state, intent);
  const signed = engine.custody.sign(request, { purpose, fees: priced.fees }, driver, accountId);
  const height = wanted.market?.height ?? attempts.at(-1)?.height ?? 0;
  return { type: 'Resigned', attempt: { ...signed, height, idempotencyKey } };
}

export const resign = (engine: Engine, commit: Commit, request: Request, wanted: Replacement): Request =>
  commit.record(request.id, signReplacement(engine, commit, request, wanted));

/** A signer's own error says that nothing was signed, which a caller could take for the payment. */
export const commitReplacement = (
  engine: Engine,
  actor: Actor,
  requestId: string,
  decide: (commit: Commit) => Request,
): Promise<Request> =>
  commitSigning(engine, actor, decide).catch((error: unknown) => {
    if (!hasCode(error, 'signer_unavailable', 'signer_refused')) throw error;
    const remedy = error.next.filter((advice) => advice !== NOTHING_SIGNED);
    throw error.with({
      requestId,
      hint: [
        'The transaction is not replaced, and may still be mined.',
        ...remedy,
        'Then repeat the same call.',
      ],
    });
  });
