import { invariant } from '../../core/errors.js';
import { HashChain } from '../../journal/chain.js';
import { damaged } from '../../journal/line.js';
import { applyEvent, begin, type Running, statusOf } from '../../machines/request.js';
import type { Engine } from '../engine.js';
import { type JournalEntry, parseEntry } from '../state/apply.js';
import { type Request, type RequestSummary, summaryOf } from '../state/archive.js';
import type { State } from '../state/state.js';

// Payments queue behind a read, so a long search is made of many short ones.
const SUMMARIES_AT_ONCE = 1000;
// Reading on this far is cheaper than beginning again.
const NEARBY_LINES = 256;

export interface Line {
  entry: JournalEntry;
  hash: string;
}

function openSummaries(state: State, before: number): RequestSummary[] {
  const earlier = state.openRequests().filter(({ seq }) => seq < before);
  return earlier.reverse().map(summaryOf);
}

/** What `pick` makes of each request that began before a line, newest first, until it has `limit` of them. */
export async function* search<Found>(
  engine: Engine,
  pick: (summary: RequestSummary, state: State) => Found | undefined,
  { before = Infinity, limit = Infinity, onlyOpen = false } = {},
): AsyncGenerator<Found> {
  for (let [next, left]: [number | undefined, number] = [before, limit]; next !== undefined && left > 0; ) {
    const from: number = next;
    const slice = await engine.read((state) => {
      const found: Found[] = [];
      let seen = 0;
      for (const summary of onlyOpen ? openSummaries(state, from) : state.newestFirst(from)) {
        const picked = pick(summary, state);
        if (picked !== undefined) found.push(picked);
        if (++seen === SUMMARIES_AT_ONCE || found.length === left) return { found, next: summary.seq };
      }
      return { found, next: undefined };
    });
    yield* slice.found;
    [next, left] = [slice.next, left - slice.found.length];
  }
}

/** One page of a search. `before` asks for the next. */
export async function pageOf(
  engine: Engine,
  pick: (summary: RequestSummary, state: State) => Request | undefined,
  { size, ...range }: { size: number; before?: number; onlyOpen?: boolean },
): Promise<{ requests: Request[]; before: number | undefined }> {
  const requests: Request[] = [];
  for await (const request of search(engine, pick, { ...range, limit: size + 1 })) requests.push(request);
  return { requests: requests.slice(0, size), before: requests[size] && requests[size - 1]?.seq };
}

/**
 * The journal's lines in batches, to its present end, from at or before the first that comes after a line or a
 * time. They are read again from the store, so they are checked again.
 */
export async function* linesAfter(engine: Engine, seq: number, timeMs = Infinity): AsyncGenerator<Line[]> {
  const { mark, publicKey, batches } = await engine.ledger.reread(seq, timeMs);
  const chain = new HashChain();
  chain.resume(mark, publicKey);
  for await (const batch of batches) {
    const decodedLines = batch.map(({ bytes }) => ({ decoded: chain.follow(bytes), hash: chain.head.hash }));
    if (chain.publicKey !== publicKey) throw damaged({ line: 1, reason: "holds another journal's key" });
    chain.verifySignature();
    yield decodedLines.map(({ decoded, hash }) => ({ entry: parseEntry(decoded), hash }));
  }
}

/** The lines that moved a request, up to one. */
export async function linesOf(engine: Engine, { trail }: Request, last = Infinity): Promise<JournalEntry[]> {
  const wanted = trail.map(([seq]) => seq).filter((seq) => seq <= last);
  const entries: JournalEntry[] = [];
  for (let first = wanted[0]; first !== undefined; first = wanted[entries.length]) {
    const had = entries.length;
    for await (const lines of linesAfter(engine, first - 1)) {
      for (const { entry } of lines) if (entry.seq === wanted[entries.length]) entries.push(entry);
      const readTo = Math.max(lines.at(-1)?.entry.seq ?? 0, first);
      if ((wanted[entries.length] ?? Infinity) > readTo + NEARBY_LINES) break;
    }
    if (entries.length === had) throw damaged({ line: first, reason: 'was cut off after it had been read' });
  }
  return entries;
}

/** A request as one of its lines left it. A step of it must not have been signed by then. */
export async function requestAt(engine: Engine, request: Request, seq: number): Promise<Request> {
  if (request.version === seq) return request;
  const entries = await linesOf(engine, request, seq);
  let running: Running | undefined;
  for (const { request: id, event, time } of entries) {
    if (id === undefined) continue;
    running =
      event.type === 'Simulated'
        ? begin(request.flow, { ...request, ...event })
        : running && applyEvent(running, { ...event, at: time });
  }
  const last = entries.at(-1);
  invariant(running && last, 'the lines of a request replay as they did before');
  const { id, askedBy, payee } = request;
  const trail = request.trail.slice(0, entries.length);
  return {
    ...statusOf(running),
    id,
    askedBy,
    payee,
    trail,
    seq: request.seq,
    version: seq,
    updatedAt: last.time,
  };
}
