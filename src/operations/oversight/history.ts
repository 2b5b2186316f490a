import * as z from 'zod';
import type { Request } from '../../engine/archive.js';
import type { Source } from '../../engine/audit/scan.js';
import type { State } from '../../engine/state.js';
import { graphOf } from '../../machines/graph.js';
import { MACHINES } from '../../machines/request.js';
import { Filter, matches } from '../audit/filter.js';
import { actorName, tellStory } from '../story.js';
import { rowOf } from './card.js';

const PAGE = 50;

export const HistoryQuery = Filter.extend({
  token: z.string().optional(),
  text: z.string().max(256).optional(),
  before: z.int().positive().optional(),
});

const wordsOf = ({ id, intent, attempts }: Request) =>
  [
    id,
    intent.summary,
    intent.memo,
    intent.idempotencyKey,
    ...intent.outflows.map(({ to }) => to),
    ...attempts.map(({ hash }) => hash),
  ]
    .join('\n')
    .toLowerCase();

/** Newest first. `before` in the answer asks for the next page. */
export function history(state: State, { token, text, before, ...filter }: z.infer<typeof HistoryQuery>) {
  const page: Request[] = [];
  const needle = text?.trim().toLowerCase();
  for (const id of state.archive.newestFirst(before ?? Infinity)) {
    const request = state.request(id);
    if (!request || request.intent.step) continue;
    const { simulatedAt: time, accountId, chain, owner } = request.intent;
    const subject = { time, accountId, chain, state: request.state, actor: actorName(request.askedBy) };
    if (!matches(filter, subject) || (token !== undefined && token !== owner)) continue;
    if (needle && !wordsOf(request).includes(needle)) continue;
    if (page.length === PAGE) return { rows: page.map(rowOf), before: page.at(-1)?.seq };
    page.push(request);
  }
  return { rows: page.map(rowOf), before: undefined };
}

/** Callers see both halves of `confirmed` as one state. */
const outer = (name: string) => name.replace(/^confirmed_.*/, 'confirmed');

/** A request's lines, with the arrows of the machine that took them. */
export async function timeline(source: Source, { id, intent, version }: Request) {
  const { transitions } = await tellStory(source, id, { seq: version });
  const machine = MACHINES.get(intent.operation.type);
  const arrows = new Map<string, { from: string; to: string }>();
  for (const state of machine ? graphOf(machine).states : []) {
    for (const move of state.moves) {
      const [from, to] = [outer(state.from), outer(move.to ?? state.from)];
      if (from !== to) arrows.set(`${from} ${to}`, { from, to });
    }
  }
  return { arrows: [...arrows.values()], lines: transitions.map(({ event: _event, ...line }) => line) };
}
