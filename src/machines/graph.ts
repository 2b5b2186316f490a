import type { AnyStateMachine, AnyStateNode } from 'xstate';

const leavesOf = (node: AnyStateNode): AnyStateNode[] =>
  node.type === 'compound' ? Object.values<AnyStateNode>(node.states).flatMap(leavesOf) : [node];

/** Entering a compound state enters its initial one. */
function nameOf(node: AnyStateNode): string {
  const [inner] = node.initial.target;
  return inner ? nameOf(inner) : node.path.join('_');
}

function movesOf(state: AnyStateNode) {
  const transitions = [...(state.always ?? []), ...[...state.transitions.values()].flat()];
  return transitions.map(({ eventType, guard, target }) => ({
    label: eventType || `at once if ${String(guard)}`,
    to: target?.[0] && nameOf(target[0]),
  }));
}

/** A machine as it is drawn. A move with no `to` leaves the state as it is. */
export const graphOf = ({ root }: AnyStateMachine) => ({
  initial: nameOf(root),
  states: leavesOf(root).map((state) => ({ from: nameOf(state), moves: movesOf(state) })),
});
