import * as z from 'zod';
import { parseRecipient } from '../../../chains/evm/address.js';
import { erc20 } from '../../../chains/evm/erc20.js';
import { execute, later } from '../../../chains/evm/execution.js';
import { roundingOf, UNKNOWN } from '../../../chains/evm/flows.js';
import type { CallKind } from '../../../chains/evm/kinds.js';
import { NATIVE, NATIVE_DECIMALS } from '../../../chains/evm/native.js';
import { isDelegation, type Node, readCode } from '../../../chains/evm/node.js';
import { Data } from '../../../chains/evm/schemas.js';
import { dryRunTokenCall, requireTokenCall } from '../../../chains/evm/token-call.js';
import {
  type Asset,
  asAddress,
  COIN,
  formatAsset,
  formatSum,
  holdsTooLittle,
  parseAsset,
  readAsset,
  readBalance,
  tokenOf,
} from '../../../chains/evm/tokens.js';
import { contractRecipient } from '../../../chains/evm/worsening.js';
import { formatAmount, normaliseAmount, parsePositiveAmount, totalOf } from '../../../core/amounts.js';
import type { SimulationOptions } from '../../../core/driver.js';
import { WaybillError } from '../../../core/errors.js';
import {
  type Concern,
  type Operation,
  type Outflow,
  transfersOf,
  WHOLE_BALANCE,
} from '../../../core/intent.js';
import {
  AmountArgument,
  AssetArgument,
  defineEvmKind,
  hasOnlyNamedAssets,
} from '../../../tools/wallet-kind.js';
import { AddressArgument, toleranceBps } from './shared.js';
import { allOfCoin, allOfToken } from './whole-balance.js';

const UNLISTED = 'a contract that the policy does not list';

/** Undefined if the recipient has no code. Await it before the call's result, because its error is the more useful. */
async function describeIfContract(node: Node, to: string, { isListed, hasOperator }: SimulationOptions) {
  const code = await readCode(node, to);
  if (code === '0x') return undefined;
  if (isDelegation(code)) return 'an EIP-7702 account';
  if (isListed?.(to)) return 'a listed contract';
  if (hasOperator) return UNLISTED;
  throw contractRecipient(to);
}

const concernsAbout = (recipient: string | undefined): Concern[] =>
  recipient === UNLISTED ? ['contract_recipient'] : [];

const payment = (from: string, to: string, asset: Asset, amount: bigint | string): Outflow => ({
  kind: 'transfer',
  from,
  to,
  ...asset,
  amountBaseUnits: `${amount}`,
  certainty: 'exact',
});

const dryRunCoin: CallKind['dryRun'] = async (node, signer, call, options) => {
  const to = asAddress(call.to);
  const running = later(execute(node, 'eth_call', Data, signer, call));
  const recipient = await describeIfContract(node, to, options);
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
    isBlind: false,
    runsCode: false,
    concerns: concernsAbout(recipient),
    warnings: recipient ? [`The recipient is ${recipient}, so the payment runs its code.`] : [],
  };
};

const dryRunToken: CallKind['dryRun'] = async (node, signer, call, options) => {
  const { asset, to, amountBaseUnits } = requireTokenCall(signer, call);
  const running = later(dryRunTokenCall(node, signer, call, options));
  const [recipient, token, balance] = await Promise.all([
    describeIfContract(node, to, options),
    readAsset(node, asset),
    readBalance(node, asset, signer),
  ]);
  const amount = BigInt(amountBaseUnits);
  const show = (baseUnits: bigint) => formatAmount(baseUnits, token.decimals);
  if (balance < amount) throw holdsTooLittle(signer, formatSum(token, balance));
  const found = await running;
  // A tax that comes out of the amount is part of the payment. One that comes on top is another outflow.
  const onTop = totalOf(found.outflows.filter((each) => each.asset === asset)) - amount;
  const isTaxed = onTop > roundingOf(token);
  const arrives = BigInt(
    found.inflows.find((each) => each.to === to && each.asset === asset)?.amountBaseUnits ?? 0,
  );
  const kept = found.gasUsed && to !== signer ? amount - arrives : 0n;
  const warnings = [...found.warnings];
  if (recipient === UNLISTED)
    warnings.push(`The recipient is ${UNLISTED}, and may have no way to move the tokens.`);
  if (kept > roundingOf(token))
    warnings.push(`The token keeps a part: of the ${show(amount)} that is sent, ${show(arrives)} arrives.`);
  return {
    ...found,
    outflows: [
      payment(signer, to, token, amount),
      ...(isTaxed ? [payment(signer, UNKNOWN, token, onTop)] : []),
      ...found.outflows.filter((each) => each.asset !== asset),
    ],
    rounded: onTop > 0n && !isTaxed ? [asset] : found.rounded,
    concerns: [...concernsAbout(recipient), ...(found.concerns ?? [])],
    balances: { ...found.balances, [asset]: balance },
    warnings,
  };
};

