import type { Hex, TransactionSerializable } from 'viem';
import { bytesToHex, hexToBytes, keccak256, serializeTransaction } from 'viem/utils';
import { max, min } from '../../core/amounts.js';
import type { Codec } from '../../core/codec.js';
import { sha256 } from '../../core/digest.js';
import type { Call, Fees } from '../../core/intent.js';
import { type CallData, evmCall } from './call.js';
import { decodeTokenCall } from './erc20.js';
import type { SeriesKind } from './kinds.js';
import { hashOfMessage } from './messages.js';

/** A legacy transaction is one whose tip is its cap. `surcharge` is what a rollup adds to gas. */
export interface Price {
  legacy: boolean;
  cap: bigint;
  tip: bigint;
  surcharge: bigint;
  /** In place of the call's, once that has proved too little. */
  gas?: bigint;
}

export function toFees({ legacy, cap, tip, surcharge, gas }: Price): Fees {
  return {
    ...(legacy
      ? { gasPrice: `${cap}` }
      : { maxFeePerGas: `${cap}`, maxPriorityFeePerGas: `${min(tip, cap)}` }),
    ...(surcharge > 0n ? { surcharge: `${surcharge}` } : {}),
    ...(gas ? { gas: `${gas}` } : {}),
  };
}

function toPrice(fees: Fees): Price {
  const cap = BigInt(fees.gasPrice ?? fees.maxFeePerGas ?? 0);
  const tip = BigInt(fees.maxPriorityFeePerGas ?? cap);
  return { legacy: fees.gasPrice !== undefined, cap, tip, surcharge: BigInt(fees.surcharge ?? 0) };
}

const gasOf = (call: Call, fees: Fees | undefined) => max(BigInt(evmCall(call).gas), BigInt(fees?.gas ?? 0));

export function worstCaseFee(call: Call, fees: Fees): bigint {
  const { cap, surcharge } = toPrice(fees);
  return gasOf(call, fees) * cap + surcharge;
}

// geth wants both figures 10% higher and strictly higher. An eighth, rounded up, clears every client.
const bump = (perGas: bigint) => perGas + max((perGas + 7n) / 8n, 1n);

export function evmCallHash({ to, value, data }: CallData): string | undefined {
  const asked = decodeTokenCall('', { to, data });
  const isRevocation = asked?.kind === 'allowance' && asked.amountBaseUnits === '0';
  return isRevocation ? undefined : sha256(`${to?.toLowerCase()} ${value} ${data}`);
}

export function evmCodec(chainId: number, seriesKind: (name: string) => SeriesKind | undefined): Codec {
  return {
    worstCaseFee,

    outbid(earlier, sameCall) {
      const prices = earlier.map(toPrice);
      const highest = (field: 'cap' | 'tip' | 'surcharge') => max(0n, ...prices.map((price) => price[field]));
      const legacy = prices.at(-1)?.legacy ?? false;
      return toFees({
        legacy,
        cap: bump(highest('cap')),
        tip: bump(highest('tip')),
        surcharge: highest('surcharge'),
        gas: BigInt(sameCall?.gas ?? 0),
      });
    },

    fit(call, floor, market, budget) {
      const [least, wanted] = [toPrice(floor), toPrice(market ?? floor)];
      const gas = max(gasOf(call, floor), gasOf(call, market));
      const surcharge = max(least.surcharge, wanted.surcharge);
      const affordable = (budget - surcharge) / gas;
      return toFees({
        ...least,
        surcharge,
        gas: gas > gasOf(call, undefined) ? gas : undefined,
        cap: max(least.cap, min(wanted.cap, affordable)),
        tip: max(least.tip, wanted.tip),
      });
    },

    cancellation(call, signer) {
      const { gas, cancelGas = gas } = evmCall(call);
      return { to: signer, value: '0', data: '0x', gas: cancelGas };
    },

    serves(kind, step, call, signer) {
      const [approved, given] = [evmCall(step.call), evmCall(call)];
      const { to, value } = given;
      if (!to || to !== approved.to || value !== approved.value) return false;
      if (given.data === approved.data) return true;
      const withData = (data: Hex) => ({ to, value, data });
      const isNoWorse = step.role === 'main' ? seriesKind(kind)?.isNoWorse : undefined;
      return isNoWorse?.(withData(given.data), withData(approved.data), signer) === true;
    },

    callHash: (call) => evmCallHash(evmCall(call)),

    encodeMessage: (message) => ({
      message: hexToBytes(hashOfMessage(message)),
      assemble({ compact, recovery }) {
        const bytes = Uint8Array.of(...compact, 27 + recovery);
        return { bytes, hash: keccak256(bytes) };
      },
    }),

    encode(call, fees, nonce) {
      const { to, value, data } = evmCall(call);
      const { legacy, cap, tip } = toPrice(fees);
      const fields = { chainId, nonce, to, data, value: BigInt(value), gas: gasOf(call, fees) };
      const transaction: TransactionSerializable = legacy
        ? { ...fields, type: 'legacy', gasPrice: cap }
        : { ...fields, type: 'eip1559', maxFeePerGas: cap, maxPriorityFeePerGas: tip };
      return {
        message: keccak256(serializeTransaction(transaction), 'bytes'),
        assemble({ compact, recovery }) {
          const [r, s] = [bytesToHex(compact.subarray(0, 32)), bytesToHex(compact.subarray(32))];
          const signature = { r, s, v: BigInt(27 + recovery), yParity: recovery };
          const signed = serializeTransaction(transaction, signature);
          return { bytes: hexToBytes(signed), hash: keccak256(signed) };
        },
      };
    },
  };
}
