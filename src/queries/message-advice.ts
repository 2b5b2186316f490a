import { LIMITS } from '../core/limits.js';
import { type Advice, type NextStep, NOTHING_SIGNED, TELL_OPERATOR } from '../core/next-step.js';
import type { Request, WaitReason } from '../engine/index.js';
import { isCommitted, isDelivered } from '../machines/context.js';

export const ASK_ONCE_MORE: Advice = {
  agent: 'Repeat the call that asked for it, with the same idempotency key, before it expires.',
  person: 'Its caller repeats the call, with the same idempotency key, before it expires.',
};

const SAME_KEY = 'Asking again with the same idempotency key costs nothing more. A new key would pay again.';
const UNEXPLAINED =
  'Its nonce is spent, and the node does not show on what, so it may have been used. It counts against the limits.';

function onPurchase(request: Request, nowMs: number): NextStep {
  const { id, state, settled, matched, signature, delivery } = request;
  const retry =
    !settled && (delivery?.attempts ?? 0) < LIMITS.attemptsPerRequest
      ? SAME_KEY
      : 'A new key would pay again.';
  const delivered = isDelivered(request);
  if (state === 'unknown') return [UNEXPLAINED, 'Do not pay again until the operator has checked on chain.'];
  if (state === 'failed')
    return delivered
      ? ['It was delivered, and the seller never took the payment.']
      : [
          'It was not paid and never can be, and nothing was delivered. To try again, use a new idempotency key.',
        ];
  if (state !== 'confirmed') {
    if (delivered) return ['It is delivered. The chain does not show the payment yet. Do not pay again.'];
    if (nowMs < (signature?.validBefore ?? 0) * 1000)
      return [
        'Nothing is delivered yet, and the seller can still take the payment, whatever it answered.',
        retry,
      ];
    return [
      'Nothing was delivered, and its authorization has expired.',
      'It fails once a final block shows that it was not used. Use a new idempotency key only then.',
    ];
  }
  if (delivered) return ['It is paid and delivered. Do not pay again.'];
  if (matched) return ['It was paid by a purchase that the journal has lost, along with its response.'];
  const evidence = `\`waybill purchases show ${id}\` gives the evidence to show the seller.`;
  return ['It is paid, and nothing was delivered.', retry, evidence];
}

function onSignature({ state, intent }: Request): NextStep {
  if (intent.outflows.length === 0) return ['It is signed.'];
  if (state === 'unknown') return [UNEXPLAINED];
  if (state === 'failed') return ['It was not used, and never can be.'];
  if (state === 'confirmed') return ['It has been used on chain.'];
  return [
    'Whoever holds the signature can use it, so it counts against the limits until it is used or expires.',
  ];
}

/** Undefined where the advice for any request fits. */
export function adviceOnMessage(
  request: Request,
  reason: WaitReason | undefined,
  nowMs: number,
): NextStep | undefined {
  if (isCommitted(request)) {
    const advice = request.flow === 'purchase' ? onPurchase(request, nowMs) : onSignature(request);
    return reason === 'no_finality'
      ? [...advice, TELL_OPERATOR, 'This chain needs the setting final_depth.']
      : advice;
  }
  if (reason === 'operator')
    return [
      { do: 'approve' },
      'Once it is approved, nothing is signed until it is asked for again.',
      ASK_ONCE_MORE,
    ];
  if (reason === 'frozen') return [TELL_OPERATOR, 'An operator runs `waybill unfreeze`.', ASK_ONCE_MORE];
  const mayAskAgain = request.settled && request.state !== 'rejected' && request.state !== 'unknown';
  return mayAskAgain
    ? [NOTHING_SIGNED, 'To try again, ask for it with the same idempotency key.']
    : undefined;
}
