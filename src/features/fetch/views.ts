import type { Wording } from '../../core/next-step.js';
import {
  awaitsOperator,
  type Engine,
  pageOf,
  type Request,
  type RequestSummary,
  type State,
} from '../../engine/index.js';
import { isDelivered } from '../../machines/context.js';
import { briefOf } from '../../queries/brief-view.js';
import { requestView, viewOf } from '../../queries/transaction-view.js';
import type { Context } from '../../tools/tool.js';
import { maySee } from '../../tools/visibility.js';
import type { Outcome } from './deliver.js';
import { purchaseKind } from './kinds.js';
import { responseView } from './responses.js';

const GONE = 'Its response is no longer kept, or is kept on another host.';

/** A purchase in brief, with its URL. */
async function purchaseView(engine: Engine, request: Request, wording: Wording) {
  const view = await viewOf(engine, request, wording);
  const { type, fee: _fee, ...brief } = briefOf(view);
  const { method, origin, path } = view.operation;
  return {
    ...brief,
    type: type === purchaseKind.name ? undefined : type,
    url: origin && `${method} ${origin}${path}`,
    sendingFailure: view.delivery?.failure,
    policy: awaitsOperator(request) ? view.policy.reason : undefined,
  };
}

export async function outcomeView(
  { engine }: Context,
  { request, response }: Outcome,
  wording: Wording,
  offset?: number,
) {
  const purchase = request && (await purchaseView(engine, request, wording));
  const shown = response && responseView(response, offset);
  const save = request
    ? `waybill purchases show ${request.id} --output FILE`
    : 'waybill fetch URL --output FILE';
  const next = [
    purchase?.next ?? 'Nothing was paid.',
    purchase?.delivered && !response && GONE,
    shown?.binary && shown.bytes > 0 && `The body is not text. \`${save}\` saves it.`,
    shown?.nextOffset &&
      wording.reader === 'agent' &&
      `For more of the body, repeat this call with nextOffset as offset.${request ? '' : ' That sends the request again.'}`,
    shown?.untrustedBody?.includes('[redacted]') && 'What may be a credential is shown as [redacted].',
    shown?.truncated && 'The body was longer than max_response_mib allows, and its end is lost.',
  ];
  return { ...purchase, response: shown, next: next.filter(Boolean).join(' ') };
}

const isPaidAndUndelivered = (request: Request): boolean =>
  request.state === 'confirmed' && !isDelivered(request);

/** Newest first. */
export function pageOfPurchases(
  { engine, token }: Context,
  filter: { undelivered?: boolean; limit: number; cursor?: string },
) {
  const pick = (summary: RequestSummary, state: State) => {
    const isCandidate = maySee(token, summary) && (!filter.undelivered || summary.state === 'confirmed');
    const request = isCandidate ? state.request(summary.id) : undefined;
    return request?.flow === 'purchase' && (!filter.undelivered || isPaidAndUndelivered(request))
      ? request
      : undefined;
  };
  return pageOf(engine, pick, { before: Number(filter.cursor ?? Infinity), size: filter.limit });
}

/** What a seller needs to find a payment in its own records and on chain. */
export function evidenceOf(request: Request) {
  const { requestId, state, final, operation, chain, preflight, ...view } = requestView(request);
  const { from, to, asset, assetName, amount } = preflight.outflows[0] ?? {};
  const { signedAt, authorizationNonce, transactionId, blockReference, delivery, idempotencyKey } = view;
  return {
    requestId,
    idempotencyKey,
    state,
    final,
    url: `${operation.method} ${operation.origin}${operation.path}`,
    chain,
    from,
    to,
    amount,
    asset,
    assetName,
    signedAt,
    authorizationNonce,
    transactionId,
    blockReference,
    delivery,
  };
}

export const withoutPrice = (status: number): string =>
  status < 400 ? 'It asks for no payment.' : `It answered with status ${status}, so its price is not known.`;
