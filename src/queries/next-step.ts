import { transfersOf } from '../core/intent.js';
import { type Advice, ASK_AGAIN, type NextStep, NOTHING_SIGNED, TELL_OPERATOR } from '../core/next-step.js';
import {
  type Engine,
  howToResolve,
  type Kind,
  type Quorum,
  type Request,
  type WaitReason,
} from '../engine/index.js';
import { isSigned, isSignedElsewhere, mayHavePaid } from '../machines/context.js';
import { signsMessage } from '../machines/request.js';
import { stepWithRole } from '../machines/steps.js';
import { ASK_ONCE_MORE, adviceOnMessage } from './message-advice.js';
import { leftoverOf } from './steps-view.js';

const FOLLOW = { do: 'follow' } as const;

/** For each reason to wait: why, and what to do next. */
export const WAITS: Record<WaitReason, [why: string, ...next: NextStep]> = {
  execution: ['It is simulated, and nothing is signed.', { do: 'execute' }],
  operator: ["It awaits the operator's approval.", { do: 'approve' }, FOLLOW],
  possible_duplicate: [
    'A transaction that the journal has no request for has made the same payment, so a person must decide.',
    TELL_OPERATOR,
  ],
  signing: ['It is approved, and about to be signed.', FOLLOW],
  signer: [
    "It is approved, and waits for the account's remote signer. It is signed once that answers, unless it expires first.",
    FOLLOW,
  ],
  fees: [
    'It is approved, and fees are above its ceiling. It is signed once they fall, unless it expires first.',
    FOLLOW,
  ],
  signing_by_hand: [
    'It was approved by hand, and is not signed.',
    {
      agent: 'Run `waybill transfer sign`, or call execute_transaction, before expiresAt.',
      person: 'Run `waybill transfer sign` before it expires.',
    },
  ],
  earlier_steps: ['It is approved, and waits for the steps of an earlier swap from this account.', FOLLOW],
  frozen: [
    'The home is frozen, so nothing new is signed.',
    TELL_OPERATOR,
    'An operator runs `waybill unfreeze`.',
    { do: 'executeAgain' },
  ],
  nonce_drift: [
    'The account has used a nonce that the journal cannot explain.',
    TELL_OPERATOR,
    'An operator looks into it with `waybill account sync`.',
  ],
  held: [
    'It was signed by hand, and holds its lane.',
    'Run `waybill transfer broadcast` before it expires, or it will be cancelled on chain.',
  ],
  lane_blocked: [
    'This process cannot advance it now.',
    'It may still be mined.',
    { agent: 'If this lasts, tell the operator the cause.', person: '' },
    FOLLOW,
  ],
  queued: ['It is signed, and will be sent after the earlier transactions of this account.', FOLLOW],
  send_unconfirmed: [
    'It was sent, and no node has acknowledged it. The same bytes are being sent again.',
    FOLLOW,
  ],
  underpriced: [
    'The node finds its fee or its gas too low. That will be raised within the approved ceiling.',
    FOLLOW,
  ],
  unfunded: [
    'The node says that the account cannot pay for it. The same bytes are being sent again.',
    'Fund the account.',
    FOLLOW,
  ],
  rival: ['Another transaction holds its nonce in the pool, and either may be mined.', FOLLOW],
  refused: ['The node refuses it for now. The same bytes are being sent again.', { do: 'cancel' }, FOLLOW],
  nonce_gap: [
    'The node is waiting for an earlier nonce that no request is offering.',
    'If this lasts, the operator runs `waybill account sync`, after which the next payment takes that nonce.',
    FOLLOW,
  ],
  receipt: ['Its nonce has been used, and the node has not yet shown by which transaction.', FOLLOW],
  ceiling_reached: [
    'It is not mined, and its fee cannot be raised further within the approved ceiling.',
    { do: 'raiseFee' },
    'Do not pay again under a new key.',
  ],
  abandoned: [
    'The operator abandoned it. It can still be mined until another request uses its nonce.',
    'The next payment takes its nonce. If this one has used up the daily limit, the operator must raise that first.',
    FOLLOW,
  ],
  block: ['A node has it, and it is waiting for a block.', FOLLOW],
  confirmations: ['It is in a block that is not yet deep enough.', FOLLOW],
  effect_unseen: [
    'It is in a block, and the node does not yet show whether the token did what was asked.',
    FOLLOW,
  ],
  finality: ['It is in a block that is not yet final, so a reorg could still change the outcome.', FOLLOW],
  no_finality: [
    'It cannot end, since the node does not say which blocks are final.',
    TELL_OPERATOR,
    'This chain needs the setting final_depth.',
    FOLLOW,
  ],
  outside_signer: [
    'It waits for a person to sign it with their own wallet.',
    {
      agent: 'Give the user the command that was printed for it.',
      person: 'Run the command that was printed for it.',
    },
  ],
  service: ['A service was asked to do it, and its effect has not been seen on chain.', FOLLOW],
  back_end: [
    'It is approved, and waits for a process that is configured with its service.',
    'If this lasts, the operator starts the server that queued it, before it expires.',
  ],
  service_answer: [
    'The service has been asked, and has not finished. It may wait for an approval of its own.',
    'Read the status again. Do not ask for the same under a new key.',
  ],
  caller: ['Nothing more is done until its caller asks for it again.', ASK_ONCE_MORE],
  signature_use: ['It is signed, and whoever holds the signature can use it until it expires.', FOLLOW],
  delivery: ['It is paid, and nothing was delivered.'],
  rows: ['It is approved, and its rows have not all ended.', FOLLOW],
  nodes_disagree: [
    'The nodes do not agree on the block that holds its nonce.',
    'If this lasts, the operator should check the RPC URLs.',
    FOLLOW,
  ],
};

