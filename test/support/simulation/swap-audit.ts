import assert from 'node:assert/strict';
import { leftoverOf } from '../../../src/queries/steps-view.js';
import { ROUTER } from '../tokens.js';
import { readCall, SOLD } from './market.js';
import { DAY_MS } from './time.js';

/** The promises as they apply to a swap's steps. Each key sells its own amount, so the chain alone shows a repeat. */
export class SwapAudit {
  #world;
  #signed = new Set();

  constructor(world) {
    this.#world = world;
  }

  stepSigned({ intent: { step, operation } }) {
    const name = `${operation.action} of ${step.of}`;
    assert(!this.#signed.has(name), `At most once: the ${name} was signed under two requests`);
    this.#signed.add(name);
    this.#world.saw(`signed ${operation.action}`);
  }

  isApproved({ amount, minimum }, { to, data, amount: value }, parent) {
    const { swap, approve } = data === '0x' || value > 0n ? {} : readCall({ to, data });
    if (swap && data !== parent.intent.call.data) this.#world.saw('rebuilt');
    if (swap) return swap.fromAmount === amount && swap.toAmount - 1n >= minimum;
    return to === SOLD && approve?.[0] === ROUTER && [0n, amount].includes(approve[1]);
  }

  #swaps() {
    const mined = this.#world.chain.mined().filter(({ to, succeeded }) => to === ROUTER && succeeded);
    return mined.map((each) => ({ ...each, sold: readCall(each).swap.fromAmount }));
  }

  ended({ id, state, signedSteps, cleanupFailure }) {
    const { agents, chain, saw } = this.#world;
    const { amount } = agents.approvals.get(id);
    const swap = this.#swaps().find(({ sold }) => sold === amount);
    assert.equal(state === 'confirmed', swap?.final === true, `Honest status: ${id} ended as ${state}`);
    const mined = signedSteps.map(({ inclusion }) =>
      chain.mined().find(({ hash }) => hash === inclusion.hash),
    );
    assert(
      mined.every((each) => each?.final),
      `Honest status: ${id} ended before its steps had`,
    );
    // An abandoned step's nonce may have gone to another swap's approve, which is that swap's to revoke.
    const own = mined.filter(
      ({ hash }, index) => this.#world.audit.ownerOf(hash) === signedSteps[index].requestId,
    );
    if (mined.some((each) => !own.includes(each) && each.to === SOLD))
      saw("another swap's approve took a step's nonce");
    const last = own.findLast(({ to, succeeded }) => to === SOLD && succeeded);
    const isLeft = state !== 'confirmed' && last && readCall(last).approve[1] > 0n;
    const tried = cleanupFailure || this.#signed.has(`revoke of ${id}`);
    assert(!isLeft || tried, `${id} left its allowance without trying to revoke it`);
    saw(`swap ended ${state}`);
  }

  /** A swap says that its allowance is revoked only if the chain has done that. */
  view({ requestId, final, steps, leftoverAllowance }) {
    if (!final || !steps) return;
    const mined = steps.map(({ transactionId }) =>
      this.#world.chain.mined().find(({ hash }) => hash === transactionId),
    );
    const last = mined.findLast((each) => each?.to !== this.#world.chain.account.address && each?.succeeded);
    const isLeft = last?.to === SOLD && readCall(last).approve[1] > 0n;
    assert.equal(leftoverAllowance?.status === 'remains', isLeft, `${requestId} misreports its allowance`);
  }

  /** Once all has ended, an allowance that is still on chain is reported by the swap that granted it. */
  leftover() {
    const { chain, audit } = this.#world;
    const last = chain.mined().findLast(({ to, succeeded }) => [SOLD, ROUTER].includes(to) && succeeded);
    if (last?.to !== SOLD || !(readCall(last).approve?.[1] > 0n)) return;
    const swap = audit.state.request(audit.state.request(audit.ownerOf(last.hash)).intent.step.of);
    assert.equal(
      leftoverOf(swap)?.status,
      'remains',
      `${swap.id} is silent about the allowance that it left`,
    );
  }

  payments() {
    const swaps = this.#swaps();
    assert.equal(
      new Set(swaps.map(({ sold }) => sold)).size,
      swaps.length,
      'At most once: a key swapped twice',
    );
    for (const { timeMs: start } of swaps) {
      const day = swaps.filter(({ timeMs }) => timeMs >= start && timeMs < start + DAY_MS);
      const total = day.reduce((sum, { sold }) => sum + sold, 0n);
      assert(total <= this.#world.chain.soldPerDay, `The daily limit: ${total} was sold within 24 hours`);
    }
  }
}
