import type { AnyStateMachine } from 'xstate';
import { REGISTRY } from '../../src/app/product.js';
import { arrowsOf, stagesOf } from '../../src/machines/graph.js';
import { machines } from '../../src/machines/request.js';
import { code, codeList, fenced, paragraphs, table } from './markdown.js';

const diagramOf = (machine: AnyStateMachine): string =>
  fenced('mermaid', [
    'stateDiagram-v2',
    '  [*] --> simulated: Simulated',
    ...arrowsOf(machine).map(({ from, to, events }) => `  ${from} --> ${to}: ${events.join(', ')}`),
  ]);

/** Each machine as callers see it, with the kinds of write that run in it. */
export const diagrams = (): string =>
  paragraphs(
    ...Object.entries(machines).flatMap(([flow, machine]) => {
      const kinds = [...REGISTRY.kinds.values()].filter((kind) => kind.flow === flow).map(({ name }) => name);

      const stages = [...stagesOf(machine)]
        .filter(([, { wait }]) => wait)
        .map(([path, { wait = '', events }]) => [code(path), code(wait), codeList([...events].sort())]);
      return [
        `### The ${flow} machine`,
        `For ${codeList(kinds)}.`,
        diagramOf(machine),
        table(['Stage', 'Waits for', 'Takes'], stages),
      ];
    }),
  );

export const stateDiagram = (): string => diagramOf(machines.transaction);
