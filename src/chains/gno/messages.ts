import type { Outflow } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { isGnoAddress } from './address.js';
import { type Coins, coinsIn, GNOT_DECIMALS, UGNOT } from './coins.js';
import { type Execution, TRANSFER_EVENT } from './results.js';
import type { Message } from './wire.js';

/** ugnot is the chain's `native` asset. Other coins go by their denomination, and have no decimals. */
export const assetOf = (denom: string) =>
  denom === UGNOT ? { asset: 'native', decimals: GNOT_DECIMALS } : { asset: denom, decimals: 0 };

export function coinOutflows(from: string, to: string, coins: Coins): Outflow[] {
  return [...coins].map(([denom, amount]) => ({
    kind: 'transfer',
    from,
    to,
    ...assetOf(denom),
    amountBaseUnits: `${amount}`,
    certainty: 'exact',
  }));
}

/** The coins that a message itself names. */
export function sentBy(message: Message, owner: string): Outflow[] {
  if (message['@type'] === '/bank.MsgSend')
    return coinOutflows(owner, message.to_address, coinsIn(message.amount));
  if (message['@type'] === '/vm.m_call') return coinOutflows(owner, message.pkg_path, coinsIn(message.send));
  return [];
}

/** A deploy or a script. Nodes simulate these only with a real signature. */
export const carriesCode = (message: Message): boolean => 'package' in message;

/** The coins that left an account, one outflow for each recipient and denomination. Fees and deposits have no such events. */
export function transfersFrom(owner: string, { events }: Pick<Execution, 'events'>): Outflow[] {
  const sums = new Map<string, Map<string, bigint>>();
  for (const { type, attributes } of events) {
    if (type !== TRANSFER_EVENT || attributes.from !== owner) continue;
    // Past the limit the recipients go unnamed, so that a flood of small transfers cannot hide a large one.
    const { to = '' } = attributes;
    const recipient =
      isGnoAddress(to) && (sums.has(to) || sums.size < LIMITS.movementsPerCall) ? to : 'unknown';
    const sum = sums.get(recipient) ?? new Map<string, bigint>();
    for (const [denom, amount] of coinsIn(attributes.coins)) sum.set(denom, (sum.get(denom) ?? 0n) + amount);
    sums.set(recipient, sum);
  }
  return [...sums].flatMap(([to, coins]) => coinOutflows(owner, to, coins));
}
