import { isAuthorizationSpent } from '../../chains/evm/authorizations.js';
import type { Node } from '../../chains/evm/node.js';
import { nodeIn } from '../../chains/evm/view.js';
import { sha256 } from '../../core/digest.js';
import { hasCode } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { isSuccess, type SellerReply } from '../../core/message.js';
import {
  current,
  type Engine,
  type Request,
  recordReply,
  type State,
  signedMessageOf,
  takeSending,
  type WaitOptions,
} from '../../engine/index.js';
import { isDelivered } from '../../machines/context.js';
import { accepts } from '../../machines/request.js';
import type { Context } from '../../tools/tool.js';
import { Unreachable } from '../../util/http-client.js';
import { type Envelope, paymentHeader, receiptIn } from './offers/offer.js';
import { keepResponse, keptResponse, type SellerResponse, sellerResponseOf } from './responses.js';
import { spellingsOf } from './secrets.js';
import type { Seller } from './seller.js';
import { signInTo } from './sign-in.js';

// If a payment is mined and was sent this long ago with no reply, the reply is taken to be lost.
const SETTLED_ANSWER_MS = 5000;

/** A purchase, or a sign-in that awaits the operator, and the response if there is one. A free resource has no request. */
export interface Outcome {
  request?: Request;
  response?: SellerResponse;
}

const replyOf = ({ status, body }: SellerResponse): SellerReply => ({
  status,
  bytes: body.length,
  sha256: sha256(body),
});

async function exchange(
  context: Context,
  seller: Seller,
  request: Request,
): Promise<{ reply: SellerReply; response?: SellerResponse }> {
  const { signature, envelope, message } = signedMessageOf(context.engine, request);
  const header = paymentHeader(envelope as Envelope, message().typedData?.message ?? {}, signature);
  const secrets = [...Object.values(header), ...spellingsOf(signature)];
  try {
    // The caller's signal is left out: a response that has been paid for is kept even if nobody waits for it.
    const paid = await seller.send(header);
    // A seller that will not take a payment twice may still remember who paid.
    const isRefusedRepeat = paid.status === 402 && request.delivery?.attempts !== 1;
    const signedIn =
      isRefusedRepeat &&
      (await signInTo(context, seller, paid, { ...request.intent, isOnlyWay: false }).catch(() => undefined));
    const { response: raw, sent } =
      signedIn && 'response' in signedIn ? signedIn : { response: paid, sent: [] };
    const response = sellerResponseOf(raw, seller.call, [...secrets, ...sent]);
    return { response, reply: { ...replyOf(response), receipt: receiptIn(paid) } };
  } catch (error) {
    if (hasCode(error, 'url_forbidden'))
      return { reply: { failure: 'its address is not allowed', unsent: true } };
    if (!(error instanceof Unreachable)) throw error;
    return { reply: { failure: error.message, unsent: !error.sent || undefined } };
  }
}

/** Sends the payment. The caller must have recorded the request's latest `PaymentSent`. */
export function sendPayment(context: Context, seller: Seller, request: Request): Promise<Outcome> {
  const { engine, actor } = context;
  const { id } = request;
  async function send(): Promise<Outcome> {
    const { reply, response } = await exchange(context, seller, request);
    if (response) keepResponse(context, id, response);
    return { request: await recordReply(engine, actor, id, reply), response };
  }
  const sending = send().finally(() => engine.serviceCalls.delete(id));
  engine.serviceCalls.set(
    id,
    sending.then(
      () => undefined,
      () => undefined,
    ),
  );
  return sending;
}

/** Whether its nonce is spent in a block, or only by a transaction in the node's pool. A node that cannot say shows neither. */
function readNonceUse(engine: Engine, { intent, signature }: Request) {
  const [{ asset = '' } = {}] = intent.outflows;
  const read = (node: Node) => isAuthorizationSpent(node, asset, intent.lane.signer, signature?.nonce ?? '');
  return engine
    .driver(intent.chain)
    .observe({}, async (view) => {
      const [isMined, isPending] = await Promise.all([
        read(nodeIn(view)),
        read({ ...nodeIn(view), at: 'pending' }).catch(() => false),
      ]);
      return { isMined, isPending };
    })
    .catch(() => ({ isMined: false, isPending: false }));
}

/** When the payment may be sent again. Resending while the seller settles an earlier attempt would run its handler twice. */
async function nextSending(engine: Engine, request: Request): Promise<'now' | 'later' | 'never'> {
  const { id, delivery, signature, state } = request;
  const isOutOfAttempts = (delivery?.attempts ?? 0) >= LIMITS.attemptsPerRequest;
  if (!accepts(request, 'PaymentSent') || isDelivered(request) || isOutOfAttempts) return 'never';
  if (engine.serviceCalls.has(id)) return 'later';
  const { isMined, isPending } =
    state === 'confirmed' ? { isMined: true, isPending: true } : await readNonceUse(engine, request);
  const now = engine.clock.now();
  const { reply, sentAt = '', until = '' } = delivery ?? {};
  const hasEnded = !delivery || reply?.status !== undefined || reply?.unsent || now >= Date.parse(until);
  if (isMined) return hasEnded || reply || now >= Date.parse(sentAt) + SETTLED_ANSWER_MS ? 'now' : 'later';
  if (isPending) return 'later';
  if (now >= (signature?.validBefore ?? 0) * 1000) return 'never';
  return hasEnded ? 'now' : 'later';
}

/** For a retry: the response that was kept, or else the same payment sent again when that is safe. */
export async function resumeDelivery(
  context: Context,
  seller: Seller,
  signed: Request,
  { until, signal }: WaitOptions,
): Promise<Outcome> {
  const { engine, actor, web } = context;
  const { id, intent, delivery } = signed;
  const { clock } = engine;
  const sendingLeftMs = Math.min(Date.parse(delivery?.until ?? '') - clock.now() || 0, web.timeoutMs);
  const deadline = Math.max(until, clock.elapsed() + sendingLeftMs);
  for (let request = signed; ; request = await current(engine, id)) {
    const kept = keptResponse(context, id);
    // A crash may have come between storing the response and recording the reply.
    if (kept && isSuccess(kept.status))
      return { request: await recordReply(engine, actor, id, replyOf(kept)), response: kept };
    const when = await nextSending(engine, request);
    const taken = when === 'now' && (await takeSending(engine, actor, request, web.timeoutMs));
    if (taken) return sendPayment(context, seller, taken);
    if (when === 'now') continue;
    if (when === 'never' || clock.elapsed() > deadline || signal?.aborted)
      return { request, response: keptResponse(context, id) };
    const hasMoved = (state: State) => !state.isUnchanged(request);
    await engine.subscription.sleep(engine.driver(intent.chain).info.pollMs, hasMoved, signal);
  }
}
