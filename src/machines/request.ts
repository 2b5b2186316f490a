import { type AnyMachineSnapshot, type AnyStateMachine, initialTransition, transition } from 'xstate';
import { ACTION_MACHINES } from './action.js';
import { CALL_MACHINES } from './calls.js';
import type { Facts } from './context.js';
import type { Simulated, TimedEvent } from './events.js';
import { GNO_MACHINES } from './gno.js';
import type { StateName } from './lifecycle.js';
import { swapPlan } from './plan.js';
import { SWAP_MACHINES } from './swap.js';
import { transfer } from './transfer.js';

export const MACHINES: ReadonlyMap<string, AnyStateMachine> = new Map(
  [transfer, ...CALL_MACHINES, ...SWAP_MACHINES, swapPlan, ...GNO_MACHINES, ...ACTION_MACHINES].map(
    (machine) => [machine.id, machine],
  ),
);

/** A request's machine at one moment. */
export interface Running {
  machine: AnyStateMachine;
  snapshot: AnyMachineSnapshot;
}

export interface Status extends Facts {
  state: StateName;
  /** It will never change again. */
  settled: boolean;
}

/** Undefined for a kind of write that this version does not know. */
export function begin(event: Simulated): Running | undefined {
  const machine = MACHINES.get(event.intent.operation.type);
  return machine && { machine, snapshot: initialTransition(machine, event)[0] };
}

/** Undefined if the machine does not allow the event. */
export function step({ machine, snapshot }: Running, event: TimedEvent): Running | undefined {
  if (!snapshot.can(event)) return undefined;
  return { machine, snapshot: transition(machine, snapshot, event)[0] };
}

export function statusOf({ snapshot }: Running): Status {
  const state: StateName = typeof snapshot.value === 'string' ? (snapshot.value as StateName) : 'confirmed';
  return { ...(snapshot.context as Facts), state, settled: snapshot.hasTag('settled') };
}
