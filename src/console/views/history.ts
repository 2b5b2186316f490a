import * as z from 'zod';
import {
  type Engine,
  hashLink,
  linesOf,
  pageOf,
  type Request,
  type RequestSummary,
  type State,
} from '../../engine/index.js';
import { arrowsOf } from '../../machines/graph.js';
import { machines } from '../../machines/request.js';
import { flowsView, formatSummary, spell } from '../../queries/amounts-view.js';
import { Filter, matches } from '../../queries/audit/filter.js';
import { actorName, transitionLine } from '../../queries/story.js';
import { rowOf } from './card.js';

const PAGE = 50;

export const HistoryQuery = Filter.extend({
  token: z.string().optional(),
  text: z.string().max(256).optional(),
  before: z.int().positive().optional(),
});

/** An address is displayed in groups of four, and a search may be typed with other spacing. */
const squeezed = (text: string) => text.toLowerCase().replace(/\s+/g, '');

/** `exact` is what identifies a request, or is a whole field of it as that is displayed. */
function termsOf(request: Request): { exact: string[]; prose: string[] } {
  const { id, intent, attempts, signedSteps = [], sent = [], inclusion, observation, payee } = request;
  const { outflows, inflows = [] } = flowsView(intent);
  const hashes = [...attempts, ...signedSteps, ...sent, inclusion, observation].map((each) => each?.hash);
  const flows = [...outflows.filter(({ kind }) => kind !== 'network_fee'), ...inflows].flatMap((flow) => [
    flow.amount,
    spell(flow),
    flow.to,
  ]);
  const exact = [id, intent.idempotencyKey, intent.memo, payee, ...hashes, ...flows];
  const prose = [
    formatSummary(intent),
    intent.operation.args,
    ...(intent.rows ?? []).map((row) => row.idempotencyKey),
  ];
  const known = (terms: (string | undefined)[]) =>
    terms.flatMap((term) => (term === undefined ? [] : squeezed(term)));
  return { exact: known(exact), prose: known(prose) };
}

/** Newest first, after those that match the text exactly. `before` in the answer asks for the next page. */
export async function history(engine: Engine, query: z.infer<typeof HistoryQuery>) {
  const { token, text = '', before, ...filter } = query;
  const needle = squeezed(text);
  const picking = (isWanted: (request: Request) => boolean) => (summary: RequestSummary, state: State) => {
    const subject = { ...summary, time: summary.simulatedAt, actor: actorName(summary.askedBy) };
    if (summary.isStep || !matches(filter, subject) || (token !== undefined && token !== summary.owner))
      return undefined;
    const request = state.request(summary.id);
    return request && isWanted(request) ? request : undefined;
  };
  // The index has every attempt's hash, those of a swap's steps too.
  const byHash = await engine.read((state) => state.request(state.archive.resolve(hashLink(needle))));
  const isExact = (request: Request) =>
    request.id === (byHash?.intent.step?.of ?? byHash?.id) || termsOf(request).exact.includes(needle);
  const exact = needle ? (await pageOf(engine, picking(isExact), { size: PAGE })).requests : [];
  const shown = new Set(exact.map(({ id }) => id));
  const isAlike = (request: Request) =>
    !needle ||
    (!shown.has(request.id) &&
      Object.values(termsOf(request))
        .flat()
        .some((term) => term.includes(needle)));
  const page = await pageOf(engine, picking(isAlike), { before, size: PAGE });
  return { rows: [...(before === undefined ? exact : []), ...page.requests].map(rowOf), before: page.before };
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
