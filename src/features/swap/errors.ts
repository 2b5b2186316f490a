/** The codes of swaps, whoever signs them. */
export const SWAP_ERROR_CODES = {
  decimals_mismatch: ['usage', "The decimals given are not the token's own."],
  swap_no_route: ['failed', 'The swap service knows no way to make that trade.'],
  swap_price_impact: ['failed', 'The trade would move the price too far.'],
  swap_price_moved: ['failed', 'The price no longer gives the approved minimum.'],
  swap_service_refused: ['failed', 'The swap service answered with an error.'],
  swap_service_unavailable: ['failed', 'The swap service could not be reached, or has a fault of its own.'],
  swap_service_timeout: ['failed', 'The swap service did not answer in time.'],
  swap_rate_limited: ['failed', 'The swap service takes no more requests for now.'],
  swap_answer_malformed: ['failed', "The swap service's answer is not what its API describes."],
  swap_router_mismatch: ['failed', "The answer names a router or spender that is not in Waybill's table."],
  swap_quote_mismatch: ['failed', 'The quote is not for the trade that was asked for. `field` says where.'],
  swap_calldata_mismatch: ['failed', 'The calldata does not do what was asked for. `field` says where.'],
} as const;

/** The errors that a request for a route can end in. */
export const SWAP_SERVICE_ERRORS = (
  Object.keys(SWAP_ERROR_CODES) as (keyof typeof SWAP_ERROR_CODES)[]
).filter((code) => code.startsWith('swap_'));

declare module '../../core/error-codes.js' {
  interface ErrorTables {
    swap: typeof SWAP_ERROR_CODES;
  }
}
