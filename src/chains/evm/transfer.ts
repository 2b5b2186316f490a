import { formatAmount, parsePositiveAmount, respellAmount, totalOf } from '../../core/amounts.js';
import type { Setting } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Operation, Outflow } from '../../core/intent.js';
import { parseRecipient } from './address.js';
import type { Step } from './codec.js';
import { erc20 } from './erc20.js';
import { execute, later } from './execution.js';
import { UNKNOWN } from './flows.js';
import type { EvmKind, Rehearsal } from './kinds.js';
import { NATIVE, NATIVE_DECIMALS } from './native.js';
import type { Node } from './node.js';
import { readCode } from './node.js';
import { Data } from './schemas.js';
import { askedBy, rehearseTokenCall } from './token-call.js';
import {
  type Asset,
  asAddress,
  COIN,
  holdsTooLittle,
  parseAsset,
  readAsset,
  readBalance,
  spellAsset,
  spellSum,
} from './tokens.js';

// EIP-7702: somebody's wallet that has pointed its code at a contract.
const DELEGATION = /^0xef0100[0-9a-f]{40}$/;

/** What the recipient is says more than how the call ended, so that is judged first. */
async function recipientOf(node: Node, to: string, { listedRecipients }: Setting) {
  const code = await readCode(node, to);
  if (code === '0x') return undefined;
  if (DELEGATION.test(code)) return 'an EIP-7702 account';
  if (listedRecipients.includes(to.toLowerCase())) return 'a listed contract';
  throw new WaybillError('contract_recipient', {
    message: `${to} is a contract, and the policy does not list it as a recipient.`,
    hint: 'Check the recipient. The operator can allow it by adding it to `recipients`.',
  });
}

const payment = (from: string, to: string, asset: Asset, amount: bigint | string): Outflow => ({
  kind: 'transfer',
  from,
  to,
  ...asset,
  amountBaseUnits: `${amount}`,
  certainty: 'exact',
});

async function rehearseCoin(node: Node, signer: string, call: Step, setting: Setting): Promise<Rehearsal> {
  const to = asAddress(call.to);
  const running = later(execute(node, 'eth_call', Data, signer, call));
  const recipient = await recipientOf(node, to, setting);
  if ((await running) !== '0x' && !recipient) {
    throw new WaybillError('reserved_recipient', {
      message: `${to} has no code and yet answers a call, as a precompile does.`,
      hint: 'Check the recipient.',
    });
  }
  return {
    completeness: 'complete',
    outflows: [payment(signer, to, COIN, call.value)],
    inflows: [],
    balances: {},
    warnings: recipient ? [`The recipient is ${recipient}, so the payment runs its code.`] : [],
  };
}

async function rehearseToken(node: Node, signer: string, call: Step, setting: Setting): Promise<Rehearsal> {
  const { asset, to, amountBaseUnits } = askedBy(signer, call);
  const running = later(rehearseTokenCall(node, signer, call, setting));
  const [, token, balance] = await Promise.all([
    recipientOf(node, to, setting),
    readAsset(node, asset),
    readBalance(node, asset, signer),
  ]);
  const amount = BigInt(amountBaseUnits);
  const show = (baseUnits: bigint) => formatAmount(baseUnits, token.decimals);
  if (balance < amount) throw holdsTooLittle(signer, spellSum(token, balance));
  const found = await running;
  // A tax that comes out of the amount is part of the payment. One that comes on top is another outflow.
  const onTop = totalOf(found.outflows) - amount;
  const arrives = BigInt(
    found.inflows.find((each) => each.to === to && each.asset === asset)?.amountBaseUnits ?? 0,
  );
  const isShort = found.gasUsed && to !== signer && arrives < amount;
  return {
    ...found,
    outflows: [
      payment(signer, to, token, amount),
      ...(onTop > 0n ? [payment(signer, UNKNOWN, token, onTop)] : []),
    ],
    balances: { ...found.balances, [asset]: balance },
    warnings: [
      ...found.warnings,
      ...(isShort
        ? [`The token keeps a part: of the ${show(amount)} that is sent, ${show(arrives)} arrives.`]
        : []),
    ],
  };
}

export const transfer: EvmKind = {
  normalise({ type, asset: text, to: recipient = '', amount = '' }, network): Operation {
    const asset = parseAsset(network, text);
    if (asset === NATIVE) {
      const baseUnits = parsePositiveAmount(amount, NATIVE_DECIMALS);
      const to = parseRecipient(recipient, network.rules);
      return {
        type,
        asset,
        to,
        amount: formatAmount(baseUnits, NATIVE_DECIMALS),
        amountBaseUnits: `${baseUnits}`,
      };
    }
    const to = parseRecipient(recipient, network.rules);
    if (to !== asset) return { type, asset, to, amount: respellAmount(amount, parsePositiveAmount) };
    throw new WaybillError('reserved_recipient', {
      message: `${to} is the token's own contract, where its tokens would be lost.`,
      hint: 'Put the token in `asset`, and whoever is to be paid in `to`.',
    });
  },

  async draft(node, from, { asset = NATIVE, to = '', amount = '' }) {
    const sent = await readAsset(node, asset);
    const baseUnits = parsePositiveAmount(amount, sent.decimals);
    return {
      call:
        asset === NATIVE
          ? { to: asAddress(to), value: `${baseUnits}`, data: '0x' }
          : { to: asAddress(asset), value: '0', data: erc20.transfer(to, baseUnits) },
      description: `Send ${amount} ${spellAsset(sent)} from ${from} to ${to} on ${node.network.id}.`,
    };
  },

  rehearse: (node, signer, call, setting) =>
    (call.data === '0x' ? rehearseCoin : rehearseToken)(node, signer, call, setting),
};
