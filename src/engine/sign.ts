import { formatAmount } from '../core/amounts.js';
import { canonicalJson } from '../core/digest.js';
import { type ChainDriver, NODE_TROUBLE, type Revalidation } from '../core/driver.js';
import { hasCode, WaybillError } from '../core/errors.js';
import type { Fees } from '../core/intent.js';
import type { Actor } from '../journal/line.js';
import type { Verdict } from '../policy/policy.js';
import type { Request } from './archive.js';
import { isOperator } from './authority.js';
import { overdraft, shortfall, vacantNonces } from './commitments.js';
import type { Tx } from './draft.js';
import type { Engine } from './engine.js';
import { liveRequest } from './expiry.js';
import { enterLane, onLane } from './lanes.js';
import { accountOf, requestOf } from './lookup.js';
import { assertNotFrozen, denial } from './refusals.js';
import { type Lane, laneRefOf, type State } from './state.js';
import { judge } from './verdict.js';

export interface SignOptions {
  /** The caller has shown the digest, which is the approval unless the operator's is needed. */
  approve?: boolean;
  /** Keep the bytes from leaving until they are released by hand. */
  hold?: boolean;
}

/** Ends the request unsigned, which frees its key for another simulation. */
function refuse(tx: Tx, request: Request, error: WaybillError, verdict?: Verdict): never {
  tx.record(request.id, { type: 'Refused', code: error.code, message: error.message, verdict });
  throw error;
}

function assertLaneFree({ held, nextNonce }: Lane, pending: number): void {
  if (!held && pending <= nextNonce) return;
  throw new WaybillError('lane_busy', {
    message: held
      ? `Request ${held} was signed by hand, and holds this account's lane until it is broadcast or expires.`
      : 'A transaction that Waybill did not sign is pending from this account.',
    hint: 'Nothing was signed. Repeat the same call once that transaction is out of the way.',
  });
}

const ownersOf = (state: State, lane: Lane, nonce: number | undefined): Request[] =>
  lane.abandoned.size > 0 ? state.signedRequests(lane).filter((each) => each.nonce === nonce) : [];

const feesOf = (owners: Request[]): Fees[] =>
  owners.flatMap(({ attempts }) => attempts.map(({ fees }) => fees));

export const attemptsAt = (state: State, lane: Lane, nonce: number | undefined): Fees[] =>
  feesOf(ownersOf(state, lane, nonce));

/** A request that takes an abandoned nonce must outbid what was signed there, and never repeat its bytes. */
function openingFees(
  { codec }: ChainDriver,
  { intent, ceiling }: Request,
  owners: Request[],
): Fees | undefined {
  if (owners.length === 0) return intent.fees;
  const outbidding = codec.fit(intent.call, codec.outbid(feesOf(owners)), intent.fees, BigInt(ceiling));
  if (codec.worstCaseFee(intent.call, outbidding) <= BigInt(ceiling)) return outbidding;
  const twins = owners.filter((owner) => canonicalJson(owner.intent.call) === canonicalJson(intent.call));
  return feesOf(twins).some((fees) => canonicalJson(fees) === canonicalJson(intent.fees))
    ? undefined
    : intent.fees;
}

