import { parseContract } from '../../../chains/evm/address.js';
import { erc20 } from '../../../chains/evm/erc20.js';
import { later } from '../../../chains/evm/execution.js';
import type { EvmKind } from '../../../chains/evm/kinds.js';
import { NATIVE } from '../../../chains/evm/native.js';
import { readCode } from '../../../chains/evm/node.js';
import { askedBy, dryRunTokenCall } from '../../../chains/evm/token-call.js';
import { asAddress, parseAsset, readAllowance, readAsset, spellAsset } from '../../../chains/evm/tokens.js';
import { parseAmount, respellAmount, UNLIMITED } from '../../../core/amounts.js';
import { WaybillError } from '../../../core/errors.js';
import type { Outflow } from '../../../core/intent.js';

export const approve: EvmKind = {
  normalise({ type, asset: text, spender = '', amount = '' }, network) {
    const asset = parseAsset(network, text);
    if (asset === NATIVE) {
      throw new WaybillError('unsupported_asset', {
        message: 'The native coin has no allowances.',
        hint: "Give a token's name or address.",
      });
    }
    return {
      type,
      asset,
      spender: parseContract(spender, network.chainId, 'spender'),
      amount: respellAmount(amount),
    };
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
      description: `Let ${spender} take up to ${amount} ${spellAsset(token)} from ${from} on ${node.network.id}.`,
    };
  },

  async dryRun(node, signer, call, options) {
    const { asset, to, amountBaseUnits } = askedBy(signer, call);
    const running = later(dryRunTokenCall(node, signer, call, options));
    const [inPlace, code] = await Promise.all([readAllowance(node, asset, signer, to), readCode(node, to)]);
    const grants = amountBaseUnits !== '0';
    const replaces = grants && inPlace > 0n;
    const found = await running.catch((error: unknown) => {
      if (!(replaces && error instanceof WaybillError && error.code === 'simulation_failed')) throw error;
      throw new WaybillError(error.code, {
        ...error.details,
        message: error.message,
        hint: 'Nothing was signed. An allowance is in place, and tokens such as USDT need it set to "0" first.',
      });
    });
    const isAsked = (each: Outflow) =>
      each.kind === 'allowance' &&
      each.to === to &&
      each.asset === asset &&
      each.amountBaseUnits === amountBaseUnits;
    if (grants && !found.outflows.some(isAsked)) {
      throw new WaybillError('asset_refused', {
        message: `The token ${asset} would leave another allowance than the one that is asked for.`,
        hint: 'Nothing was signed. Some tokens read a very large amount as having no limit.',
      });
    }
    const warnings = [
      ...found.warnings,
      ...(replaces
        ? ['An allowance is already in place. The spender can use it before this one replaces it.']
        : []),
      ...(grants && code === '0x'
        ? ['The spender is not a contract: whoever has its key can take the tokens.']
        : []),
    ];
    return { ...found, warnings };
  },
};
