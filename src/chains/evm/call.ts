import type { Hex } from 'viem';
import type { Call } from '../../core/intent.js';

/** A deploy has no `to`. */
export type CallData = { to?: Hex; value: string; data: Hex; gas?: string };

/** `cancelGas` is what a cancel needs, where that is less than `gas`. */
export type EvmCall = CallData & { gas: string; cancelGas?: string };

/** Only this driver writes calls for its chain, and the digest fixes them from then on. */
export const evmCall = (call: Call): EvmCall => call as EvmCall;
