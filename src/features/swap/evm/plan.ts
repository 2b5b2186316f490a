import { parseAddress, parseRecipient } from '../../../chains/evm/address.js';
import type { CallData } from '../../../chains/evm/call.js';
import { effects } from '../../../chains/evm/effects.js';
import { erc20 } from '../../../chains/evm/erc20.js';
import { NATIVE } from '../../../chains/evm/native.js';
import { type Node, readCode } from '../../../chains/evm/node.js';
import { blockOf } from '../../../chains/evm/schemas.js';
import {
  type Asset,
  COIN,
  formatSum,
  readAllowance,
  readAsset,
  readBalance,
} from '../../../chains/evm/tokens.js';
import { formatAmount, parsePositiveAmount } from '../../../core/amounts.js';
import { hasCode, invalidArgument, WaybillError } from '../../../core/errors.js';
import type { PlanCall } from '../../../core/plan.js';
import { assetOfToken, type SwapOrder, type SwapPlan, type SwapRoute, tokenOfAsset } from '../terms.js';
import { breachOf } from './dry-run.js';
import { type Bounds, boundsFor, type Trade } from './trade.js';

const WIDE_SLIPPAGE_BPS = 500;

type Transactions = PlanCall['transactions'];

const parseToken = (text: string, field: string) =>
  assetOfToken(text) === NATIVE ? NATIVE : parseAddress(text, field);

function assertDecimals(field: string, given: number | undefined, { asset, decimals }: Asset): void {
  if (given === undefined || given === decimals) return;
  throw new WaybillError('decimals_mismatch', {
    message: `${field} is ${given}, and ${asset === NATIVE ? 'the native coin' : asset} has ${decimals} on this chain.`,
    hint: 'Check that the address is the token that you mean, on this chain, before you correct the decimals.',
    field,
    decimals,
  });
}

export async function readTrade(node: Node, order: SwapOrder): Promise<Trade> {
  const user = parseRecipient(order.user, node.network.chainId, 'user_address');
  const [sold, bought] = [parseToken(order.srcToken, 'src_token'), parseToken(order.destToken, 'dest_token')];
  if (new Set([user, sold, bought]).size < 3)
    throw invalidArgument('src_token, dest_token and user_address must all differ.');
  const [src, dest] = await Promise.all([readAsset(node, sold), readAsset(node, bought)]);
  assertDecimals('src_decimals', order.srcDecimals, src);
  assertDecimals('dest_decimals', order.destDecimals, dest);
  const amount = parsePositiveAmount(order.amount, src.decimals);
  return { user, src, dest, amount, slippageBps: order.slippageBps };
}

function approvals({ src, amount }: Trade, router: string, allowance: bigint | undefined): Transactions {
  if (allowance === undefined || allowance >= amount) return [];
  const approve = (purpose: string, to: bigint) => ({
    purpose,
    to: src.asset,
    data: erc20.approve(router, to),
    value: '0',
  });
  return [
    // USDT, and the tokens that copied it, revert an approval that is made over another.
    ...(allowance > 0n ? [approve(`reset the allowance of the router ${router} to 0`, 0n)] : []),
    approve(`approve exactly ${formatSum(src, amount)} for the router ${router}`, amount),
  ];
}

function simulationFailed(message: string): WaybillError {
  return new WaybillError('simulation_failed', {
    message,
    hint: 'No plan was made. The price may have moved, or a token may be paused or taxed. Ask again, or allow more slippage.',
  });
}

async function dryRun(node: Node, bounds: Bounds, transactions: Transactions) {
  const { sold, bought } = bounds;
  const found = await effects(node, sold.from, transactions as CallData[], {
    tokens: [sold.asset, bought.asset],
  }).catch((error: unknown) => {
    throw hasCode(error, 'simulation_failed')
      ? simulationFailed('The swap fails when the node runs it.').with(error.details)
      : error;
  });
  const breach = found.gasUsed && breachOf(found, bounds);
  if (breach) throw simulationFailed(`The swap does not do what its route says: ${breach}.`);
  return found;
}

async function readWallet(node: Node, { user, src }: Trade, router: string) {
  const [code, balance, allowance] = await Promise.all([
    readCode(node, router),
    readBalance(node, src.asset, user),
    src.asset === NATIVE ? undefined : readAllowance(node, src.asset, user, router),
  ]);
  if (code !== '0x') return { balance, allowance };
  // A call to an address with no code succeeds, and the coins that it sends are lost.
  throw new WaybillError('unsupported_chain', {
    message: `The node of ${node.network.id} shows no contract at the router's address.`,
    hint: 'Have the operator check the RPC URL.',
  });
}

export async function draftSwap(
  node: Node,
  trade: Trade,
  route: SwapRoute,
  publicNode: boolean,
): Promise<SwapPlan> {
  const { user, src, dest, amount, slippageBps } = trade;
  const { router, minimum, estimate, feeBps } = route;
  const { balance, allowance } = await readWallet(node, trade, router);
  const exchange = `${formatSum(src, amount)} for at least ${formatSum(dest, minimum)}`;
  const transactions = [
    ...approvals(trade, router, allowance),
    { purpose: `swap ${exchange}`, ...route.call },
  ];
  const bounds = boundsFor(trade, router, minimum);
  const shortfall = `The wallet holds only ${formatSum(src, balance)}, so the swap could not be simulated and would fail now.`;
  const { completeness, warnings } =
    balance >= amount
      ? await dryRun(node, bounds, transactions)
      : { completeness: 'partial' as const, warnings: [shortfall] };
  if (slippageBps > WIDE_SLIPPAGE_BPS)
    warnings.push(`Whoever orders the block can take up to ${slippageBps / 100}% of the output.`);
  const token = ({ asset, decimals }: Asset) => ({ address: tokenOfAsset(asset), decimals });

  const networkFee = { kind: 'network_fee', from: user, to: 'network', ...COIN } as const;
  const { id: chain, rules } = node.network;
  return {
    chainName: rules.name,
    router,
    src: token(src),
    dest: token(dest),
    amount,
    estimate,
    minimum,
    feeBps,
    allowance,
    draft: {
      chain,
      lane: { signer: user, epoch: 0 },
      operation: {
        type: 'swap_plan',
        asset: src.asset,
        forAsset: dest.asset,
        amount: formatAmount(amount, src.decimals),
        amountBaseUnits: `${amount}`,
        slippageBps: `${slippageBps}`,
      },
      call: { transactions, publicNode, ...(node.genesis && { genesis: node.genesis }) },
      outflows: [bounds.sold, { ...networkFee, amountBaseUnits: '0', certainty: 'maximum' }],
      inflows: [bounds.bought],
      completeness,
      warnings,
      summary: `Plan for ${user} to swap ${exchange} on ${chain}. That wallet signs it, and sets and pays its network fees.`,
      block: blockOf(node.head),
    },
  };
}
