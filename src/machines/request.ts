import {
  type AnyActorScope,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createEmptyActor,
  type StateValue,
} from 'xstate';
import { ACTION_MACHINES } from './action.js';
import { CALL_MACHINES } from './calls.js';
import type { RequestContext } from './context.js';
import type { Simulated, TimedEvent } from './events.js';
import { GNO_MACHINES } from './gno.js';
import type { StateName } from './lifecycle.js';
import { swapPlan } from './plan.js';
import { SWAP_MACHINES } from './swap.js';
import { transfer } from './transfer.js';

const DEFINITIONS = new Map(
  [transfer, ...CALL_MACHINES, ...SWAP_MACHINES, swapPlan, ...GNO_MACHINES, ...ACTION_MACHINES].map(
    (definition) => [definition.name, definition],
  ),
);

export const machineOf = (kind: string): AnyStateMachine | undefined => DEFINITIONS.get(kind)?.machine();

export const allMachines = (): AnyStateMachine[] =>
  Array.from(DEFINITIONS.values(), (each) => each.machine());

/** A request's machine at one moment. */
export interface Running {
  machine: AnyStateMachine;
  snapshot: AnyMachineSnapshot;
}

export interface Status extends RequestContext {
  state: StateName;
  /** It will never change again. */
  settled: boolean;
}

const self = createEmptyActor();

// XState's own `transition()` makes a new actor for each event, which is most of what it costs. These machines
// only assign, so they can all share one scope that does nothing.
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

/** Undefined for a kind of write that this version does not know. */
export function begin(event: Simulated): Running | undefined {
  const machine = machineOf(event.intent.operation.type);
  return machine && { machine, snapshot: machine.getInitialSnapshot(INERT, event) };
}

/** The machine that once had this `value` and `context`. */
export function resume(value: StateValue, context: RequestContext): Running | undefined {
  const machine = machineOf(context.intent.operation.type);
  return machine && { machine, snapshot: machine.resolveState({ value, context }) };
}

/** Undefined if the machine does not allow the event. */
export function applyEvent({ machine, snapshot }: Running, event: TimedEvent): Running | undefined {
  const next: AnyMachineSnapshot = machine.transition(snapshot, event, INERT);
  return next !== snapshot || snapshot.can(event) ? { machine, snapshot: next } : undefined;
}

export function statusOf({ snapshot }: Running): Status {
  const state: StateName = typeof snapshot.value === 'string' ? (snapshot.value as StateName) : 'confirmed';
  return { state, settled: snapshot.hasTag('settled'), ...(snapshot.context as RequestContext) };
}
