import { actions, lifecycle, SETTLED, whileSuspected, whileUnsigned } from './lifecycle.js';

/** A signature exists, so only the chain ends the request. */
const whileSigned = {
  CeilingProposed: { guard: 'mayPropose', actions },
  CeilingApproved: { guard: 'approvesRaise', actions },
  CeilingRejected: { guard: 'hasProposal', actions },
  Resigned: { guard: 'mayResign', actions },
  Abandoned: { guard: 'mayAbandon', actions },
  Reorged: { guard: 'isIncluded', actions },
  ChainReset: { target: 'failed', actions },
} as const;

/** The lifecycle of every write that we sign. */
export const defineKind = lifecycle(
  (kind) => ({
    approved: {
      on: {
        OperatorAsked: { target: 'simulated', actions },
        Signed: { guard: 'maySign', target: 'signed', actions },
        ...whileUnsigned,
      },
    },
    signed: {
      on: {
        Released: { guard: 'mayRelease', actions },
        ...(kind.mayNeedTrial && {
          Tried: { guard: 'mayTry', actions },
          TrialFailed: { guard: 'mayTry', actions },
        }),
        Broadcast: { guard: 'maySend', target: 'broadcast', actions },
        Included: { guard: 'strangerWon', actions },
        Finalized: [
          { guard: 'strangerWon', target: 'replaced', actions },
          { guard: 'voided', target: 'failed', actions },
        ],
        ...whileSigned,
      },
    },
    broadcast: {
      on: {
        Broadcast: { guard: 'maySend', actions },
        Dropped: { guard: 'maySend', actions },
        Included: { guard: 'fitsAttempts', actions },
        Confirmed: { guard: 'paid', target: 'confirmed', actions },
        Finalized: [
          { guard: 'paid', target: 'confirmed.final', actions },
          { guard: 'reverted', target: 'failed', actions },
          { guard: 'inDoubt', target: 'unknown', actions },
          { guard: 'cancelWon', target: 'cancelled', actions },
          { guard: 'strangerWon', target: 'replaced', actions },
        ],
        ...whileSigned,
      },
    },
    confirmed: {
      initial: 'provisional',
      states: {
        provisional: {
          on: {
            Finalized: { guard: 'paid', target: 'final', actions },
            Reorged: { target: `#${kind.name}.broadcast`, actions },
            ChainReset: { target: `#${kind.name}.failed`, actions },
          },
        },
        final: SETTLED,
      },
    },
    replaced: SETTLED,
  }),
  whileSuspected,
);
