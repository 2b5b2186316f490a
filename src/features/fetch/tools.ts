import { z } from 'zod';
import { Chain } from '../../chains/names.js';
import { Amount, Asset, IdempotencyKey, Memo, WaitSeconds } from '../../core/fields.js';
import { MAKES, READS_HOME, WRITES_ONCE } from '../../tools/annotations.js';
import { BY_REPEATING, MESSAGE_ERRORS, throwWorded } from '../../tools/messages.js';
import { PAGE_ARGUMENTS } from '../../tools/requests.js';
import { defineTool, type Tool, waitOptionsOf } from '../../tools/tool.js';
import type { Toolset } from '../../tools/toolset.js';
import { AccountArgument } from '../../tools/wallet-kind.js';
import { buyAndCheck, quote } from './buy.js';
import { HttpArguments, httpCallOf } from './http-call.js';
import { evidenceOf, outcomeView, pageOfPurchases, withoutPrice } from './views.js';

const HTTP_ERRORS = ['url_forbidden', 'url_redirected', 'seller_unreachable'] as const;

export const PayingArguments = z.strictObject({
  maxAmount: Amount.describe('The most to pay, as a decimal string in whole units, such as "0.05".'),
  asset: Asset.optional().describe("A token's name or address. Default: USDC."),
  idempotencyKey: IdempotencyKey.describe('Names this purchase. One key pays at most once.'),
  accountId: AccountArgument,
  chain: Chain.optional().describe('Default: the first that the seller offers.'),
  memo: Memo.optional().describe('For the operator.'),
  waitSeconds: WaitSeconds,
});

const quoteUrl = defineTool({
  name: 'quote_url',
  description: 'Show what an HTTP resource costs. It sends the request with no payment, and signs nothing.',
  input: HttpArguments,
  annotations: MAKES,
  connectTokens: 'writing',
  namespace: 'eip155',
  errors: HTTP_ERRORS,
  async run(context, input) {
    const quoted = await quote(context, httpCallOf(input));
    if (quoted.status !== 402) return { ...quoted, next: withoutPrice(quoted.status) };
    const isPayable = quoted.offers.some(({ payable }) => payable);
    return {
      ...quoted,
      next: isPayable
        ? 'To buy it, call pay_url with a maxAmount.'
        : 'Waybill cannot pay by any of its offers.',
    };
  },
});

const payUrl = defineTool({
  name: 'pay_url',
  description:
    'Fetch an HTTP resource, and pay by x402 or MPP if it asks for no more than maxAmount. After any error or lost reply, repeat the same call: it returns the response with no second charge. state says whether it is paid, and delivered whether it came.',
  input: HttpArguments.extend(PayingArguments.shape).extend({
    offset: z.int().min(0).optional().describe("The last result's nextOffset, for more of a long body."),
  }),
  annotations: WRITES_ONCE,
  connectTokens: 'writing',
  namespace: 'eip155',
  errors: [
    ...HTTP_ERRORS,
    ...MESSAGE_ERRORS,
    'invalid_amount',
    'price_above_max',
    'offer_unsupported',
    'domain_mismatch',
    'terms_changed',
    'challenge_reused',
    'insufficient_funds',
    'not_reconciled',
  ],
  async run(context, input) {
    const order = { ...input, call: httpCallOf(input) };
    const outcome = await buyAndCheck(context, order, waitOptionsOf(context, input.waitSeconds)).catch(
      throwWorded(BY_REPEATING),
    );
    return outcomeView(context, outcome, BY_REPEATING, input.offset);
  },
});

export const listPurchases = defineTool({
  name: 'list_purchases',
  description:
    'List purchases, newest first, each with the evidence to show its seller. It contacts no node.',
  input: z.strictObject({
    undelivered: z.boolean().optional().describe('True: only those that are paid and not delivered.'),
    ...PAGE_ARGUMENTS,
  }),
  annotations: READS_HOME,
  connectTokens: 'all',
  namespace: 'eip155',
  errors: [],
  async run(context, filter) {
    const { requests, before } = await pageOfPurchases(context, filter);
    const next = before ? 'Pass nextCursor as cursor for older purchases.' : 'There are no older ones.';
    return { purchases: requests.map(evidenceOf), nextCursor: before?.toString(), next };
  },
});

export const methods = { quoteUrl, payUrl, listPurchases };

export const fetchToolset: Toolset = {
  tools: Object.values<Tool>(methods),
  guide: () => [
    'To get an HTTP resource that may cost money, call pay_url with a maxAmount and an idempotencyKey for that one purchase. Retry with the same key: a new key pays again.',
  ],
};
