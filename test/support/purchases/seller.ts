import { once } from 'node:events';
import { serve } from '@hono/node-server';
import { ExactEvmScheme } from '@x402/evm/exact/server';
import {
  declarePaymentIdentifierExtension,
  extractPaymentIdentifier,
} from '@x402/extensions/payment-identifier';
import {
  createSIWxResourceServerExtension,
  declareSIWxExtension,
  InMemorySIWxStorage,
} from '@x402/extensions/sign-in-with-x';
import { paymentMiddleware, x402ResourceServer } from '@x402/hono';
import { Hono } from 'hono';
import { Errors } from 'mppx';
import { evm, Mppx } from 'mppx/server';
import { newAddress } from '../chain.js';
import { newFacilitator } from './facilitator.js';
import { USDC } from './usdc.js';
import { decoded, encoded } from './wire.js';

export const REPORT = { report: 'Sales are up.' };
export const DOMAIN = { name: 'USDC', version: '2' };

/** The header that carries a payment, in any of the protocols. */
export const paymentIn = ({ req }) =>
  req.header('payment-signature') ??
  req.header('x-payment') ??
  /^Payment .*/.exec(req.header('authorization') ?? '')?.[0];

/** A rule for the first request with a payment. */
export function onFirstPayment(rule) {
  let seen = 0;
  return (c, next) => (paymentIn(c) && seen++ === 0 ? rule(c, next) : next());
}

export async function loseReply(c, next) {
  await next();
  c.env.incoming.socket.resetAndDestroy();
}

/** The official seller no longer takes v1, and the official facilitator does. */
function version1({ facilitator, payTo, url }) {
  const terms = {
    ...{ scheme: 'exact', network: 'base-sepolia', maxAmountRequired: '10000', asset: USDC, payTo },
    ...{ resource: url('/v1'), description: '', mimeType: '', maxTimeoutSeconds: 60, extra: DOMAIN },
  };
  return async (c, next) => {
    const receipt = paymentIn(c) && (await facilitator.settle(decoded(paymentIn(c)), terms));
    if (!receipt?.success) return c.json({ x402Version: 1, error: 'Pay', accepts: [terms] }, 402);
    c.header('x-payment-response', encoded(receipt));
    await next();
  };
}

function mpp(seller, { chainId }, { abi }) {
  const {
    facilitator: { signer },
    payTo,
  } = seller;
  async function settle({ payload: { from, to, value, validAfter, validBefore, nonce, signature } }) {
    const args = [from, to, value, validAfter, validBefore, nonce, signature];
    const hash = await signer.writeContract({
      address: USDC,
      abi,
      functionName: 'transferWithAuthorization',
      args,
    });
    const { status } = await signer.waitForTransactionReceipt({ hash });
    if (status !== 'success') throw new Errors.VerificationFailedError({ reason: 'The token refused it.' });
    return { reference: hash };
  }
  const method = evm.charge({
    currency: USDC,
    chainId,
    decimals: 6,
    authorization: DOMAIN,
    recipient: payTo,
    settle,
  });
  const charge = Mppx.create({
    methods: [method],
    secretKey: 'a dummy secret of thirty-two bytes',
    realm: 'seller',
  }).charge({ amount: '0.01' });
  return async (c, next) => {
    const result = await charge(c.req.raw);
    // It offers x402 beside its own challenge, and Waybill would choose that.
    if (result.status === 402 && !seller.offersBoth) result.challenge.headers.delete('payment-required');
    if (result.status === 402) return result.challenge;
    await next();
    c.res = result.withReceipt(c.res);
  };
}

/** What the extension asks of a seller, and the official one leaves to its user. */
function cacheByPaymentId() {
  const replies = new Map();
  return async (c, next) => {
    const id = paymentIn(c) && extractPaymentIdentifier(decoded(paymentIn(c)));
    if (replies.has(id)) return replies.get(id).clone();
    await next();
    if (id && c.res.ok) replies.set(id, c.res.clone());
  };
}

function version2(seller, { id: network }) {
  const { facilitator, payTo, origin } = seller;
  const terms = { scheme: 'exact', network, payTo, price: () => seller.price };
  const routes = {
    '/report*': { accepts: terms },
    '/upfront': { accepts: { ...terms, extra: { paymentFlow: 'upfront' } } },
    '/decade': { accepts: { ...terms, maxTimeoutSeconds: 10 * 365 * 86_400 } },
    '/cached': {
      accepts: terms,
      extensions: { 'payment-identifier': declarePaymentIdentifierExtension(true) },
    },
    '/members': { accepts: terms, extensions: declareSIWxExtension() },
    '/lounge': { accepts: [], extensions: declareSIWxExtension({ network }) },
  };
  const server = new x402ResourceServer(facilitator)
    .register(network, new ExactEvmScheme())
    .registerExtension(createSIWxResourceServerExtension({ storage: new InMemorySIWxStorage(), origin }));
  return paymentMiddleware(routes, server);
}

/**
 * The official sellers on loopback. `/v1` and `/mpp` cost 0.01, the routes of `version2` cost `price`, and any other
 * path is free. A rule is Hono middleware, and runs before them.
 */
export async function startSeller(chain, usdc) {
  const app = new Hono().onError((error, c) => c.text(error.message, 500));
  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const seller = {
    origin,
    url: (path = '/report') => `${origin}${path}`,
    payTo: newAddress(),
    price: '$0.01',
    facilitator: await newFacilitator(chain),
    /** Every header that has carried a payment. */
    payments: [],
    /** How often a resource has been made. */
    handled: 0,
    rule: (_c, next) => next(),
    respond: (c) => c.json(REPORT),
    /** In cents, by the chain. */
    takings: async () => Number(await usdc.balanceOf(seller.payTo)) / 10_000,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  app.use((c, next) => {
    if (paymentIn(c)) seller.payments.push(paymentIn(c));
    return seller.rule(c, next);
  });
  app.use('/v1', version1(seller));
  app.use('/mpp', mpp(seller, chain, usdc));
  app.use('/cached', cacheByPaymentId());
  app.use(version2(seller, chain));
  app.all('*', (c) => {
    seller.handled++;
    return seller.respond(c);
  });
  return seller;
}

/** A rule that changes the seller's first x402 v2 terms on their way out. */
export const offering = (change) => async (c, next) => {
  await next();
  const header = c.res.headers.get('payment-required');
  if (!header) return;
  const { accepts, ...offer } = decoded(header);
  c.res.headers.set('payment-required', encoded({ ...offer, accepts: [change(accepts[0])].flat() }));
};
