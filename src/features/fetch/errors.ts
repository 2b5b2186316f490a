export const FETCH_ERROR_CODES = {
  payment_required: [
    'usage',
    'The resource has a price, and the call gave no `maxAmount` or no idempotency key.',
  ],
  price_above_max: ['failed', 'The price is above `maxAmount`.'],
  offer_unsupported: ['failed', 'The seller offers no scheme, chain and asset that this call can pay with.'],
  url_redirected: ['failed', 'The URL redirects to one that asks for payment.'],
  seller_unreachable: ['failed', 'The URL gave no response. No payment was sent.'],
  challenge_reused: ['failed', "The seller's MPP challenge has been answered before."],
  not_delivered: [
    'unknown',
    "The library's `fetch` has no whole response to give. `state` says where the purchase stands.",
  ],
} as const;

declare module '../../core/error-codes.js' {
  interface ErrorTables {
    fetch: typeof FETCH_ERROR_CODES;
  }
}
