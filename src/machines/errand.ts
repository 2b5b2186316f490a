import { initialFacts } from './context.js';
import { lifecycle, SETTLED, setupFor, simulatedState } from './lifecycle.js';

const actions = 'learn';

const endings = {
  confirmed: SETTLED,
  rejected: SETTLED,
  expired: SETTLED,
  cancelled: SETTLED,
  failed: SETTLED,
};

const ChainReset = { target: 'failed', actions } as const;
const Witnessed = { guard: 'isHandedOver', target: 'confirmed', actions } as const;

/** Until it is handed over, an errand can end as any unsigned request can. */
const whileWithUs = {
  Expired: { target: 'expired' },
  Cancelled: { target: 'cancelled' },
  Rejected: { target: 'rejected', actions },
  Refused: { target: 'failed', actions },
  ChainReset,
} as const;

/** A write that a person signs with their own wallet. We learn of it only by seeing its effect on chain. */
export const defineOutsideKind = lifecycle((kind) =>
  setupFor(kind).createMachine({
    id: kind.name,
    context: ({ input }) => initialFacts(input),
    initial: 'simulated',
    states: {
      simulated: simulatedState(kind),
      approved: {
        on: {
          HandedOver: { guard: 'mayHandOver', actions },
          Witnessed,
          Lapsed: { guard: 'isHandedOver', target: 'expired' },
          ...whileWithUs,
        },
      },
      ...endings,
    },
  }),
);

/** A call to a service. It is recorded before it is made and never repeated, so it may end `unknown`. */
export const defineServiceKind = lifecycle((kind) =>
  setupFor(kind).createMachine({
    id: kind.name,
    context: ({ input }) => initialFacts(input),
    initial: 'simulated',
    states: {
      simulated: simulatedState(kind),
      approved: {
        on: { HandedOver: { guard: 'mayHandOver', target: 'broadcast', actions }, ...whileWithUs },
      },
      broadcast: {
        on: {
          Answered: { actions },
          Declined: { target: 'failed', actions },
          Witnessed,
          Lapsed: { target: 'unknown' },
          ChainReset,
        },
      },
      ...endings,
      unknown: SETTLED,
    },
  }),
);
