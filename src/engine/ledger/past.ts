import { invariant } from '../../core/errors.js';
import { HashChain } from '../../journal/chain.js';
import { damaged } from '../../journal/line.js';
import { begin, type Running, statusOf, step } from '../../machines/request.js';
import { type Fact, toFact } from '../replay/apply.js';
import { type Brief, briefOf, type Request } from '../replay/archive.js';
import type { State } from '../replay/state.js';
import type { Ledger } from './ledger.js';

// Payments queue behind a read, so a long search is made of many short ones.
const BRIEFS_AT_ONCE = 1000;
// Reading on this far is cheaper than beginning again.
const NEARBY_LINES = 256;

export interface Line {
  fact: Fact;
  hash: string;
}

const openBriefs = (state: State, before: number) =>
  state
    .openRequests()
    .filter(({ seq }) => seq < before)
    .reverse()
    .map(briefOf);

/** What `pick` makes of each request that began before a line, newest first, until it has `limit` of them. */
export async function* search<Found>(
  ledger: Ledger,
  pick: (brief: Brief, state: State) => Found | undefined,
  { before = Infinity, limit = Infinity, onlyOpen = false } = {},
): AsyncGenerator<Found> {
  for (let [next, left]: [number | undefined, number] = [before, limit]; next !== undefined && left > 0; ) {
    const from: number = next;
    const slice = await ledger.read((state) => {
      const found: Found[] = [];
      let seen = 0;
      for (const brief of onlyOpen ? openBriefs(state, from) : state.newestFirst(from)) {
        const picked = pick(brief, state);
        if (picked !== undefined) found.push(picked);
        if (++seen === BRIEFS_AT_ONCE || found.length === left) return { found, next: brief.seq };
      }
      return { found, next: undefined };
    });
    yield* slice.found;
    [next, left] = [slice.next, left - slice.found.length];
  }
}

/** One page of a search. `before` asks for the next. */
export async function pageOf(
  ledger: Ledger,
  pick: (brief: Brief, state: State) => Request | undefined,
  { size, ...range }: { size: number; before?: number; onlyOpen?: boolean },
): Promise<{ requests: Request[]; before: number | undefined }> {
  const requests: Request[] = [];
  for await (const request of search(ledger, pick, { ...range, limit: size + 1 })) requests.push(request);
  return { requests: requests.slice(0, size), before: requests[size] && requests[size - 1]?.seq };
}

/**
 * The journal's lines in batches, to its present end, from at or before the first that comes after a line or a
 * time. They are read again from the store, so they are checked again.
 */
export async function* linesAfter(ledger: Ledger, seq: number, timeMs = Infinity): AsyncGenerator<Line[]> {
  const { mark, publicKey, batches } = await ledger.reread(seq, timeMs);
  const chain = new HashChain();
  chain.resume(mark, publicKey);
  for await (const batch of batches) {
    const entries = batch.map(({ bytes }) => ({ entry: chain.follow(bytes), hash: chain.head.hash }));
    if (chain.publicKey !== publicKey) throw damaged({ line: 1, reason: "holds another journal's key" });
    chain.vouch();
    yield entries.map(({ entry, hash }) => ({ fact: toFact(entry), hash }));
  }
}

/** The lines that moved a request, up to one. */
export async function linesOf(ledger: Ledger, { trail }: Request, last = Infinity): Promise<Fact[]> {
  const wanted = trail.map(([seq]) => seq).filter((seq) => seq <= last);
  const facts: Fact[] = [];
  for (let first = wanted[0]; first !== undefined; first = wanted[facts.length]) {
    const had = facts.length;
    for await (const lines of linesAfter(ledger, first - 1)) {
      for (const { fact } of lines) if (fact.seq === wanted[facts.length]) facts.push(fact);
      const readTo = Math.max(lines.at(-1)?.fact.seq ?? 0, first);
      if ((wanted[facts.length] ?? Infinity) > readTo + NEARBY_LINES) break;
    }
    if (facts.length === had) throw damaged({ line: first, reason: 'was cut off after it had been read' });
  }
  return facts;
}

/** A request as one of its lines left it. A step of it must not have been signed by then. */
export async function requestAt(ledger: Ledger, request: Request, seq: number): Promise<Request> {
  if (request.version === seq) return request;
  const facts = await linesOf(ledger, request, seq);
  let running: Running | undefined;
  for (const { request: id, event, time } of facts) {
    if (id === undefined) continue;
    running = event.type === 'Simulated' ? begin(event) : running && step(running, { ...event, at: time });
  }
  const last = facts.at(-1);
  invariant(running && last, 'the lines of a request replay as they did before');
  const { id, askedBy } = request;
  const trail = request.trail.slice(0, facts.length);
  return { ...statusOf(running), id, askedBy, trail, seq: request.seq, version: seq, updatedAt: last.time };
}
