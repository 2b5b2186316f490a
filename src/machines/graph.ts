import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { invariant } from '../core/errors.js';
import { type Meta, STATES, type StateName } from './states.js';

/** An innermost state of a machine, with all that it inherits from the states above it. */
export interface Stage extends Meta {
  state: StateName;
  tags: ReadonlySet<string>;
  events: ReadonlySet<string>;
}

const nodesBelow = (node: AnyStateNode): AnyStateNode[] => [
  node,
  ...Object.values<AnyStateNode>(node.states).flatMap(nodesBelow),
];

const leavesOf = (node: AnyStateNode) => nodesBelow(node).filter(({ type }) => type !== 'compound');

/** Outermost first. A machine that has ended takes no event, so a final state inherits nothing. */
const ancestryOf = (node: AnyStateNode): AnyStateNode[] =>
  node.parent && node.type !== 'final' ? [...ancestryOf(node.parent), node] : [node];

function stateOf({ path }: AnyStateNode): StateName {
  const state = STATES.find((name) => path.includes(name));
  invariant(state, 'every stage is within a state that callers know');
  return state;
}

/** By path. */
export const stagesOf = ({ root }: AnyStateMachine): Map<string, Stage> =>
  new Map(
    leavesOf(root).map((leaf) => {
      const ancestry = ancestryOf(leaf);
      const stage: Stage = {
        ...Object.assign({}, ...ancestry.map(({ meta }) => meta)),
        state: stateOf(leaf),
        tags: new Set(ancestry.flatMap(({ tags }) => tags)),
        events: new Set(ancestry.flatMap(({ transitions }) => [...transitions.keys()])),
      };
      return [leaf.path.join('.'), stage];
    }),
  );

/** Entering a compound state enters its initial one. */
const entryOf = (node: AnyStateNode): AnyStateNode =>
  node.initial.target[0] ? entryOf(node.initial.target[0]) : node;

/** The moves between the states that callers see, each with the events that can cause it. */
export function arrowsOf({ root }: AnyStateMachine) {
  const arrows = new Map<string, { from: StateName; to: StateName; events: string[] }>();
  for (const leaf of leavesOf(root)) {
    for (const { eventType, target: [target] = [] } of ancestryOf(leaf).flatMap(
      ({ always = [], transitions }) => [...always, ...[...transitions.values()].flat()],
    )) {
      const [from, to] = [stateOf(leaf), stateOf(entryOf(target ?? leaf))];
      const events = new Set([
        ...(arrows.get(`${from} ${to}`)?.events ?? []),
        eventType || 'denied by policy',
      ]);
      if (from !== to) arrows.set(`${from} ${to}`, { from, to, events: [...events] });
    }
  }
  return [...arrows.values()];
}
