import assert from 'node:assert/strict';
import { parseAmount } from '../../../src/core/amounts.js';
import { signerFromSeed } from '../../../src/core/ed25519.js';
import { openRecoveryCode } from '../../../src/custody/operator-keys.js';
import { addOperator, initOperators } from '../../../src/engine/index.js';

export const SEATS = 5;
const ACTOR = { kind: 'cli' };

export const operatorAt = (seat) => ({
  name: `operator-${seat}`,
  ...signerFromSeed(Buffer.alloc(32, seat + 1)),
});

/** No passphrase opens it, since the steps hold the keys themselves. */
export function sealedAt(seat) {
  const { name, publicKey } = operatorAt(seat);
  return { name, publicKey, kdf: { name: 'scrypt', N: 2, r: 1, p: 1, salt: '' }, sealed: '' };
}

/** Operators, of whom two must approve a payment above 1.6, and any change. It knows who really asked to. */
export class Board {
  #world;
  /** The seats that have tried to approve, by request id or by the change that they asked for. */
  #agreed = new Map();

  constructor(world) {
    this.#world = world;
    this.above = parseAmount('1.6', world.chain.decimals);
    this.rules = { quorum: [{ above: `${this.above}`, operators: 2 }] };
  }

  async seat(engine) {
    await initOperators(engine, ACTOR, sealedAt(0), openRecoveryCode('1'.repeat(40)));
    for (const seat of [1, 2]) await addOperator(engine, ACTOR, sealedAt(seat), operatorAt(0));
  }

  agree(subject, seat) {
    this.#agreed.set(subject, [...(this.#agreed.get(subject) ?? []), operatorAt(seat).name]);
  }

  /** Called with each durable line, before it is applied. */
  audit({ request: id, event }, state) {
    const { saw } = this.#world;
    const agreeing = (...subjects) =>
      new Set(
        subjects.flatMap((each) => this.#agreed.get(each) ?? []).filter((name) => state.operators.has(name)),
      ).size;
    if (event.type === 'OperatorAdded' || event.type === 'OperatorRemoved') {
      assert(
        agreeing(event.change, `${event.type} ${event.name}`) >= 2,
        `As approved: ${event.type} without two operators`,
      );
      assert(
        event.type === 'OperatorAdded' || state.operators.size > 2,
        'Never stuck: the quorum can no longer be met',
      );
      saw(`${event.type} by a quorum`);
    }
    const amount = event.type === 'Signed' && state.request(id).intent.outflows[0].amountBaseUnits;
    if (!amount || BigInt(amount) <= this.above) return;
    assert(agreeing(id) >= 2, `As approved: ${id} was signed without two operators`);
    saw('paid by a quorum');
  }
}
