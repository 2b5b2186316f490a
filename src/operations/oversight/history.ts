import * as z from 'zod';
import type { Ledger } from '../../engine/ledger/ledger.js';
import { linesOf, pageOf } from '../../engine/ledger/past.js';
import type { Brief, Request } from '../../engine/replay/archive.js';
import type { State } from '../../engine/replay/state.js';
import { graphOf } from '../../machines/graph.js';
import { machineOf } from '../../machines/request.js';
import { Filter, matches } from '../audit/filter.js';
import { actorName, storyLine } from '../story.js';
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
  ledger: Ledger,
  { token, text, before, ...filter }: z.infer<typeof HistoryQuery>,
) {
  const needle = text?.trim().toLowerCase();
  const pick = (brief: Brief, state: State) => {
    const subject = { ...brief, time: brief.simulatedAt, actor: actorName(brief.askedBy) };
    if (brief.isStep || !matches(filter, subject) || (token !== undefined && token !== brief.owner))
      return undefined;
    const request = state.request(brief.id);
    return request && (!needle || wordsOf(request).includes(needle)) ? request : undefined;
  };
  const page = await pageOf(ledger, pick, { before, size: PAGE });
  return { rows: page.requests.map(rowOf), before: page.before };
}

/** Callers see both halves of `confirmed` as one state. */
const outer = (name: string) => name.replace(/^confirmed_.*/, 'confirmed');

/** A request's lines, with the arrows of the machine that took them. */
export async function timeline(ledger: Ledger, subject: Request) {
  const facts = await linesOf(ledger, subject);
  const lines = await ledger.read((state) =>
    facts.flatMap((fact, index) => {
      const request = state.request(fact.request);
      const [from, to] = [subject.trail[index - 1]?.[1], subject.trail[index]?.[1]];
      if (fact.request === undefined || !request || !to) return [];
      return storyLine(fact, request, { isStep: request.id !== subject.id, from, to });
    }),
  );
  const machine = machineOf(subject.intent.operation.type);
  const arrows = new Map<string, { from: string; to: string }>();
  for (const state of machine ? graphOf(machine).states : []) {
    for (const move of state.moves) {
      const [from, to] = [outer(state.from), outer(move.to ?? state.from)];
      if (from !== to) arrows.set(`${from} ${to}`, { from, to });
    }
  }
  return { arrows: [...arrows.values()], lines };
}
