import type { Step } from '../core/intent.js';
import { isCommitted, type RequestContext, rowsLeft, type StepState } from './context.js';

const roleOf = ({ intent }: RequestContext, { index }: StepState) => intent.steps?.[index]?.role;

export const stepWithRole = (context: RequestContext, role: Step['role']): StepState | undefined =>
  context.signedSteps?.findLast((step) => roleOf(context, step) === role);

const endedBadly = ({ settled, state }: StepState) => settled && state !== 'confirmed';

/** The step that is signed and has no outcome yet. */
export const pendingStep = ({ signedSteps }: RequestContext): StepState | undefined =>
  signedSteps?.find(({ settled, state }) => !settled && state !== 'confirmed');

/** No further step but the clean-up will be signed. */
export const isHalted = (context: RequestContext): boolean =>
  context.stop !== undefined || (context.signedSteps?.some(endedBadly) ?? false);

/** Whether the step before the main one took effect and the main one did not, so a clean-up must undo it. */
export function needsCleanup(context: RequestContext): boolean {
  const main = context.intent.steps?.findIndex(({ role }) => role === 'main') ?? 0;
  const granted = context.signedSteps?.[main - 1]?.state;
  return (
    (granted === 'confirmed' || granted === 'unknown') && stepWithRole(context, 'main')?.state !== 'confirmed'
  );
}

/** The step that may be signed now. Each waits for the outcome of the one before. */
export function dueStep(context: RequestContext): number | undefined {
  const { intent, signedSteps = [] } = context;
  if (!intent.steps || pendingStep(context) || stepWithRole(context, 'cleanup')) return undefined;
  if (!isHalted(context)) return stepWithRole(context, 'main') ? undefined : signedSteps.length;
  const cleanup = intent.steps.findIndex(({ role }) => role === 'cleanup');
  return cleanup >= 0 && needsCleanup(context) && !context.cleanupFailure ? cleanup : undefined;
}

type Ending = Pick<StepState, 'state' | 'failure'>;

/** How the request ends, once no step is open or due. */
export function conclusionOf(context: RequestContext): Ending | undefined {
  const isOver = context.signedSteps?.every(({ settled }) => settled) && dueStep(context) === undefined;
  return isOver ? endingAfterSteps(context) : undefined;
}

/** How the request will end if the blocks of its steps become final, where they or a stop already decide that. */
export function outlookOf(context: RequestContext): Ending | undefined {
  const signedSteps = context.signedSteps?.map((step) =>
    step.ending ? { ...step, state: step.ending, settled: true } : step,
  );
  const assumed = { ...context, signedSteps };
  const isDecided = signedSteps && (stepWithRole(assumed, 'main')?.settled ?? isHalted(assumed));
  return isDecided ? endingAfterSteps(assumed) : undefined;
}

function endingAfterSteps(context: RequestContext): Ending {
  const { signedSteps = [], stop } = context;
  const main = stepWithRole(context, 'main');
  if (main) return main;
  if (stop !== 'cancelled' && stop?.mayHavePaid) return { state: 'unknown', failure: stop };
  const broken = signedSteps.find((step) => endedBadly(step) && roleOf(context, step) === 'prepare');
  if (stop === 'cancelled' || broken?.state === 'cancelled') return { state: 'cancelled' };
  const replaced = { code: 'replaced', message: "Another's transaction took the nonce of a step." };
  return { state: 'failed', failure: stop ?? broken?.failure ?? replaced };
}

export function withStep({ signedSteps = [] }: RequestContext, step: StepState): StepState[] {
  const isNew = !signedSteps.some(({ requestId }) => requestId === step.requestId);
  return isNew
    ? [...signedSteps, step]
    : signedSteps.map((each) => (each.requestId === step.requestId ? step : each));
}

export const isCleaningUp = (request: RequestContext): boolean =>
  request.intent.steps?.[dueStep(request) ?? -1]?.role === 'cleanup';

/** For an open request: its main transaction, or a row of it, is not signed yet, and nothing has stopped it from being signed. */
export const mayYetBeSigned = (request: RequestContext): boolean =>
  request.signedSteps
    ? !isHalted(request) && !stepWithRole(request, 'main')
    : !isCommitted(request) || rowsLeft(request) > 0;
