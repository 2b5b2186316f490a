import type { Hex } from 'viem';
import { formatAmount, parsePositiveAmount } from '../../core/amounts.js';
import { WaybillError } from '../../core/errors.js';
import { parseRecipient } from './address.js';
import { execute } from './execution.js';
import type { EvmKind } from './kinds.js';
import { assertNative, NATIVE, NATIVE_DECIMALS } from './native.js';
import { Data } from './schemas.js';

// EIP-7702: somebody's wallet that has pointed its code at a contract.
const DELEGATION = /^0xef0100[0-9a-f]{40}$/;

export const transfer: EvmKind = {
  normalise({ type, asset, to = '', amount = '' }, rules) {
    assertNative(asset);
    const baseUnits = parsePositiveAmount(amount, NATIVE_DECIMALS);
    return {
      type,
      asset: NATIVE,
      to: parseRecipient(to, rules),
      amount: formatAmount(baseUnits, NATIVE_DECIMALS),
      amountBaseUnits: baseUnits.toString(),
    };
  },

  draft({ to = '', amount, amountBaseUnits = '' }, from, chain) {
    return {
      call: { to: to as Hex, value: amountBaseUnits, data: '0x' },
      transfers: [
        {
          kind: 'transfer',
          from,
          to,
          asset: NATIVE,
          decimals: NATIVE_DECIMALS,
          amountBaseUnits,
          certainty: 'exact',
        },
      ],
      description: `Send ${amount} native asset units from ${from} to ${to} on ${chain}.`,
    };
  },

  async rehearse(node, signer, call, listed) {
    const running = execute(node, 'eth_call', Data, signer, call);
    // What the recipient is says more than how the call to it ended, so that is judged first.
    running.catch(() => undefined);
    const code = await node.endpoint.read(Data, 'eth_getCode', call.to, node.at);
    const isContract = code !== '0x' && !DELEGATION.test(code);
    if (isContract && !listed.includes(call.to.toLowerCase())) {
      throw new WaybillError('contract_recipient', {
        message: `${call.to} is a contract, and the policy does not list it as a recipient.`,
        hint: 'Check the recipient. The operator can allow it by adding it to `recipients`.',
      });
    }
    if ((await running) !== '0x' && code === '0x') {
      throw new WaybillError('reserved_recipient', {
        message: `${call.to} has no code and yet answers a call, as a precompile does.`,
        hint: 'Check the recipient.',
      });
    }
    if (code === '0x') return [];
    return [
      `The recipient is ${isContract ? 'a listed contract' : 'an EIP-7702 account'}, so the payment runs its code.`,
    ];
  },
};
