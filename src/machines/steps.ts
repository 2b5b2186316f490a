import type { Step } from '../core/intent.js';
import type { Inclusion } from '../core/outcomes.js';
import type { Facts } from './context.js';
import type { StateName } from './lifecycle.js';

/** A step that has been signed, as its own request now stands. */
export interface Run {
  index: number;
  requestId: string;
  state: StateName;
  settled: boolean;
  hash?: string;
  inclusion?: Inclusion;
  /** How it ends if that inclusion becomes final. */
  ending?: StateName;
  failure?: Facts['failure'];
}

const roleOf = ({ intent }: Facts, { index }: Run) => intent.steps?.[index]?.role;

export const runOf = (facts: Facts, role: Step['role']): Run | undefined =>
  facts.runs?.findLast((run) => roleOf(facts, run) === role);

const endedBadly = ({ settled, state }: Run) => settled && state !== 'confirmed';

/** The step that is signed and has no outcome yet. */
export const pendingRun = ({ runs }: Facts): Run | undefined =>
  runs?.find(({ settled, state }) => !settled && state !== 'confirmed');

/** No further step but the clean-up will be signed. */
export const isHalted = (facts: Facts): boolean =>
  facts.stop !== undefined || (facts.runs?.some(endedBadly) ?? false);

/** The last step before the main one is what a clean-up undoes. */
export function leftSomethingBehind(facts: Facts): boolean {
  const main = facts.intent.steps?.findIndex(({ role }) => role === 'main') ?? 0;
  const granted = facts.runs?.[main - 1]?.state;
  return (granted === 'confirmed' || granted === 'unknown') && runOf(facts, 'main')?.state !== 'confirmed';
}

/** The step that may be signed now. Each waits for the outcome of the one before. */
export function dueStep(facts: Facts): number | undefined {
  const { intent, runs = [] } = facts;
  if (!intent.steps || pendingRun(facts) || runOf(facts, 'cleanup')) return undefined;
  if (!isHalted(facts)) return runOf(facts, 'main') ? undefined : runs.length;
  const cleanup = intent.steps.findIndex(({ role }) => role === 'cleanup');
  return cleanup >= 0 && leftSomethingBehind(facts) && !facts.cleanupFailure ? cleanup : undefined;
}

type Ending = Pick<Run, 'state' | 'failure'>;

/** How the request ends, once no step is open or due. */
export function conclusionOf(facts: Facts): Ending | undefined {
  const isOver = facts.runs?.every(({ settled }) => settled) && dueStep(facts) === undefined;
  return isOver ? endingAfterRuns(facts) : undefined;
}

/** How the request will end if the blocks of its steps become final, where they or a stop already decide that. */
export function outlookOf(facts: Facts): Ending | undefined {
  const runs = facts.runs?.map((run) => (run.ending ? { ...run, state: run.ending, settled: true } : run));
  const assumed = { ...facts, runs };
  const isDecided = runs && (runOf(assumed, 'main')?.settled ?? isHalted(assumed));
  return isDecided ? endingAfterRuns(assumed) : undefined;
}

function endingAfterRuns(facts: Facts): Ending {
  const { runs = [], stop } = facts;
  const main = runOf(facts, 'main');
  if (main) return main;
  if (stop !== 'cancelled' && stop?.mayHavePaid) return { state: 'unknown', failure: stop };
  const broken = runs.find((run) => endedBadly(run) && roleOf(facts, run) === 'prepare');
  if (stop === 'cancelled' || broken?.state === 'cancelled') return { state: 'cancelled' };
  const replaced = { code: 'replaced', message: "Another's transaction took the nonce of a step." };
  return { state: 'failed', failure: stop ?? broken?.failure ?? replaced };
}

export function withRun({ runs = [] }: Facts, run: Run): Run[] {
  const isNew = !runs.some(({ requestId }) => requestId === run.requestId);
  return isNew ? [...runs, run] : runs.map((each) => (each.requestId === run.requestId ? run : each));
}
