import * as z from 'zod';
import {
  type Engine,
  linesOf,
  pageOf,
  type Request,
  type RequestSummary,
  type State,
} from '../../engine/index.js';
import { arrowsOf } from '../../machines/graph.js';
import { machines } from '../../machines/request.js';
import { Filter, matches } from '../../queries/audit/filter.js';
import { actorName, transitionLine } from '../../queries/story.js';
import { rowOf } from './card.js';

const PAGE = 50;

export const HistoryQuery = Filter.extend({
  token: z.string().optional(),
  text: z.string().max(256).optional(),
  before: z.int().positive().optional(),
});

function searchText({ id, intent, attempts }: Request): string {
  const { summary, memo, idempotencyKey, outflows } = intent;
  const [recipients, hashes] = [outflows.map(({ to }) => to), attempts.map(({ hash }) => hash)];
  return [id, summary, memo, idempotencyKey, ...recipients, ...hashes].join('\n').toLowerCase();
}

/** Newest first. `before` in the answer asks for the next page. */
export async function history(engine: Engine, query: z.infer<typeof HistoryQuery>) {
  const { token, text, before, ...filter } = query;
  const needle = text?.trim().toLowerCase();
  const pick = (summary: RequestSummary, state: State) => {
    const subject = { ...summary, time: summary.simulatedAt, actor: actorName(summary.askedBy) };
    if (summary.isStep || !matches(filter, subject) || (token !== undefined && token !== summary.owner))
      return undefined;
    const request = state.request(summary.id);
    return request && (!needle || searchText(request).includes(needle)) ? request : undefined;
  };
  const page = await pageOf(engine, pick, { before, size: PAGE });
  return { rows: page.requests.map(rowOf), before: page.before };
}

/** A request's lines, with the transitions of its machine, for the diagram. */
export async function timeline(engine: Engine, subject: Request) {
  const entries = await linesOf(engine, subject);
  const lines = await engine.read((state) =>
    entries.flatMap((entry, index) => {
      const request = state.request(entry.request);
      const [from, to] = [subject.trail[index - 1]?.[1], subject.trail[index]?.[1]];
      if (entry.request === undefined || !request || !to) return [];
      return transitionLine(entry, request, { isStep: request.id !== subject.id, from, to });
    }),
  );
  return { arrows: arrowsOf(machines[subject.flow]), lines };
}
