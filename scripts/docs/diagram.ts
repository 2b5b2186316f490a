import type { AnyStateMachine } from 'xstate';
import { graphOf } from '../../src/machines/graph.js';
import { allMachines } from '../../src/machines/request.js';
import { code, codeList, fenced, paragraphs, table } from './markdown.js';

type Graph = ReturnType<typeof graphOf>;

function describe(entry: string, states: Graph['states']): string {
  const labels = (moves: { label: string; to?: string }[], target: string | undefined) =>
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
    fenced('mermaid', ['stateDiagram-v2', `  [*] --> ${entry}`, ...arrows]),
    table(['State', 'Events that it takes without changing'], stays),
  );
}

/** Every machine begins alike, so that is drawn once. */
function beginning(): string {
  const [{ initial, states }] = allMachines().map(graphOf) as [Graph];
  return describe(
    `${initial}: Simulated`,
    states.filter(({ from }) => from === initial),
  );
}

/** From the approval on. Kinds of write that share a lifecycle share a diagram. */
function diagramsOf(machines: AnyStateMachine[]): string {
  const kinds = new Map<string, string[]>();
  for (const machine of machines) {
    const { initial, states } = graphOf(machine);
    const diagram = describe(
      'approved: Approved',
      states.filter(({ from }) => from !== initial),
    );
    kinds.set(diagram, [...(kinds.get(diagram) ?? []), machine.id]);
  }
  return paragraphs(...[...kinds].flatMap(([diagram, ids]) => [`For ${codeList(ids)}:`, diagram]));
}

const signs = ({ states }: AnyStateMachine) => 'signed' in states;

export const stateDiagram = (): string =>
  paragraphs('Every request begins alike:', beginning(), diagramsOf(allMachines().filter(signs)));

export const errandDiagrams = (): string => diagramsOf(allMachines().filter((each) => !signs(each)));
