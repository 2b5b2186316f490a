import assert from 'node:assert/strict';
import { authorizationIn } from '../purchases/wire.js';
import { assertWithin } from './daily-limit.js';
import { DOLLARS_PER_DAY } from './dollar.js';
import { priceOf } from './seller.js';

const WITHHOLDING = ['hid logs', 'lie null_receipts', 'lie orphan_receipts', 'lie errs_on_reads', 'lie lags'];

const isSame = (one, other) => ['nonce', 'to', 'validBefore'].every((field) => one[field] === other[field]);

/** The promises as they apply to signed messages. Each key has its own payee, so the chain alone shows a repeat. */
export class MessageAudit {
  /** Every message that has left, with the request that signed it. Its holder may submit it at any time. */
  held = new Map();
  #sendings = new Map();
  #world;

  constructor(world) {
    this.#world = world;
  }

  #uses() {
    const { blocks: chain } = this.#world.chain;
    return (chain?.blocks ?? []).flatMap(({ uses, hash: blockHash, number, timestamp }) =>
      uses.map(({ message, hash }) => ({
        ...message,
        hash,
        blockHash,
        amount: BigInt(message.value),
        timeMs: timestamp * 1000,
        final: number <= chain.finalHeight,
      })),
    );
  }

  useOf = (message) => this.#uses().find((use) => isSame(use, message));
  paymentTo = (payee) => this.#uses().find(({ to }) => to === payee);
  submit = (message) => void this.#world.chain.blocks.messages.push(message);

  /** A signature has left a process. */
  left(key, message) {
    const { audit } = this.#world;
    const request = audit.state.request(audit.signed.get(key));
    assert(request?.signature, `Written first: the signature of ${key} left before it was durable`);
    const earlier = this.held.get(request.id) ?? message;
    assert.deepEqual(message, earlier, `At most once: ${key} has two signatures`);
    this.held.set(request.id, message);
    return request;
  }

  sending(key, header) {
    const { audit, seller, time } = this.#world;
    const message = authorizationIn(header);
    const { id, delivery } = this.left(`order-${key}`, message);
    audit.keepSecret(message.signature.slice(34, 66));
    assert.deepEqual(
      [message.to, message.value],
      [seller.payee(key), `${priceOf(key)}`],
      `As approved: ${id}`,
    );
    assert(message.validBefore * 1000 <= time.trueNow + 600_000, `As approved: ${id} lives too long`);
    this.#sendings.set(id, (this.#sendings.get(id) ?? 0) + 1);
    assert(
      this.#sendings.get(id) <= delivery.attempts,
      `Written first: a sending of ${id} is not in the journal`,
    );
    if (delivery.attempts > 1) this.#world.saw('sent a payment again');
  }

  /** After a whole machine is put back, nothing can know of an open authorization whose nonce its seller chose. */
  rewind(isNoticed) {
    const { audit, chain } = this.#world;
    this.#sendings.clear();
    for (const [id, message] of [...this.held]) {
      if (audit.state.request(id)?.signature) continue;
      this.held.delete(id);
      if (isNoticed || message.type !== 'authorization') this.held.set(message.signature, message);
      else chain.blocks.messages = chain.blocks.messages.filter((each) => !isSame(each, message));
    }
  }

  /** A signed message may end only as a final block has it. */
  ended({ id, state, intent, signature, observation }) {
    const { chain, saw, seen } = this.#world;
    const { message } = intent.call.typedData;
    const { nonce = message.nonce, validBefore = message.validBefore ?? Number(message.deadline) + 1 } =
      signature;
    const use = this.#uses().find((each) => each.nonce === nonce && each.to === intent.outflows[0].to);
    const isDead = chain.blocks.blocks[chain.blocks.finalHeight].timestamp >= validBefore;
    const isTrue = {
      confirmed: use?.final && use.blockHash === observation?.block.hash,
      failed: !use && isDead,
      // Another permit took its nonce, or a node withheld the log or the receipt that would explain it.
      unknown: message.deadline ? true : use && WITHHOLDING.some((fault) => seen.has(fault)),
    };
    assert(isTrue[state], `Honest status: ${id} ended as ${state}`);
    saw(`${intent.operation.type} ended ${state}`);
  }

  payments() {
    const { audit } = this.#world;
    const uses = this.#uses().filter(({ isPermit }) => !isPermit);
    assert.equal(new Set(uses.map(({ to }) => to)).size, uses.length, 'At most once: a key was paid twice');
    const known = [...this.held]
      .filter(([id]) => audit.state.request(id))
      .flatMap(([, message]) => this.useOf(message) ?? []);
    assertWithin(DOLLARS_PER_DAY, known, 'The daily limit');
  }
}
