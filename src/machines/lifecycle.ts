import { type AnyStateMachine, and, assign, setup } from 'xstate';
import type { Intent } from '../core/intent.js';
import { lazy } from '../util/lazy.js';
import { initialContext, type RequestContext } from './context.js';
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

/** What each transition does, unless its event tells nothing new. */
export const actions = 'learn';

/** Nothing is signed, so these can end the request at once. */
export const whileUnsigned = {
  Rejected: { target: 'rejected', actions },
  Expired: { target: 'expired' },
  Cancelled: { target: 'cancelled' },
  Refused: [
    { guard: 'mayHavePaid', target: 'unknown', actions },
    { target: 'failed', actions },
  ],
  ChainReset: { target: 'failed', actions },
} as const;

/** For a write that we sign: a person decides whether an outside transaction with the same effect was this one. */
export const whileSuspected = {
  Matched: { target: 'confirmed.final', actions },
  Unmatched: { actions },
} as const;

export interface Kind {
  /** The `type` of the operations that it serves. */
  name: string;
  /** Whether the outflows are what a write of this kind may cause. Nothing else can be approved. */
  isSound(intent: Intent): boolean;
  /** A node may refuse to simulate it until it is signed. */
  mayNeedTrial?: true;
}

export interface Definition {
  name: string;
  machine(): AnyStateMachine;
}

/** I/O and deadlines arrive as events, so replay is pure. */
function setupFor(kind: Kind) {
  return setup({
    types: { context: {} as RequestContext, events: {} as TimedEvent, input: {} as Simulated },
    guards: { ...guards, sound: ({ context }) => kind.isSound(context.intent) },
    actions: {
      learn: assign(({ context, event }) => learn(context, event)),
      deny: assign({
        failure: ({ context }) => ({ code: 'policy_denied', message: context.verdict.reason ?? '' }),
      }),
    },
  });
}

type States = Parameters<ReturnType<typeof setupFor>['createStateConfig']>[0]['states'];

export const SETTLED = { type: 'final', tags: 'settled' } as const;

/** Every request begins alike, and can end in the same ways before anything is signed or handed over. */
const build = (kind: Kind, states: States, whileSimulated?: typeof whileSuspected): AnyStateMachine =>
  setupFor(kind).createMachine({
    id: kind.name,
    context: ({ input }) => initialContext(input),
    initial: 'simulated',
    states: {
      simulated: {
        always: { guard: 'denied', target: 'failed', actions: 'deny' },
        on: {
          OperatorAsked: { actions },
          Approved: { guard: and(['sound', 'approves']), target: 'approved', actions },
          ...whileUnsigned,
          ...whileSimulated,
        },
      },
      ...states,
      rejected: SETTLED,
      expired: SETTLED,
      cancelled: SETTLED,
      failed: SETTLED,
      unknown: SETTLED,
    },
  });

/**
 * Gives what defines a kind, from its states from `approved` on. A process meets few kinds, so each machine is
 * built on first use.
 */
export const lifecycle =
  (statesOf: (kind: Kind) => States, whileSimulated?: typeof whileSuspected) =>
  (kind: Kind): Definition => ({
    name: kind.name,
    machine: lazy(() => build(kind, statesOf(kind), whileSimulated)),
  });
