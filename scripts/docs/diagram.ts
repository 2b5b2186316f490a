import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { MACHINES } from '../../src/machines/request.js';
import { code, codeList, fenced, paragraphs, table } from './markdown.js';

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

function describe(root: AnyStateNode): string {
  const states = leavesOf(root).map((state) => ({ from: nameOf(state), moves: movesOf(state) }));
  const labels = (moves: ReturnType<typeof movesOf>, target: string | undefined) =>
    moves.filter(({ to }) => to === target).map(({ label }) => label);
  const arrows = states.flatMap(({ from, moves }) =>
    [...new Set(moves.flatMap(({ to }) => to ?? []))].map(
      (to) => `  ${from} --> ${to}: ${labels(moves, to).join(', ')}`,
    ),
  );
  const stays = states
    .filter(({ moves }) => moves.some(({ to }) => !to))
    .map(({ from, moves }) => [code(from), codeList(labels(moves, undefined))]);
  return paragraphs(
    fenced('mermaid', ['stateDiagram-v2', `  [*] --> ${nameOf(root)}: Simulated`, ...arrows]),
    table(['State', 'Events that it takes without changing'], stays),
  );
}

/** Kinds of write that share a lifecycle share a diagram. */
function diagramsOf(machines: AnyStateMachine[]): string {
  const kinds = new Map<string, string[]>();
  for (const { id, root } of machines) {
    const diagram = describe(root);
    kinds.set(diagram, [...(kinds.get(diagram) ?? []), id]);
  }
  return paragraphs(...[...kinds].flatMap(([diagram, ids]) => [`For ${codeList(ids)}:`, diagram]));
}

const signs = ({ states }: AnyStateMachine) => 'signed' in states;

export const stateDiagram = (): string => diagramsOf([...MACHINES.values()].filter(signs));

export const errandDiagrams = (): string => diagramsOf([...MACHINES.values()].filter((each) => !signs(each)));
