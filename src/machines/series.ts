import type { RequestContext } from './context.js';
import type { TimedEvent } from './events.js';
import { actions, lifecycle, SETTLED, type StateName, whileSuspected, whileUnsigned } from './lifecycle.js';
import { conclusionOf, dueStep, isHalted, stepWithRole, withStep } from './steps.js';

type Given = { context: RequestContext; event: TimedEvent };

/** A step that is already known may change. A new one must be the one that is due. */
const fits = ({ context, event }: Given) =>
  event.type === 'StepChanged' &&
  (context.signedSteps?.some(({ requestId }) => requestId === event.step.requestId) ||
    event.step.index === dueStep(context));

const begins = (given: Given) =>
  fits(given) && Date.parse(given.event.at) < Date.parse(given.context.intent.expiresAt);

const leavesMain = (confirmed: boolean) => (given: Given) => {
  const { context, event } = given;
  if (event.type !== 'StepChanged' || !fits(given)) return false;
  const main = stepWithRole({ ...context, signedSteps: withStep(context, event.step) }, 'main');
  return (main?.state === 'confirmed') === confirmed;
};

const isSent = (given: Given) =>
  fits(given) && given.event.type === 'StepChanged' && given.event.step.state !== 'signed';

const endsAs =
  (state: StateName) =>
  ({ context }: Given) =>
    conclusionOf(context)?.state === state;

const isRunning = ({ context }: Given) => !isHalted(context);

/**
 * A write that takes several transactions under one approval. Each step is a request of its own, and this
 * machine follows their lines. It has no nonce, and ends only when none of them can change.
 */
export const defineSeriesKind = lifecycle((kind) => {
  const failed = `#${kind.name}.failed`;
  const underway = {
    // These stop the steps that are not yet signed. What has been signed is still the chain's to end.
    Refused: { guard: isRunning, actions },
    Cancelled: { guard: isRunning, actions },
    CleanupDropped: { guard: ({ context }: Given) => isHalted(context) && !context.cleanupFailure, actions },
    ChainReset: { target: failed, actions },
  } as const;
  const badEndings = [
    { guard: endsAs('failed'), target: 'failed', actions },
    { guard: endsAs('unknown'), target: 'unknown', actions },
    { guard: endsAs('cancelled'), target: 'cancelled', actions },
    { guard: endsAs('replaced'), target: 'replaced', actions },
  ] as const;

  return {
    approved: {
      on: {
        OperatorAsked: { target: 'simulated', actions },
        StepChanged: { guard: begins, target: 'signed', actions },
        ...whileUnsigned,
      },
    },
    signed: {
      on: {
        StepChanged: [
          { guard: isSent, target: 'broadcast', actions },
          { guard: fits, actions },
        ],
        ...underway,
      },
    },
    broadcast: {
      on: {
        StepChanged: [
          { guard: leavesMain(true), target: 'confirmed', actions },
          { guard: fits, actions },
        ],
        Concluded: badEndings,
        ...underway,
      },
    },
    confirmed: {
      initial: 'provisional',
      states: {
        provisional: {
          on: {
            StepChanged: [
              { guard: leavesMain(false), target: `#${kind.name}.broadcast`, actions },
              { guard: fits, actions },
            ],
            Concluded: { guard: endsAs('confirmed'), target: 'final', actions },
            ChainReset: { target: failed, actions },
          },
        },
        final: SETTLED,
      },
    },
    replaced: SETTLED,
  };
}, whileSuspected);
