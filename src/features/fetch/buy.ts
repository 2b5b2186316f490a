import { nodeIn } from '../../chains/evm/view.js';
import { normaliseAmount, parseAmount } from '../../core/amounts.js';
import { sha256 } from '../../core/digest.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import type { Operation } from '../../core/intent.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import {
  type Engine,
  earlierMessage,
  holdersOf,
  type Opened,
  type Request,
  readLostAuthorizations,
  signMessage,
  status,
  type WaitOptions,
} from '../../engine/index.js';
import { isSigned } from '../../machines/context.js';
import { awaitsCaller } from '../../machines/request.js';
import { choosePlace } from '../../tools/implied.js';
import { awaitDecision } from '../../tools/messages.js';
import type { Context } from '../../tools/tool.js';
import { draftPurchase } from './authorize.js';
import { type Outcome, resumeDelivery, sendPayment } from './deliver.js';
import type { HttpCall } from './http-call.js';
import { purchaseKind } from './kinds.js';
import { chooseOffer, describeOffers, offersIn, offerViews } from './offers/choose.js';
import type { Offer } from './offers/offer.js';
import { sellerResponseOf } from './responses.js';
import { shownPath } from './secrets.js';
import { Seller } from './seller.js';
import { signInTo } from './sign-in.js';

// A seller can issue the same MPP challenge twice in one millisecond, so a reused one is asked for again.
const MAX_CHALLENGES = 5;

export interface Order {
  call: HttpCall;
  /** Without these two, nothing is paid. */
  maxAmount?: string;
  idempotencyKey?: string;
  asset?: string;
  accountId?: string;
  chain?: string;
  memo?: string;
}

/** Headers are left out, so that a retry may bring a fresh credential. The full URL and the body are stored only as a hash. */
function operationOf({ vault }: Engine, { url, method, body }: HttpCall): Operation {
  const request = vault.keyedHash(`${url.href} ${sha256(body ?? '')}`);
  return { type: purchaseKind.name, method, origin: url.origin, path: shownPath(url), request };
}

async function earlierPurchase({ engine, actor }: Context, order: Order): Promise<Request | undefined> {
  const { idempotencyKey } = order;
  if (idempotencyKey === undefined) return undefined;
  const [held] = await engine.read((state) => holdersOf(state, idempotencyKey, actor.token));
  if (!held) return undefined;
  const { accountId = held.intent.accountId, chain = held.intent.chain } = order;
  return earlierMessage(engine, actor, {
    accountId,
    chain,
    idempotencyKey,
    operation: operationOf(engine, order.call),
  });
}

/** Opens a request for the offer, or goes on with the one that was approved. */
async function authorize(context: Context, order: Order, offers: Offer[]): Promise<Opened> {
  const { engine, actor } = context;
  const { maxAmount, idempotencyKey, memo } = order;
  if (maxAmount === undefined || idempotencyKey === undefined) {
    throw new WaybillError('payment_required', {
      message: `It must be paid for. The seller offers: ${await describeOffers(engine, offers)}.`,
      hint: [NOTHING_SIGNED, 'To pay, give a maximum amount and an idempotency key.'],
    });
  }
  const offer = await chooseOffer(context, offers, order);
  const place = await choosePlace(context, { ...order, chain: offer.chain });
  await readLostAuthorizations(
    engine,
    place,
    offer.terms.asset,
    offers.some(({ terms }) => terms?.nonce !== undefined),
  );
  const operation = operationOf(engine, order.call);
  const purchase = { ...place, offer, idempotencyKey, maxAmount, operation };
  return signMessage(engine, actor, { ...place, operation, idempotencyKey, memo }, (view, { signer }) =>
    draftPurchase(context, purchase, nodeIn(view), signer),
  );
}

/** Asks for the resource without paying, and then as a signed-in account where that is offered and allowed. */
async function askUnpaid(
  context: Context,
  seller: Seller,
  order: Order,
): Promise<Outcome | { offers: Offer[] }> {
  const { call } = order;
  const first = await seller.ask(context.signal);
  if (first.status !== 402) return { response: sellerResponseOf(first, call) };
  const offers = offersIn(first, call);
  const signedIn = await signInTo(context, seller, first, { ...order, isOnlyWay: offers.length === 0 });
  if (!signedIn) return { offers };
  if (!('response' in signedIn)) return { request: signedIn };
  const { response, sent } = signedIn;
  const isRefused = response.status === 402 && offers.length > 0;
  return isRefused
    ? { offers: offersIn(response, call) }
    : { response: sellerResponseOf(response, call, sent) };
}

/** Fetches a resource, and pays for it at most once. Repeating the call, at any point, goes on with the same purchase. */
export async function buy(context: Context, order: Order, waitOptions: WaitOptions): Promise<Outcome> {
  if (order.maxAmount !== undefined) normaliseAmount(order.maxAmount, parseAmount, 'maxAmount');
  const seller = new Seller(context.web, order.call);
  const { engine } = context;
  let request = await earlierPurchase(context, order);
  for (let tries = 1; ; tries++) {
    request &&= await awaitDecision(engine, request, waitOptions);
    if (request && isSigned(request)) return resumeDelivery(context, seller, request, waitOptions);
    if (request && !awaitsCaller(request)) return { request };
    const { accountId, chain } = request?.intent ?? order;
    const unpaid = await askUnpaid(context, seller, { ...order, accountId, chain });
    if (!('offers' in unpaid)) return unpaid;
    try {
      const opened = await authorize(context, { ...order, accountId, chain }, unpaid.offers);
      if (isSigned(opened.request) && !opened.deduplicated)
        return await sendPayment(context, seller, opened.request);
      request = opened.request;
    } catch (error) {
      if (!hasCode(error, 'challenge_reused') || tries >= MAX_CHALLENGES) throw error;
    }
  }
}

/** As `buy`, and then asks the chain whether it is paid. */
export async function buyAndCheck(
  context: Context,
  order: Order,
  waitOptions: WaitOptions,
): Promise<Outcome> {
  const outcome = await buy(context, order, waitOptions);
  const { request } = outcome;
  if (!request || !isSigned(request)) return outcome;
  // Whatever goes wrong here must not cost the caller its response.
  return { ...outcome, request: await status(context.engine, request.id, waitOptions).catch(() => request) };
}

export async function quote(context: Context, call: HttpCall) {
  const response = await new Seller(context.web, call).ask(context.signal);
  const offers = response.status === 402 ? offersIn(response, call) : [];
  return { status: response.status, offers: await offerViews(context.engine, offers) };
}
