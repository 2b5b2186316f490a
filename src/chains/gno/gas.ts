import { max, min, sum } from '../../core/amounts.js';
import type { Fees } from '../../core/intent.js';
import type { GnoClient } from './client.js';
import { feesOf, gasFeeOf, LIGHT_GAS } from './codec.js';
import { ugnotIn } from './coins.js';
import { DEPOSIT_EVENT, type Execution } from './results.js';

const SIMULATION_GAS = 1_000_000_000n;
const LEAST_FEE = 10_000n;

export type GasPrice = Awaited<ReturnType<GnoClient['gasPrice']>>;

/** `floor` is what the price asks now. `market` doubles it, since a node may want more than any query shows. */
export function quote(gasWanted: bigint, { price, gas }: GasPrice): { floor: Fees; market: Fees } {
  const least = max((gasWanted * price + gas - 1n) / gas, 1n);
  return { floor: feesOf(gasWanted, least), market: feesOf(gasWanted, max(2n * least, LEAST_FEE)) };
}

export const lightFee = (price: GasPrice): bigint => gasFeeOf(quote(LIGHT_GAS, price).market);

export const depositOf = ({ events }: Execution): bigint =>
  sum(events.filter(({ type }) => type === DEPOSIT_EVENT).map(({ attributes }) => ugnotIn(attributes.coins)));

/** `blockGas` is negative on a chain with no limit. */
export const mostGasOf = (blockGas: bigint): bigint =>
  min(SIMULATION_GAS, blockGas > 0n ? blockGas : undefined);

export const gasFor = ({ gasUsed }: Execution, mostGas: bigint): bigint =>
  min(max((gasUsed * 3n) / 2n, LIGHT_GAS), mostGas);
