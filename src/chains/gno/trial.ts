import { totalOf } from '../../core/amounts.js';
import type { Trial } from '../../core/driver.js';
import type { Intent, Outflow } from '../../core/intent.js';
import { NodeFault } from '../rpc/faults.js';
import { gasFeeOf } from './codec.js';
import { UGNOT, ugnot } from './coins.js';
import { failureOf, isUnverified } from './failures.js';
import { depositOf, gasFor, quote } from './gas.js';
import { transfersFrom } from './messages.js';
import { type Node, readSigner } from './node.js';
import { partsOf } from './signer.js';

const isSame = (one: Outflow, other: Outflow) =>
  one.to === other.to && one.asset === other.asset && one.amountBaseUnits === other.amountBaseUnits;

/** Simulates a deploy or a script with its real signature, which is in the journal by now. */
export async function trial(
  node: Node,
  { intent, ceiling }: { intent: Intent; ceiling: string },
  bytes: Uint8Array,
): Promise<Trial> {
  const { signer } = intent.lane;
  const { owner } = partsOf(signer);
  const [execution, price, { remaining }, coins] = await Promise.all([
    node.client.simulate(bytes),
    node.client.gasPrice(),
    readSigner(node, signer),
    node.client.balances(owner),
  ]);
  if (isUnverified(execution)) throw new NodeFault('it has another sequence as the next');
  if (execution.error) {
    const { code, message } = failureOf(execution);
    // A script spends the account's own coins, and the bank's refusal reaches it as a panic.
    const isShort = code === 'realm_panic' && message.startsWith('insufficient coins');
    return { failure: { code: isShort ? 'insufficient_funds' : code, message, quoted: true } };
  }
  const transfers = transfersFrom(owner, execution);
  const { floor, market } = quote(gasFor(execution, BigInt(intent.trialFees?.gasWanted ?? 0)), price);
  const leastFee = gasFeeOf(floor);
  if (leastFee > BigInt(ceiling)) {
    const message = `It needs a fee of ${ugnot(leastFee)}, which is above the approved ceiling of ${ugnot(ceiling)}.`;
    return { failure: { code: 'fee_above_ceiling', message } };
  }
  // The simulation paid next to no fee, and the real one counts against the balance and a session's limit.
  const sent = totalOf(transfers.filter(({ asset }) => asset === 'native'));
  const draws = gasFeeOf(market) + depositOf(execution) + sent;
  if (remaining !== undefined && draws > remaining) {
    const message = `It needs ${ugnot(draws)} of the session's limit, which has ${ugnot(remaining)} left.`;
    return { failure: { code: 'session_limit_exceeded', message } };
  }
  const balance = coins.get(UGNOT) ?? 0n;
  if (draws > balance) {
    const message = `With its fee it needs ${ugnot(draws)}, and the account has ${ugnot(balance)}.`;
    return { failure: { code: 'insufficient_funds', message } };
  }
  const unlisted = transfers.filter((each) => !intent.outflows.some((listed) => isSame(each, listed)));
  return { transfers: unlisted, floor, market };
}
