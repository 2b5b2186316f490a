import { expect } from 'vitest';
import { initOperator, PASSPHRASE } from '../set-up.js';
import { configFor, startWorld } from '../world.js';

export { PASSPHRASE };

/** The options of a command that reads these secrets, one a line. */
export const typing = (...lines) => ({ stdin: lines.map((line) => `${line}\n`).join('') });

export const SIGNED = typing(PASSPHRASE);

export const limits = ({ perTransaction = '2', perDay = '5', askAbove = '0.1' } = {}) =>
  `assets.native = { per_transaction = "${perTransaction}", per_day = "${perDay}", ask_above = "${askAbove}" }`;

/** A world whose home has an operator, and a policy that asks for them above 0.1. */
export async function startOffice(options = {}) {
  const world = await startWorld({ policy: limits(), ...options });
  const { chain, home, agent } = world;
  const recoveryCode = await initOperator(home);
  return {
    ...world,
    recoveryCode,
    /** A request that the agent has executed, and that awaits the operator. */
    async ask(key, fields) {
      const request = await agent.send(key, { amount: '0.5', ...fields });
      expect(request).toMatchObject({ state: 'simulated', waiting: { reason: 'operator' } });
      return request;
    },
    async pay(key, fields) {
      const request = await agent.send(key, { waitSeconds: 25, ...fields });
      expect(request).toMatchObject({ state: 'confirmed', final: true });
      return request;
    },
    statePolicy: (policy) => home.configure(configFor(chain.id, world.url, { policy })),
    received: () => chain.balance(world.recipient),
  };
}

/** Uses the account's next nonce from outside Waybill, as a copy of its key would. */
export async function payAsStranger(chain, from, to, fields = {}) {
  await chain.rpc('anvil_impersonateAccount', from);
  const hash = await chain.rpc('eth_sendTransaction', { from, to, value: '0x7', ...fields });
  await chain.mine();
  await expect.poll(() => chain.rpc('eth_getTransactionReceipt', hash)).not.toBeNull();
  return hash;
}
