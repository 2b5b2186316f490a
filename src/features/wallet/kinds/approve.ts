import * as z from 'zod';
import { parseContract } from '../../../chains/evm/address.js';
import { erc20 } from '../../../chains/evm/erc20.js';
import { later } from '../../../chains/evm/execution.js';
import { NATIVE } from '../../../chains/evm/native.js';
import { readCode } from '../../../chains/evm/node.js';
import { dryRunTokenCall, requireTokenCall } from '../../../chains/evm/token-call.js';
import { asAddress, formatAsset, parseAsset, readAllowance, readAsset } from '../../../chains/evm/tokens.js';
import { formatAmount, normaliseAmount, parseAmount, UNLIMITED } from '../../../core/amounts.js';
import { hasCode, WaybillError } from '../../../core/errors.js';
import { type Intent, type Outflow, transfersOf } from '../../../core/intent.js';
import { NOTHING_SIGNED } from '../../../core/next-step.js';
import { consult } from '../../../policy/kind-rules.js';
import {
  AmountArgument,
  AssetArgument,
  defineEvmKind,
  hasOnlyNamedAssets,
} from '../../../tools/wallet-kind.js';
import { AddressArgument } from './shared.js';

function grantsWhatIsAsked(intent: Intent): boolean {
  const { asset, spender, amount } = intent.operation;
  // A token with two addresses shows the allowance at both. That is flagged `odd_token`, for an operator to accept.
  const isMirror = (each: Outflow) =>
    intent.concerns?.includes('odd_token') &&
    each.asset !== asset &&
    each.kind === 'allowance' &&
    each.to === spender;
  const outflows = transfersOf(intent).filter((each) => !isMirror(each));
  return (
    outflows.length === (amount === '0' ? 0 : 1) &&
    outflows.every(
      (each) =>
        each.kind === 'allowance' &&
        each.from === intent.lane.signer &&
        each.to === spender &&
        each.asset === asset &&
        formatAmount(each.amountBaseUnits, each.decimals) === amount,
    )
  );
}

export const approve = defineEvmKind({
  name: 'approve',
  args: z.strictObject({
    type: z.literal('approve'),
    asset: AssetArgument,
    spender: AddressArgument.describe('For approve: who may take exactly the amount. "0" revokes.'),
    amount: AmountArgument,
  }),
  risk: 'grant',
  // Whether this spender is allowed is checked with the outflows, as for any kind.
  judge: (_, rules, hasOperator) =>
    hasOperator || rules?.spenders?.length ? undefined : consult(false, 'spenders', 'No spender is listed.'),
  isAllowable: ({ spenders = [] }) => spenders.length > 0,
  trustsPartial: hasOnlyNamedAssets,
  isSound: grantsWhatIsAsked,
  evm: {
    normalise({ type, asset: text, spender: given = '', amount = '' }, network) {
      const asset = parseAsset(network, text);
      if (asset === NATIVE) {
        throw new WaybillError('unsupported_asset', {
          message: 'The native coin has no allowances.',
          hint: "Give a token's name or address.",
        });
      }
      const spender = parseContract(given, network.chainId, 'spender');
      return { type, asset, spender, amount: normaliseAmount(amount) };
    },

    async draft(node, from, { asset = '', spender = '', amount = '' }) {
      const token = await readAsset(node, asset);
      const baseUnits = parseAmount(amount, token.decimals);
      if (baseUnits >= UNLIMITED) {
        throw new WaybillError('invalid_amount', {
          message: 'amount is so large that the allowance would have no limit.',
          hint: 'Approve the exact amount that the spender is to take.',
        });
      }
      return {
        call: { to: asAddress(asset), value: '0', data: erc20.approve(spender, baseUnits) },
        description: `Let ${spender} take up to ${amount} ${formatAsset(token)} from ${from} on ${node.network.id}.`,
      };
    },

    async dryRun(node, signer, call, options) {
      const { asset, to, amountBaseUnits } = requireTokenCall(signer, call);
      const running = later(dryRunTokenCall(node, signer, call, options));
      const [inPlace, code] = await Promise.all([readAllowance(node, asset, signer, to), readCode(node, to)]);
      const grants = amountBaseUnits !== '0';
      const replaces = grants && inPlace > 0n;
      const found = await running.catch((error: unknown) => {
        if (!replaces || !hasCode(error, 'simulation_failed')) throw error;
        const advice = 'An allowance is in place, and tokens such as USDT need it set to "0" first.';
        throw error.with({ hint: [NOTHING_SIGNED, advice] });
      });
      const isAsked = (each: Outflow) =>
        each.kind === 'allowance' &&
        each.to === to &&
        each.asset === asset &&
        each.amountBaseUnits === amountBaseUnits;
      if (grants && !found.outflows.some(isAsked)) {
        throw new WaybillError('asset_refused', {
          message: `The token ${asset} would leave another allowance than the one that is asked for.`,
          hint: [NOTHING_SIGNED, 'Some tokens read a very large amount as having no limit.'],
        });
      }
      const warnings = [...found.warnings];
      if (replaces)
        warnings.push(
          'An allowance is already in place. The spender can use it before this one replaces it.',
        );
      if (grants && code === '0x')
        warnings.push('The spender is not a contract: whoever has its key can take the tokens.');
      return { ...found, warnings };
    },
  },
});
