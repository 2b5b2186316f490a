import { actions, lifecycle, SETTLED, whileUnsigned } from './lifecycle.js';

const Witnessed = { guard: 'isHandedOver', target: 'confirmed', actions } as const;

/** A write that a person signs with their own wallet. We learn of it only by seeing its effect on chain. */
export const defineOutsideKind = lifecycle(() => ({
  approved: {
    on: {
      HandedOver: { guard: 'mayHandOver', actions },
      Witnessed,
      Lapsed: { guard: 'isHandedOver', target: 'expired' },
      ...whileUnsigned,
    },
  },
  confirmed: SETTLED,
}));

/** A call to a service. It is recorded before it is made and never repeated, so it may end `unknown`. */
export const defineServiceKind = lifecycle(() => ({
  approved: {
    on: { HandedOver: { guard: 'mayHandOver', target: 'broadcast', actions }, ...whileUnsigned },
  },
  broadcast: {
    on: {
      Answered: { actions },
      Declined: { target: 'failed', actions },
      Witnessed,
      Lapsed: { target: 'unknown' },
      ChainReset: { target: 'failed', actions },
    },
  },
  confirmed: SETTLED,
}));