function decide(
  engine: Engine,
  tx: Tx,
  id: string,
  epoch: number,
  reading: Revalidation,
  options: SignOptions,
): Request {
  const { state } = tx;
  const request = liveRequest(tx, id);
  if (request.nonce !== undefined) return request;
  const { intent } = request;
  const driver = engine.driver(intent.chain);
  assertNotFrozen(state);
  const account = accountOf(state, intent.accountId);
  if (account.retired)
    refuse(
      tx,
      request,
      new WaybillError('authentication_required', {
        message: 'The key of this request has been retired.',
        hint: 'Nothing was signed. Use another.',
      }),
    );
  const lane = enterLane(tx, laneRefOf(intent), account, epoch, reading);

  const verdict = judge(tx, intent, reading.block);
  if (verdict.decision === 'deny') refuse(tx, request, denial(verdict, id), verdict);
  const byOperator = request.approval?.by === 'operator' && isOperator(state, request.approval);
  if (
    !byOperator &&
    (verdict.decision === 'ask' || request.approver === 'operator' || request.approval?.by === 'operator')
  ) {
    return request.asked && !request.approval ? request : tx.record(id, { type: 'OperatorAsked', verdict });
  }
  if (!request.approval && !options.approve) return request;

  assertLaneFree(lane, reading.counts.pending);
  const unfunded = shortfall(lane, intent, reading) ?? overdraft(lane, reading);
  if (unfunded) refuse(tx, request, unfunded);
  const nonce = vacantNonces(state, lane).find((vacant) => vacant >= reading.counts.mined) ?? lane.nextNonce;
  const fees = openingFees(driver, request, ownersOf(state, lane, nonce));
  if (!fees || reading.minimumFee > BigInt(request.ceiling)) {
    const ceiling = formatAmount(request.ceiling, driver.info.native.decimals);
    const message = `The fee that is needed now is above the approved ceiling of ${ceiling}.`;
    refuse(
      tx,
      request,
      new WaybillError('fee_above_ceiling', {
        message,
        hint: 'Nothing was signed. Simulate again with the same idempotency key.',
      }),
    );
  }

  // Custody signs before anything is recorded, so an error never leaves an approval for the watcher to act on.
  const approval = request.approval ?? { by: 'caller' };
  const signed = engine.custody.sign(
    { ...request, approval },
    { purpose: 'original', fees, nonce, reading },
    driver,
  );
  if (!request.approval)
    tx.record(id, { type: 'Approved', digest: request.digest, approval, byHand: options.hold || undefined });
  const { block } = reading;
  const attempt = { ...signed, height: block.number };
  return tx.record(id, {
    type: 'Signed',
    nonce,
    attempt,
    block,
    verdict,
    held: options.hold || undefined,
    draws: reading.allowance?.draws.toString(),
  });
}

async function revalidateAndSign(
  engine: Engine,
  actor: Actor,
  { id, intent }: Request,
  options: SignOptions,
): Promise<Request> {
  const driver = engine.driver(intent.chain);
  await engine.custody.unlock(intent.accountId, driver.info);
  return onLane(engine, { ...laneRefOf(intent), route: intent.lane.route }, async (setting) => {
    const reading = await driver.revalidate(intent, setting).catch((error: unknown) => {
      if (error instanceof WaybillError && !NODE_TROUBLE.some((code) => code === error.code)) return error;
      throw error;
    });
    return engine.ledger.commit(actor, (tx) => {
      if (reading instanceof WaybillError) {
        const request = liveRequest(tx, id);
        return request.nonce === undefined ? refuse(tx, request, reading) : request;
      }
      Object.assign(engine.memory(laneRefOf(intent)), { counts: reading.counts, obstacle: undefined });
      return decide(engine, tx, id, setting.epoch, reading, options);
    });
  });
}

/** Returns the request signed, or waiting for an approval. An error means that this call signed nothing. */
export async function sign(
  engine: Engine,
  actor: Actor,
  request: Request,
  options: SignOptions = {},
): Promise<Request> {
  try {
    return await revalidateAndSign(engine, actor, request, options).catch((error: unknown) => {
      if (hasCode(error, 'revalidation_stale')) return revalidateAndSign(engine, actor, request, options);
      throw error;
    });
  } catch (error) {
    if (hasCode(error, 'lock_timeout', 'outcome_unknown')) throw error.with({ requestId: request.id });
    // A twin of this call may have signed meanwhile, and an error would then hide a payment.
    const latest = await engine.ledger.read((state) => requestOf(state, request.id));
    if (latest.nonce !== undefined) return latest;
    throw error instanceof WaybillError ? error.with({ requestId: request.id }) : error;
  }
}
