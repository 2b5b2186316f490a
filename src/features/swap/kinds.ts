import * as z from 'zod';
import { sum } from '../../core/amounts.js';
import { Asset } from '../../core/fields.js';
import { feeOf, transfersOf } from '../../core/intent.js';
import { planOf } from '../../core/plan.js';
import type { Kind } from '../../engine/index.js';
import { AmountArgument, AssetArgument, type WalletKind } from '../../tools/wallet-kind.js';
import { SWAP_SERVICE_ERRORS } from './errors.js';
import { nextForPlan } from './next-step.js';
import { DEFAULT_SLIPPAGE_BPS, SlippageBps } from './terms.js';

/** The valid sequences of steps. An allowance is granted only if a later step can revoke it. */
const STEP_SEQUENCES = ['main', 'prepare main cleanup', 'prepare prepare main cleanup'];

export const swapKind = {
  name: 'swap',
  flow: 'series',
  args: z.strictObject({
    type: z.literal('swap'),
    asset: AssetArgument,
    amount: AmountArgument,
    forAsset: Asset.describe('For swap: the asset to buy.'),
    slippageBps: SlippageBps.optional().describe(
      `For swap: how far below the quote the output may be. Default ${DEFAULT_SLIPPAGE_BPS}.`,
    ),
  }),
  errors: SWAP_SERVICE_ERRORS,
  risk: 'grant',
  judge({ slippageBps = '0' }, rules) {
    if (Number(slippageBps) > (rules?.maxSlippageBps ?? Infinity)) {
      const reason = `A slippage of ${slippageBps} basis points is above the limit of ${rules?.maxSlippageBps}.`;
      return { decision: 'deny', rule: 'max_slippage_bps', reason };
    }
    // Buying a token that a stranger made is a way to pay that stranger.
    if (!rules?.recipients || rules.assets) return undefined;
    const reason = 'Recipients are listed, and the assets that a swap may buy are not.';
    return { decision: 'ask', rule: 'recipients', reason };
  },
  ownRecipient: (_operation, _rules, router) => router,
  listsInflows: true,
  isSound(intent) {
    const { steps = [], inflows = [], operation, lane } = intent;
    const [sold, ...others] = transfersOf(intent);
    const ceilings = sum(steps.map(({ ceiling }) => ceiling));
    return (
      sold?.kind === 'transfer' &&
      sold.from === lane.signer &&
      sold.asset === operation.asset &&
      others.length === 0 &&
      inflows.length === 1 &&
      inflows[0]?.asset === operation.forAsset &&
      STEP_SEQUENCES.includes(steps.map(({ role }) => role).join(' ')) &&
      ceilings <= BigInt(feeOf(intent).amountBaseUnits)
    );
  },
} satisfies WalletKind;

/** One transaction of a swap. Policy judges the swap, and replay checks each step against it. */
export const swapStep = {
  name: 'swap_step',
  flow: 'transaction',
  risk: 'grant',
  isSound: ({ step }) => step !== undefined,
} satisfies Kind;

/** A swap that another wallet signs. */
export const swapPlan = {
  name: 'swap_plan',
  flow: 'plan',
  uses: 'chain',
  risk: 'none',
  nextStep: (request) => nextForPlan(request),
  isSound: (intent) =>
    transfersOf(intent).every(
      ({ to, amountBaseUnits }) =>
        to === planOf(intent).transactions.at(-1)?.to && amountBaseUnits === intent.operation.amountBaseUnits,
    ),
} satisfies Kind;