export const transfer = defineEvmKind({
  name: 'transfer',
  args: z.strictObject({
    type: z.literal('transfer'),
    asset: AssetArgument,
    to: AddressArgument,
    amount: AmountArgument,
    toleranceBps,
  }),
  risk: 'payment',
  takesWholeBalance: true,
  trustsPartial: hasOnlyNamedAssets,
  isSound(intent) {
    const [outflow, ...others] = transfersOf(intent);
    const { to, asset, amount, amountBaseUnits } = intent.operation;
    return (
      outflow?.kind === 'transfer' &&
      // A token may charge a tax on top of the amount, or round it. Only one flagged `odd_token` may move another asset.
      others.every(
        (other) =>
          asset !== 'native' &&
          (other.asset === asset || intent.concerns?.includes('odd_token')) &&
          (other.kind === 'transfer' || other.kind === 'tolerance'),
      ) &&
      outflow.from === intent.lane.signer &&
      outflow.to === to &&
      outflow.asset === asset &&
      // A token's operation has no base units, since its decimals come from the chain.
      (amountBaseUnits === undefined
        ? amount === WHOLE_BALANCE || formatAmount(outflow.amountBaseUnits, outflow.decimals) === amount
        : outflow.amountBaseUnits === amountBaseUnits)
    );
  },
  evm: {
    normalise(
      { type, asset: text, to: recipient = '', amount: given = '', toleranceBps },
      network,
    ): Operation {
      const asset = parseAsset(network, text);
      const to = parseRecipient(recipient, network.chainId);
      const isAll = given.toLowerCase() === WHOLE_BALANCE;
      if (asset === NATIVE) {
        if (isAll) return { type, asset, to, amount: WHOLE_BALANCE };
        const baseUnits = parsePositiveAmount(given, NATIVE_DECIMALS);
        const amount = formatAmount(baseUnits, NATIVE_DECIMALS);
        return { type, asset, to, amount, amountBaseUnits: `${baseUnits}` };
      }
      if (to === asset) {
        throw new WaybillError('reserved_recipient', {
          message: `${to} is the token's own contract, where its tokens would be lost.`,
          hint: 'Put the token in `asset`, and whoever is to be paid in `to`.',
        });
      }
      const amount = isAll ? WHOLE_BALANCE : normaliseAmount(given, parsePositiveAmount);
      return { type, asset, to, amount, ...(toleranceBps && { toleranceBps }) };
    },

    async draft(node, from, { asset = NATIVE, to = '', amount = '' }) {
      // Known decimals save a round trip here. The dry run still reads them from the chain.
      const known = node.network.tokens.find(({ address }) => address === asset)?.decimals;
      const sent = (known && tokenOf(node.network, asset, BigInt(known))) || (await readAsset(node, asset));
      const describe = (baseUnits: bigint | string) =>
        `Send ${formatAmount(baseUnits, sent.decimals)} ${formatAsset(sent)}${isAll ? ', the whole balance,' : ''} from ${from} to ${to} on ${node.network.id}.`;
      const isAll = amount === WHOLE_BALANCE;
      if (isAll && asset === NATIVE) {
        const all = await allOfCoin(node, from, asAddress(to));
        return { ...all, description: describe(all.call.value) };
      }
      const baseUnits = isAll
        ? await allOfToken(node, from, asset)
        : parsePositiveAmount(amount, sent.decimals);
      return {
        call:
          asset === NATIVE
            ? { to: asAddress(to), value: `${baseUnits}`, data: '0x' }
            : { to: asAddress(asset), value: '0', data: erc20.transfer(to, baseUnits) },
        description: describe(baseUnits),
      };
    },

    dryRun: (node, signer, call, options) =>
      (call.data === '0x' ? dryRunCoin : dryRunToken)(node, signer, call, options),
  },
});
