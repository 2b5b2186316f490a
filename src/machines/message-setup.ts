import { base, isBefore, record, when } from './base.js';
import { isDelivered } from './context.js';

const UNUSED = {
  expired: { code: 'signature_expired', message: 'It expired unused.' },
  cancelled: { code: 'signature_cancelled', message: 'It was cancelled on chain.' },
};

/** The guards and actions of the machines that sign a message. */
export const messageSetup = base.extend({
  guards: {
    maySign: when(
      'MessageSigned',
      ({ intent, approval }, { verdict, at }) =>
        isBefore(at, intent.expiresAt) &&
        (verdict.decision === 'allow' || (verdict.decision === 'ask' && approval?.by === 'operator')),
    ),
    movesFunds: ({ context }) => context.intent.outflows.length > 0,
    wasUsed: when('MessageEnded', (_, { outcome }) => outcome === 'used'),
    isUnexplained: when('MessageEnded', (_, { outcome }) => outcome === 'unknown'),
    isDelivered: ({ context }) => isDelivered(context),
    isUndelivered: ({ context }) => !isDelivered(context),
  },
  actions: {
    recordSignature: record(
      'MessageSigned',
      (_, { sealed, envelope, nonce, validBefore, block, verdict, at }) => ({
        signature: { sealed, envelope, nonce, validBefore },
        revalidation: { at, block },
        verdict,
      }),
    ),
    recordUse: record('MessageEnded', (_, { sighting }) => ({ observation: sighting })),
    recordNoUse: record('MessageEnded', (_, { outcome }) => ({
      failure: outcome === 'cancelled' ? UNUSED.cancelled : UNUSED.expired,
    })),
    forgetUse: record('Reorged', () => ({ observation: undefined })),
    recordSending: record('PaymentSent', ({ delivery }, { until, at }) => ({
      delivery: { attempts: (delivery?.attempts ?? 0) + 1, sentAt: at, until, receipt: delivery?.receipt },
    })),
    recordSellerReply: record('SellerReplied', ({ delivery }, { reply }) => ({
      delivery: delivery && { ...delivery, reply, receipt: reply.receipt ?? delivery.receipt },
    })),
  },
});
