import { formatAmount } from '../../core/amounts.js';
import { canonicalJson } from '../../core/digest.js';
import type { ChainDriver, Revalidation, StepPlan } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { type Fees, feeOf, type Intent } from '../../core/intent.js';
import { ASK_AGAIN, NOTHING_SIGNED } from '../../core/next-step.js';
import { SignatureNeeded } from '../../custody/signers/remote-key.js';
import type { Verdict } from '../../policy/policy.js';
import { routerReliedOn } from '../checks/policy.js';
import { refuse } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from '../state/archive.js';
import { attemptFeesOf, overdraft, requestsAtNonce, shortfall, vacantNonces } from '../state/commitments.js';
import { accountOf } from '../state/lookup.js';
import { payoutOf } from '../state/rows.js';
import type { Lane, State } from '../state/state.js';
import { draftStep } from './steps.js';
import { placeIn } from './two-phases.js';

/** A connect token is not told of another's requests. */
const nameFor = ({ owner }: Intent, other: Request | undefined) =>
  owner === undefined || other?.intent.owner === owner ? `Request ${other?.id}` : 'Another request';

function assertLaneFree(state: State, { held, nextNonce }: Lane, intent: Intent, pending: number): void {
  if (!held && pending <= nextNonce) return;
  throw new WaybillError('lane_busy', {
    message: held
      ? `${nameFor(intent, state.request(held))} was signed by hand, and holds this account's lane until it is broadcast or expires.`
      : 'A transaction that Waybill did not sign is pending from this account.',
    hint: [NOTHING_SIGNED, 'Repeat the same call once that transaction is out of the way.'],
  });
}

const mayGrant = ({ outflows, completeness, step }: Intent) =>
  step !== undefined || completeness === 'partial' || outflows.some(({ kind }) => kind === 'allowance');

/** A simulation does not see our own pending transactions, so it would miss what their allowances let it take. */
function assertNoGrantPending(state: State, lane: Lane, intent: Intent, reading: Revalidation): void {
  if (!reading.runsCode) return;
  const isPending = ({ id, nonce = 0 }: Request) => nonce >= reading.counts.mined && !lane.abandoned.has(id);
  const grant = state.signedRequests(lane).find((other) => isPending(other) && mayGrant(other.intent));
  if (!grant) return;
  throw new WaybillError('lane_busy', {
    message: `${nameFor(intent, grant)} may grant an allowance and is not yet mined, so what this call would move is not known.`,
    hint: [NOTHING_SIGNED, 'Repeat the same call once that request is confirmed.'],
  });
}

/** A request that takes an abandoned nonce must outbid what was signed there, and never repeat its bytes. */
function openingFees(
  { codec }: ChainDriver,
  { call }: Intent,
  wanted: Fees,
  ceiling: bigint,
  abandoned: Request[],
): Fees | undefined {
  if (abandoned.length === 0) return wanted;
  const outbidding = codec.fit(call, codec.outbid(attemptFeesOf(abandoned)), wanted, ceiling);
  if (codec.worstCaseFee(call, outbidding) <= ceiling) return outbidding;
  const sameCall = abandoned.filter((other) => canonicalJson(other.intent.call) === canonicalJson(call));
  const repeatsBytes = attemptFeesOf(sameCall).some((fees) => canonicalJson(fees) === canonicalJson(wanted));
  return repeatsBytes ? undefined : wanted;
}

interface Signing {
  request: Request;
  lane: Lane;
  reading: Revalidation | StepPlan;
  verdict: Verdict;
  hold?: boolean;
}

/** Gives an approved request, or the step of it that is due, its nonce and first signature. */
export function signOriginal(engine: Engine, commit: Commit, signing: Signing): void {
  const { request, lane, reading, verdict, hold } = signing;
  const { state } = commit;
  const driver = engine.driver(request.intent.chain);
  const isStep = request.intent.steps && 'call' in reading;
  const step = isStep ? draftStep(engine, commit, request, reading, driver) : undefined;
  const { intent, digest } = step ?? request;
  const { amountBaseUnits: ceiling, decimals } = feeOf(intent);

  assertLaneFree(state, lane, intent, reading.counts.pending);
  assertNoGrantPending(state, lane, intent, reading);
  // Before a series' first step, the balance must cover all the steps, or that step's fee would be wasted.
  const unfunded =
    shortfall(state, lane, request.signedSteps ? intent : request.intent, reading) ??
    overdraft(lane, reading);
  if (unfunded) refuse(commit, request, unfunded);
  // With a remote signer, the requests that are being signed ahead of this one will take the first free nonces.
  const place = placeIn(engine.memory(lane).signingQueue, request.id);
  const vacant = vacantNonces(state, lane).filter((each) => each >= reading.counts.mined);
  const nonce = vacant[place] ?? lane.nextNonce + place - vacant.length;
  const wanted = intent.trialFees ?? reading.raisedFees ?? intent.fees;
  const fees = openingFees(driver, intent, wanted, BigInt(ceiling), requestsAtNonce(state, lane, nonce));
  if (!fees || reading.minimumFee > BigInt(ceiling)) {
    const message = `The fee that is needed now is above the approved ceiling of ${formatAmount(ceiling, decimals)}.`;
    // Operators are slow to ask again, and a spike in fees would fail every row of a payout within seconds.
    if (fees && (intent.payout || (request.approval?.by === 'operator' && !request.signedSteps)))
      throw new WaybillError('fee_above_ceiling', {
        message,
        hint: `It is signed once fees fall. To pay the higher fee, cancel ${intent.payout ? 'the payout' : 'it'} and ask again.`,
      });
    const hint = [NOTHING_SIGNED, ASK_AGAIN];
    refuse(commit, request, new WaybillError('fee_above_ceiling', { message, hint }));
  }

  const approval = request.approval ?? { by: 'caller' };
  const approve = () =>
    commit.record(request.id, {
      type: 'Approved',
      digest: request.digest,
      approval,
      byHand: hold || undefined,
    });
  // A local key signs before anything is recorded, so an error never leaves an approval for the watcher to act on.
  // A remote one may be down for a while, and the approval is what lets the request wait for it.
  const isRemote = accountOf(state, intent.accountId).signer !== undefined;
  if (!request.approval && isRemote) approve();
  const signed = engine.custody.sign(
    step
      ? { ...step, approver: request.approver, approval, parent: request }
      : { ...request, approval, parent: payoutOf(state, request) },
    { purpose: 'original', fees, nonce, reading },
    driver,
  );
  if (place > 0) throw new SignatureNeeded();
  if (!request.approval && !isRemote) approve();
  if (step) {
    commit.record(intent.requestId, { type: 'Simulated', intent, digest, verdict });
    commit.record(intent.requestId, { type: 'Approved', digest, approval });
  }
  const { block } = reading;
  commit.record(intent.requestId, {
    type: 'Signed',
    nonce,
    attempt: { ...signed, height: block.number },
    block,
    verdict,
    held: hold || undefined,
    draws: reading.allowance?.draws.toString(),
    router: routerReliedOn(state, request.intent),
  });
}
