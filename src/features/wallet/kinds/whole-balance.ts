import type { Address } from 'viem';
import { worstCaseFee } from '../../../chains/evm/codec.js';
import { later } from '../../../chains/evm/execution.js';
import { quoteOf, readGasPrices } from '../../../chains/evm/fees.js';
import { gasLimit } from '../../../chains/evm/gas.js';
import { NATIVE } from '../../../chains/evm/native.js';
import type { Node } from '../../../chains/evm/node.js';
import { readSurcharge } from '../../../chains/evm/surcharge.js';
import { readBalance } from '../../../chains/evm/tokens.js';
import { WaybillError } from '../../../core/errors.js';
import { NOTHING_SIGNED } from '../../../core/next-step.js';

function nothingToSend(holding: string): WaybillError {
  return new WaybillError('insufficient_funds', {
    message: `The account holds ${holding}, so there is nothing to send.`,
    hint: [NOTHING_SIGNED, 'Check the account, the chain and the asset.'],
  });
}

export async function allOfToken(node: Node, from: string, asset: string): Promise<bigint> {
  const balance = await readBalance(node, asset, from);
  if (balance === 0n) throw nothingToSend('none of that token');
  return balance;
}

/** The call that sends the whole native balance less its fee, and the fixed fees that leave nothing over. */
export async function allOfCoin(node: Node, from: string, to: Address) {
  const step = { to, value: '1', data: '0x' } as const;
  const estimating = later(gasLimit(node, from, step));
  const quoting = later(Promise.all([readGasPrices(node), readSurcharge(node, step)]));
  const balance = await readBalance(node, NATIVE, from);
  if (balance === 0n) throw nothingToSend('no coin');
  const call = { ...step, gas: `${await estimating}` };
  const fixedFees = quoteOf(call, ...(await quoting)).exact;
  const value = balance - worstCaseFee(call, fixedFees);
  if (value <= 0n) throw nothingToSend('no more than the fee');
  return { call: { ...call, value: `${value}` }, fixedFees };
}
