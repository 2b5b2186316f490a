import {
  type AnyActorScope,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createEmptyActor,
  type StateValue,
} from 'xstate';
import { invariant } from '../core/errors.js';
import { change } from './change.js';
import type { Opening, RequestContext, TimedEvent } from './context.js';
import { type Stage, stagesOf } from './graph.js';
import { manual } from './manual.js';
import { payout } from './payout.js';
import { plan } from './plan.js';
import { purchase } from './purchase.js';
import { series } from './series.js';
import { service } from './service.js';
import { signature } from './signature.js';
import type { StateName, Tag } from './states.js';
import { transaction } from './transaction.js';

/** Every lifecycle, by the name that a kind of write gives as its `flow`. */
export const machines = { transaction, series, plan, manual, service, purchase, signature, payout, change };
export type FlowName = keyof typeof machines;

/** A request's machine at one moment. */
export type Running = AnyMachineSnapshot;

export interface Position {
  flow: FlowName;
  /** The path of the machine's current state, such as `committed.signed.held.waiting`. */
  stage: string;
  state: StateName;
  settled: boolean;
}

export type Status = Position & RequestContext;

const machineOf = (flow: FlowName): AnyStateMachine => machines[flow];

const self = createEmptyActor();

// XState's `transition()` function makes a new actor for each event, which would make replay several times slower. These
// machines only assign, so they are given one shared scope that does nothing.
const INERT: AnyActorScope = {
  self,
  system: self.system,
  id: '',
  sessionId: '',
  logger() {},
  defer() {},
  emit() {},
  stopChild() {},
  actionExecutor() {},
};

export const begin = (flow: FlowName, opening: Opening): Running =>
  machineOf(flow).getInitialSnapshot(INERT, opening);

/** The machine that once had this `value` and `context`. */
export const resume = (flow: FlowName, value: StateValue, context: RequestContext): Running =>
  machineOf(flow).resolveState({ value, context });

/** Undefined if the machine does not take the event. */
export function applyEvent(running: Running, event: TimedEvent): Running | undefined {
  if (running.status !== 'active') return undefined;
  const next: Running = running.machine.transition(running, event, INERT);
  return next !== running || running.can(event) ? next : undefined;
}

/** No machine has parallel states, so a value has one key at each depth. */
function pathOf(value: StateValue): string {
  if (typeof value === 'string') return value;
  const [key = ''] = Object.keys(value);
  return `${key}.${pathOf(value[key] ?? '')}`;
}

/** Where a machine stands, without its context. */
export function positionOf({ machine, value }: Running): Position {
  const [flow, stage] = [machine.id as FlowName, pathOf(value)];
  const { state, tags } = stageOf({ flow, stage });
  return { flow, stage, state, settled: tags.has('settled') };
}

export function statusOf(running: Running): Status {
  const { flow, stage, state, settled } = positionOf(running);
  return { flow, stage, state, settled, ...contextOf(running) };
}

export const contextOf = (running: Running): RequestContext => running.context;

type Staged = Pick<Status, 'flow' | 'stage'>;

const STAGES = new Map(Object.entries(machines).map(([flow, machine]) => [flow, stagesOf(machine)]));

/** What its machine says of the stage that a request is in. */
export function stageOf({ flow, stage }: Staged): Stage {
  const found = STAGES.get(flow)?.get(stage);
  invariant(found, 'a request is in a stage of its machine');
  return found;
}

export const hasTag = (request: Staged, tag: Tag): boolean => stageOf(request).tags.has(tag);

/** Whether the stage has a transition for this type of event. Its guard still judges the event itself. */
export const accepts = (request: Staged, type: TimedEvent['type']): boolean =>
  stageOf(request).events.has(type);

/** Whether it signs a message, and so makes no transaction and takes no nonce of its lane. */
export const signsMessage = ({ flow }: Pick<Status, 'flow'>): boolean =>
  flow === 'purchase' || flow === 'signature';

/** It is signed when its caller asks again, and by nobody else. */
export const awaitsCaller = (request: Staged): boolean => stageOf(request).wait === 'caller';
