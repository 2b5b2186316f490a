import { sum } from '../core/amounts.js';
import { feeOf, transfersOf } from '../core/intent.js';
import { defineSeriesKind } from './series.js';
import { defineKind } from './transaction.js';

/** An allowance is granted only if a step is there to take it back. */
const ORDERS = ['main', 'prepare main cleanup', 'prepare prepare main cleanup'];

const swap = defineSeriesKind({
  name: 'swap',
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
      ORDERS.includes(steps.map(({ role }) => role).join(' ')) &&
      ceilings <= BigInt(feeOf(intent).amountBaseUnits)
    );
  },
});

/** What a step may move is its parent's to say. */
const step = defineKind({ name: 'swap_step', isSound: (intent) => intent.step !== undefined });

export const SWAP_MACHINES = [swap, step];