export const quorumText = ({ needed, signed, missing }: Quorum): string =>
  `It needs ${needed} operators. Signed: ${signed.join(', ') || 'nobody yet'}. Not signed: ${missing.join(', ') || 'nobody'}.`;

const NEW_KEY = 'It can never land. To try again, use a new idempotency key.';

export const MAY_HAVE_PAID: Advice = {
  agent: 'It may have been paid. Do not pay again under any key: ask the operator to check on chain.',
  person: 'It may have been paid. Do not pay again under any key until you have checked on chain.',
};

export const SIGNED_ELSEWHERE = 'It was paid by a transaction that Waybill has no record of signing.';

const GO_AHEAD: Advice = {
  agent:
    'Check the preflight and `payout`, then call execute_transaction with its simulationId and intentDigest before expiresAt.',
  person: 'To go ahead, send the file without --dry-run.',
};
const PAY_THE_REST: NextStep = [
  'Not every row is known to be paid.',
  {
    agent: '`payout.unpaidRows` says why. Simulate the same rows again to pay only those that are unpaid.',
    person: 'Send the same file again to pay only the rows that are unpaid.',
  },
  'Do not change the invoice number of a row that may have been paid.',
];
const REVOKE = 'Its allowance is still in place: take it back with an approve of "0".';

export function nextStep(
  { parts, clock }: Engine,
  request: Request,
  reason: WaitReason | undefined,
): NextStep {
  if (request.flow === 'change') return adviceOnChange(request);
  const kind = parts.registry.kinds.get(request.intent.operation.type);
  const own = signsMessage(request)
    ? adviceOnMessage(request, reason, clock.now())
    : kind?.nextStep?.(request);
  const next =
    own ??
    (request.uses === 'nothing' && !reason ? [afterServiceCall(request)] : adviceOn(request, kind, reason));
  return leftoverOf(request)?.status === 'remains' ? [...next, REVOKE] : next;
}

function adviceOn(request: Request, kind: Kind | undefined, reason: WaitReason | undefined): NextStep {
  const { step } = request.intent;
  if (step && (!reason || request.state === 'confirmed'))
    return [`This is only one step. Read the status of request ${step.of} to learn whether that is paid.`];
  if (request.rowRequests && !reason && request.state !== 'confirmed') return PAY_THE_REST;
  if (request.intent.rows && !request.rowRequests && reason === 'execution') return [GO_AHEAD];
  if (request.intent.rows && !reason && ['expired', 'cancelled', 'failed'].includes(request.state))
    return [NOTHING_SIGNED, 'To try again, send the same rows again.'];
  if (request.state === 'confirmed') return [onceConfirmed(request, kind)];
  if (!reason) return onceUnpaid(request);
  const [, ...next] = WAITS[reason];
  if (reason === 'finality' && request.stop && !stepWithRole(request, 'main'))
    return ['It was stopped, and nothing more will be signed. It ends when its steps are final.', FOLLOW];
  if (reason === 'possible_duplicate') return [...next, howToResolve(request.id)];
  return reason === 'execution' && request.approver === 'operator'
    ? [...next, { agent: 'It will then await the operator.', person: 'It needs an operator too.' }]
    : next;
}

function effectOf({ intent }: Request, kind: Kind | undefined): [done: string, warning: string] {
  if (kind?.risk === 'payment') return ['It is paid', 'Do not pay again.'];
  const flows = transfersOf(intent);
  return flows.length > 0 && flows.every((flow) => flow.kind === 'allowance')
    ? ['The allowance is set', 'That moves no funds by itself.']
    : ['It is done', 'A new key would do it again.'];
}

function onceConfirmed(request: Request, kind: Kind | undefined): Advice {
  if (request.observation && !request.matched) return 'It is done.';
  const [done, warning] = effectOf(request, kind);
  const lostCancel =
    request.stop === 'cancelled' || request.attempts.some(({ purpose }) => purpose === 'cancel');
  return `${lostCancel ? 'The cancel came too late. ' : ''}${done}${request.settled ? '' : ', though its block is not yet final'}. ${isSignedElsewhere(request) ? `${SIGNED_ELSEWHERE} ` : ''}${warning}`;
}

function onceUnpaid(request: Request): NextStep {
  if (mayHavePaid(request)) return [MAY_HAVE_PAID];
  if (request.state === 'unknown')
    return ['Its effect was never seen on chain. Check the balance before asking again.'];
  if (request.state === 'rejected')
    return ['The operator rejected it. Do not ask for the same payment under another key.'];
  if (!isSigned(request)) return [NOTHING_SIGNED, ASK_AGAIN];
  if (request.failure?.code === 'chain_reset') return ['The chain was reset.', ASK_AGAIN];
  if (request.state === 'replaced')
    return ['Check that the transaction in replacedBy did not make this payment.', NEW_KEY];
  return [NEW_KEY];
}

function adviceOnChange({ state }: Request): NextStep {
  if (state === 'simulated') return [{ do: 'approve' }];
  if (state === 'approved') return ['An operator who approved it runs the command that proposed it again.'];
  return [state === 'confirmed' ? 'It is done.' : 'Nothing was changed.'];
}

function afterServiceCall({ state }: Request): Advice {
  if (state === 'confirmed') return 'It is done.';
  if (state === 'rejected') return 'It was rejected. Do not ask for the same under another key.';
  if (state === 'unknown')
    return 'The service was asked, and its outcome never came. Check whether it was done before asking under a new key.';
  return 'Nothing was done. To ask again, repeat the call, with the same idempotency key if it had one.';
}
