import * as z from 'zod';
import { formatAmount } from '../../../core/amounts.js';
import { Amount } from '../../../core/fields.js';
import { planOf } from '../../../core/plan.js';
import { isPrintable } from '../../../core/text.js';
import { handOverPlan } from '../../../engine/index.js';
import { READS_WORLD } from '../../../tools/annotations.js';
import { type Context, defineTool } from '../../../tools/tool.js';
import { SWAP_SERVICE_ERRORS } from '../errors.js';
import { SEND_IN_ORDER } from '../next-step.js';

const Token = z
  .string()
  .max(64)
  .describe('An address. The native coin is "native" or 0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE.');
const Decimals = z.int().min(0).max(255).describe('Checked against the chain.');
const Label = z
  .string()
  .max(64)
  .refine(isPrintable, 'must be printable text')
  .optional()
  .describe('Your own label, echoed back unverified.');

const Order = z.strictObject({
  chain_id: z.int().positive().describe('By default 1 (Ethereum), 42161 (Arbitrum One) or 8453 (Base).'),
  src_token: Token,
  src_decimals: Decimals,
  dest_token: Token,
  dest_decimals: Decimals,
  amount: Amount.describe('How much to sell, in whole tokens, such as "5".'),
  user_address: z.string().max(64).describe('The wallet that will sign, pay and receive.'),
  slippage_bps: z.int().min(0).max(9999).default(250).describe('In basis points: 250 is 2.5%.'),
  src_symbol: Label,
  dest_symbol: Label,
});

/** The CLI leaves out the decimals, which are read from the chain anyway. */
const LooseOrder = Order.partial({ src_decimals: true, dest_decimals: true });

export async function buildSwap({ engine, actor, planner }: Context, input: z.output<typeof LooseOrder>) {
  const { chain_id, slippage_bps } = input;
  const plan = await planner.planSwap({
    chainId: chain_id,
    srcToken: input.src_token,
    srcDecimals: input.src_decimals,
    destToken: input.dest_token,
    destDecimals: input.dest_decimals,
    amount: input.amount,
    user: input.user_address,
    slippageBps: slippage_bps,
  });
  const { src, dest, allowance } = plan;
  const { id, intent } = await handOverPlan(engine, actor, plan.draft);
  const { transactions } = planOf(intent);
  const token = (found: typeof src, symbol: string | undefined) => ({
    ...found,
    chain_id,
    ...(symbol && { symbol, symbol_unverified: true }),
  });
  return {
    request_id: id,
    chain: { id: chain_id, name: plan.chainName },
    quote: {
      src_amount: formatAmount(plan.amount, src.decimals),
      src_token: token(src, input.src_symbol),
      dest_amount_estimate: formatAmount(plan.estimate, dest.decimals),
      dest_amount_minimum: formatAmount(plan.minimum, dest.decimals),
      dest_token: token(dest, input.dest_symbol),
      slippage_bps,
      fee_bps: plan.feeBps,
      expires_at: intent.expiresAt,
      note: 'The quote is fresh now and goes stale in minutes. After expires_at, build again instead of sending it.',
    },
    allowance_check: {
      spender: plan.router,
      current_allowance: allowance === undefined ? undefined : formatAmount(allowance, src.decimals),
      approve_included: transactions.length > 1,
      reset_included: transactions.length > 2,
    },
    transactions: transactions.map((transaction) => ({ ...transaction, chain_id })),
    warnings: intent.warnings,
    next: SEND_IN_ORDER,
  };
}

export const buildSwapTransaction = defineTool({
  name: 'build_swap_transaction',
  description:
    'Quote a swap on Paraswap, and return the unsigned transactions that another wallet must send, in order. An exact approval comes first if one is needed. Nothing is signed or sent, and each call makes a new plan.',
  input: Order,
  annotations: { ...READS_WORLD, idempotentHint: false },
  connectTokens: 'writing',
  errors: [
    'unsupported_chain',
    'unsupported_asset',
    'invalid_address',
    'reserved_recipient',
    'invalid_amount',
    'decimals_mismatch',
    'simulation_failed',
    'asset_refused',
    // A plan has no approved minimum for the price to fall below.
    ...SWAP_SERVICE_ERRORS.filter((code) => code !== 'swap_price_moved'),
    'too_many_requests',
    'chain_id_mismatch',
    'chain_unreachable',
  ],
  run: buildSwap,
});
