import { canonicalJson } from '../../core/digest.js';
import { isOurs } from '../../core/outcomes.js';
import { isStepOf } from '../../core/steps.js';
import { endingOf, type StepState } from '../../machines/context.js';
import { applyEvent, contextOf, positionOf, type Running } from '../../machines/request.js';
import type { Request } from './archive.js';
import { assertLegal } from './illegal.js';
import type { RequestWithMachine, State } from './state.js';

function stepStateOf(child: Request): StepState {
  const { id, intent, state, settled, current, inclusion, failure } = child;
  const ending = inclusion && endingOf(child, inclusion);
  const hash = inclusion && isOurs(inclusion) ? inclusion.hash : current;
  return { index: intent.step?.index ?? 0, requestId: id, state, settled, hash, inclusion, ending, failure };
}

export const parentOf = (state: State, { intent }: Pick<Request, 'intent'>): Request | undefined =>
  intent.step && state.open.get(intent.step.of)?.request;

/** A step is signed on its parent's approval, so it must be one that the approval covers. */
export function checkStep(state: State, child: Request): void {
  const parent = parentOf(state, child);
  assertLegal(
    parent?.approval &&
      isStepOf(child.intent, parent, parent.signedSteps?.length ?? 0) &&
      canonicalJson(child.approval) === canonicalJson(parent.approval),
    'signs a step that no approval covers',
  );
}

/** A request as a line that has moved its machine leaves it. */
export function moved(
  request: Pick<Request, 'id' | 'seq' | 'trail' | 'raiseProposedAt' | 'askedBy' | 'payee'>,
  running: Running,
  version: number,
  updatedAt: string,
): Request {
  const { flow, stage, state, settled } = positionOf(running);
  const { id, seq, raiseProposedAt, askedBy, payee } = request;
  const trail = [...request.trail, [version, state] as const];
  // Replay runs this for every line, so the context is copied once.
  return {
    id,
    seq,
    version,
    trail,
    raiseProposedAt,
    updatedAt,
    askedBy,
    payee,
    flow,
    stage,
    state,
    settled,
    ...contextOf(running),
  };
}

/** The parent as a line of its step leaves it. One line moves both, so no crash can come between them. */
export function parentAfter(state: State, child: Request): RequestWithMachine | undefined {
  const parent = child.intent.step && state.open.get(child.intent.step.of);
  if (!parent || child.nonce === undefined) return undefined;
  const { version, updatedAt } = child;
  const step = stepStateOf(child);
  const running = applyEvent(parent.running, { type: 'StepChanged', step, at: updatedAt });
  assertLegal(running, 'signs a step out of its turn');
  return { running, request: moved(parent.request, running, version, updatedAt) };
}
