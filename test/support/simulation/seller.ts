import { Unreachable } from '../../../src/util/http-client.js';
import { authorizationIn, encoded } from '../purchases/wire.js';
import { BLOCK_MS } from './chain.js';
import { DOLLAR, DOLLAR_DOMAIN } from './dollar.js';
import { ORDER } from './leaks.js';
import { UNIT } from './market.js';
import { Spell } from './time.js';

export const SELLER_FAULTS = [
  'is_down',
  'loses_request',
  'loses_reply',
  'errs',
  'takes_and_errs',
  'gives_unpaid',
  'doubles_price',
];

const [LASTS_SECONDS, TIMEOUT_MS] = [30, 4 * BLOCK_MS];

export const priceOf = (key) => BigInt(1 + (key % 3)) * UNIT;

/** Sells `/<key>`, to a payee of that key's own: even keys by x402, and odd ones by MPP. */
export class Seller {
  /** The machine's folder of responses. */
  kept = new Map();
  fault;
  #world;
  #challenges = 0;

  constructor(world) {
    this.#world = world;
    this.fault = new Spell(world.time);
  }

  payee = (key) => this.#world.chain.recipient(1000 + key);

  web(process) {
    const write = (id, sealed) => void (process.dead || this.kept.set(id, sealed));
    return {
      timeoutMs: TIMEOUT_MS,
      maxBytes: 10_000,
      responses: { read: (id) => this.kept.get(id), write },
      send: (url, { headers }) => this.#exchange(process, Number(url.pathname.slice(1)), headers),
    };
  }

  async #exchange(process, key, sent) {
    const { audit, check, saw, time, random } = this.#world;
    const [payment, fault] = [sent['payment-signature'] ?? sent.authorization, this.fault.value];
    if (fault === 'is_down') throw new Unreachable('it is down', false);
    await process.reach(payment && 'sending');
    if (payment) {
      check(() => audit.messages.sending(key, payment));
      saw(`seller ${fault ?? 'is well'}`);
    }
    await time.sleep(1 + random.below(200));
    const {
      status,
      headers = {},
      body = '',
    } = payment ? await this.#take(key, payment, fault) : this.#offer(key);
    await process.reach(payment ? 'sent' : 'answered');
    if (payment && fault?.startsWith('loses')) throw new Unreachable('the connection failed', true);
    return { status, headers, body, bytes: Buffer.from(body), truncated: false };
  }

  #offer(key) {
    const { chain, time } = this.#world;
    const amount = `${priceOf(key) * (this.fault.value === 'doubles_price' ? 2n : 1n)}`;
    const terms = { scheme: 'exact', network: chain.id, amount, asset: DOLLAR, payTo: this.payee(key) };
    const accepts = [{ ...terms, maxTimeoutSeconds: LASTS_SECONDS, extra: DOLLAR_DOMAIN }];
    if (key % 2 === 0)
      return { status: 402, headers: { 'payment-required': encoded({ x402Version: 2, accepts }) } };
    const methodDetails = { chainId: DOLLAR_DOMAIN.chainId, credentialTypes: ['authorization'] };
    const request = encoded({ amount, currency: DOLLAR, recipient: terms.payTo, methodDetails });
    const expires = new Date(time.trueNow + LASTS_SECONDS * 1000).toISOString();
    const challenge = `Payment id="${this.#challenges++}", realm="shop", method="evm", intent="charge", request="${request}", expires="${expires}"`;
    return { status: 402, headers: { 'www-authenticate': challenge } };
  }

  async #take(key, payment, fault) {
    const { audit, time } = this.#world;
    const authorization = authorizationIn(payment);
    const refusal = {
      ...this.#offer(key),
      body: `${ORDER} \u001b[2J ${payment} r: ${authorization.signature.slice(0, 66)}`,
    };
    if (fault === 'gives_unpaid') return { status: 200, body: `goods ${key}` };
    if (fault === 'errs' || fault === 'loses_request' || audit.messages.useOf(authorization)) return refusal;
    audit.messages.submit(authorization);
    await time.sleep(BLOCK_MS);
    const use = audit.messages.useOf(authorization);
    if (!use || fault === 'takes_and_errs') return refusal;
    return {
      status: 200,
      headers: { 'payment-response': encoded({ transaction: use.hash }) },
      body: `goods ${key}`,
    };
  }
}
