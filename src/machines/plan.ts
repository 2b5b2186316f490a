import { transfersOf } from '../core/intent.js';
import { isPlan, type Phase, phaseOf, planOf } from '../core/plan.js';
import type { RequestContext } from './context.js';
import type { TimedEvent } from './events.js';
import { actions, lifecycle, SETTLED, whileUnsigned } from './lifecycle.js';

/** Transactions that another wallet signs. Each `Tracked` holds all that is known of them, so a reorg is one too. */
const definePlanKind = lifecycle((kind) => {
  const leadsTo =
    (phase: Phase) =>
    ({ context, event }: { context: RequestContext; event: TimedEvent }) =>
      event.type === 'Tracked' &&
      context.handover !== undefined &&
      phaseOf(context.intent, event.sent) === phase;
  const moves = (from: Phase, to: Phase[]) =>
    to.map(
      (phase) =>
        ({
          guard: leadsTo(phase),
          target: phase === from ? undefined : `#${kind.name}.${phase}`,
          actions,
        }) as const,
    );
  const onceSent: Phase[] = ['broadcast', 'confirmed.provisional', 'confirmed.final', 'failed'];
  const ChainReset = { target: `#${kind.name}.failed`, actions } as const;

  return {
    approved: {
      on: {
        HandedOver: { guard: 'mayHandOver', actions },
        Tracked: moves('approved', ['approved', ...onceSent]),
        Lapsed: { guard: 'isHandedOver', target: 'expired' },
        ...whileUnsigned,
      },
    },
    broadcast: {
      on: { Tracked: moves('broadcast', onceSent), Lapsed: { target: 'unknown' }, ChainReset },
    },
    confirmed: {
      initial: 'provisional',
      states: {
        provisional: { on: { Tracked: moves('confirmed.provisional', onceSent), ChainReset } },
        final: SETTLED,
      },
    },
  };
});

export const swapPlan = definePlanKind({
  name: 'swap_plan',
  isSound: (intent) =>
    isPlan(intent) &&
    transfersOf(intent).every(
      ({ to, amountBaseUnits }) =>
        to === planOf(intent).transactions.at(-1)?.to && amountBaseUnits === intent.operation.amountBaseUnits,
    ),
});
