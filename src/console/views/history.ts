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
import { actorName, storyLine } from '../../queries/story.js';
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
export async function history(
  engine: Engine,
  { token, text, before, ...filter }: z.infer<typeof HistoryQuery>,
) {
  const needle = text?.trim().toLowerCase();
  const pick = (summary: RequestSummary, state: State) => {
    const subject = { ...summary, time: summary.simulatedAt, actor: actorName(summary.askedBy) };
    if (summary.isStep || !matches(filter, subject) || (token !== undefined && token !== summary.owner))
      return undefined;
    const request = state.request(summary.id);
    return request && (!needle || wordsOf(request).includes(needle)) ? request : undefined;
  };
  const page = await pageOf(engine, pick, { before, size: PAGE });
  return { rows: page.requests.map(rowOf), before: page.before };
}

/** A request's lines, with the arrows of the machine that took them. */
export async function timeline(engine: Engine, subject: Request) {
  const entries = await linesOf(engine, subject);
  const lines = await engine.read((state) =>
    entries.flatMap((entry, index) => {
      const request = state.request(entry.request);
      const [from, to] = [subject.trail[index - 1]?.[1], subject.trail[index]?.[1]];
      if (entry.request === undefined || !request || !to) return [];
      return storyLine(entry, request, { isStep: request.id !== subject.id, from, to });
    }),
  );
  return { arrows: arrowsOf(machines[subject.flow]), lines };
}
