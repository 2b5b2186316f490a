import { type AnyStateMachine, and, assign, setup } from 'xstate';
import type { Intent } from '../core/intent.js';
import { type Facts, initialFacts } from './context.js';
import type { Simulated, TimedEvent } from './events.js';
import { guards } from './guards.js';
import { learn } from './learn.js';

export const STATES = [
  'simulated',
  'approved',
  'signed',
  'broadcast',
  'confirmed',
  'rejected',
  'expired',
  'cancelled',
  'failed',
  'replaced',
  'unknown',
] as const;
export type StateName = (typeof STATES)[number];

const actions = 'learn';

/** Nothing is signed, so these can end the request at once. */
export const whileUnsigned = {
  Rejected: { target: 'rejected', actions },
  Expired: { target: 'expired' },
  Cancelled: { target: 'cancelled' },
  Refused: { target: 'failed', actions },
  ChainReset: { target: 'failed', actions },
} as const;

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

export interface Kind {
  /** The `type` of the operations that it serves. */
  name: string;
  /** Whether the outflows are what a write of this kind may cause. Nothing else can be approved. */
  isSound(intent: Intent): boolean;
}

export interface Definition {
  name: string;
  machine(): AnyStateMachine;
}

/** Gives what defines a kind with this lifecycle. A process meets few kinds, so each machine is built on first use. */
export const lifecycle =
  (build: (kind: Kind) => AnyStateMachine) =>
  (kind: Kind): Definition => {
    let machine: AnyStateMachine | undefined;
    return { name: kind.name, machine: () => (machine ??= build(kind)) };
  };

/** I/O and deadlines arrive as events, so replay is pure. */
export function setupFor(kind: Kind) {
  return setup({
    types: { context: {} as Facts, events: {} as TimedEvent, input: {} as Simulated },
    guards: { ...guards, sound: ({ context }) => kind.isSound(context.intent) },
    actions: {
      learn: assign(({ context, event }) => learn(context, event)),
      deny: assign({
        failure: ({ context }) => ({ code: 'policy_denied', message: context.verdict.reason ?? '' }),
      }),
    },
  });
}

/** Every request begins here. */
export const simulatedState = (kind: Kind) =>
  setupFor(kind).createStateConfig({
    always: { guard: 'denied', target: 'failed', actions: 'deny' },
    on: {
      OperatorAsked: { actions },
      Approved: { guard: and(['sound', 'approves']), target: 'approved', actions },
      ...whileUnsigned,
    },
  });

export const SETTLED = { type: 'final', tags: 'settled' } as const;

/** The lifecycle of every write that we sign. */
export const defineKind = lifecycle((kind) =>
  setupFor(kind).createMachine({
    id: kind.name,
    context: ({ input }) => initialFacts(input),
    initial: 'simulated',
    states: {
      simulated: simulatedState(kind),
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
      rejected: SETTLED,
      expired: SETTLED,
      cancelled: SETTLED,
      failed: SETTLED,
      replaced: SETTLED,
    },
  }),
);
