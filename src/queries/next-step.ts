import { isPlan } from '../core/plan.js';
import { isAction } from '../core/service.js';
import { RESOLVE } from '../engine/checks/duplicates.js';
import type { WaitReason } from '../engine/flows/transaction.js';
import type { Request } from '../engine/state/archive.js';
import { nextForPlan } from '../features/swap/next-step.js';
import { isSigned, isSignedElsewhere, mayHavePaid } from '../machines/context.js';
import { stepWithRole } from '../machines/steps.js';
import { nextForAction } from './service-next-step.js';
import { leftoverOf } from './steps-view.js';

const POLL = 'Call get_transaction_status with waitSeconds. Do not pay again under a new key.';
const SPEED_UP = 'speed_up_transaction or cancel_transaction with a higher maxFee.';

/** For each reason to wait: why, and what to do next. */
export const WAITS: Record<WaitReason, [why: string, next: string]> = {
  execution: [
    'It is simulated, and nothing is signed.',
    'Check the preflight, then call execute_transaction with its simulationId and intentDigest before expiresAt.',
  ],
  operator: [
    "It awaits the operator's approval.",
    `Tell the operator, who runs \`waybill requests approve\` with the requestId. ${POLL}`,
  ],
  possible_duplicate: [
    'A transaction that the journal has no request for has made the same payment, so a person must decide.',
    `Tell the operator. ${RESOLVE}`,
  ],
  signing: ['It is approved, and about to be signed.', POLL],
  signing_by_hand: [
    'It was approved by hand, and is not signed.',
    'Run `waybill transfer sign`, or call execute_transaction, before expiresAt.',
  ],
  earlier_steps: ['It is approved, and waits for the steps of an earlier swap from this account.', POLL],
  frozen: [
    'The home is frozen, so nothing new is signed.',
    'Tell the operator. After `waybill unfreeze`, call execute_transaction again.',
  ],
  nonce_drift: [
    'The account has used a nonce that the journal cannot explain.',
    'Tell the operator, who looks into it with `waybill account sync`.',
  ],
  held: [
    'It was signed by hand, and holds its lane.',
    'Run `waybill transfer broadcast` before expiresAt, or it will be cancelled on chain.',
  ],
  lane_blocked: [
    'This process cannot advance it now.',
    `It may still be mined. If this lasts, tell the operator the cause. ${POLL}`,
  ],
  queued: ['It is signed, and will be sent after the earlier transactions of this account.', POLL],
  send_unconfirmed: [
    'It was sent, and no node has acknowledged it. The same bytes are being sent again.',
    POLL,
  ],
  underpriced: [
    'The node finds its fee or its gas too low. That will be raised within the approved ceiling.',
    POLL,
  ],
  unfunded: [
    'The node says that the account cannot pay for it. The same bytes are being sent again.',
    `Fund the account. ${POLL}`,
  ],
  rival: ['Another transaction holds its nonce in the pool, and either may be mined.', POLL],
  refused: [
    'The node refuses it for now. The same bytes are being sent again.',
    `If this lasts, use cancel_transaction. ${POLL}`,
  ],
  nonce_gap: [
    'The node is waiting for an earlier nonce that no request is offering.',
    `If this lasts, the operator runs \`waybill account sync\`, after which the next payment takes that nonce. ${POLL}`,
  ],
  receipt: ['Its nonce has been used, and the node has not yet shown by which transaction.', POLL],
  ceiling_reached: [
    'It is not mined, and its fee cannot be raised further within the approved ceiling.',
    `Wait for fees to fall, or call ${SPEED_UP} Do not pay again under a new key.`,
  ],
  abandoned: [
    'The operator abandoned it. It can still be mined until another request uses its nonce.',
    `The next payment takes its nonce. If this one has used up the daily limit, the operator must raise that first. ${POLL}`,
  ],
  block: ['A node has it, and it is waiting for a block.', POLL],
  confirmations: ['It is in a block that is not yet deep enough.', POLL],
  effect_unseen: [
    'It is in a block, and the node does not yet show whether the token did what was asked.',
    POLL,
  ],
  finality: ['It is in a block that is not yet final, so a reorg could still change the outcome.', POLL],
  no_finality: [
    'It is in a block, and the node does not say which blocks are final.',
    `Tell the operator to set final_depth for this chain. ${POLL}`,
  ],
  outside_signer: [
    'It waits for a person to sign it with their own wallet.',
    'Give the user the command that was printed for it.',
  ],
  service: ['A service was asked to do it, and its effect has not been seen on chain.', POLL],
  back_end: [
    'It is approved, and waits for a process that is configured with its service.',
    'If this lasts, the operator starts the server that queued it, before expiresAt.',
  ],
  service_answer: [
    'The service has been asked, and has not finished. Citrate Core waits for an approval of its own.',
    'Read the status again. Do not ask for the same under a new key.',
  ],
  nodes_disagree: [
    'The nodes do not agree on the block that holds its nonce.',
    `If this lasts, tell the operator to check the RPC URLs. ${POLL}`,
  ],
};

const NEW_KEY = 'It can never land. To pay, simulate with a new idempotency key.';

export const MAY_HAVE_PAID =
  'It may have been paid. Do not pay again under any key: ask the operator to check on chain.';
export const SIGNED_ELSEWHERE = 'It was paid by a transaction that Waybill has no record of signing.';
const REVOKE = 'Its allowance is still in place: take it back with an approve of "0".';

export function nextStep(request: Request, reason: WaitReason | undefined): string {
  const advice = adviceOn(request, reason);
  return leftoverOf(request)?.status === 'remains' ? `${advice} ${REVOKE}` : advice;
}

function adviceOn(request: Request, reason: WaitReason | undefined): string {
  if (isPlan(request.intent)) return nextForPlan(request);
  if (isAction(request.intent)) return nextForAction(request, reason && WAITS[reason][1]);
  const { step } = request.intent;
  if (step && (!reason || request.state === 'confirmed'))
    return `This is only one step. Read the status of request ${step.of} to learn whether that is paid.`;
  if (request.sighting && !request.matched) return 'It is done.';
  if (request.state === 'confirmed') {
    const lostCancel =
      request.stop === 'cancelled' || request.attempts.some(({ purpose }) => purpose === 'cancel')
        ? 'The cancel came too late. '
        : '';
    return `${lostCancel}It is paid${request.settled ? '' : ', though its block is not yet final'}. ${isSignedElsewhere(request) ? `${SIGNED_ELSEWHERE} ` : ''}Do not pay again.`;
  }
  if (reason === 'finality' && request.stop && !stepWithRole(request, 'main'))
    return `It was stopped, and nothing more will be signed. It ends when its steps are final. ${POLL}`;
  if (reason === 'execution' && request.approver === 'operator')
    return `${WAITS.execution[1]} It will then await the operator.`;
  if (reason) return WAITS[reason][1];
  if (mayHavePaid(request)) return MAY_HAVE_PAID;
  if (request.state === 'unknown')
    return 'Its effect was never seen on chain. Check the balance before asking again.';
  if (request.state === 'rejected')
    return 'The operator rejected it. Do not ask for the same payment under another key.';

  if (!isSigned(request)) return 'Nothing was signed. To pay, simulate again with the same idempotency key.';
  if (request.failure?.code === 'chain_reset')
    return 'The chain was reset. To pay on the new one, simulate again with the same idempotency key.';
  if (request.state === 'replaced')
    return `Check that the transaction in replacedBy did not make this payment. ${NEW_KEY}`;
  return NEW_KEY;
}
