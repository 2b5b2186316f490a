import * as z from 'zod';
import { MAX_CLOCK_SKEW_MS } from '../../core/freshness.js';
import type { Entry } from '../../journal/line.js';
import { lazy } from '../../util/lazy.js';
import { type Act, ActSchema, type Transition, TransitionSchema } from './acts.js';
import { applyAct } from './apply-act.js';
import { applyTransition } from './apply-transition.js';
import { changesAuthority, isAuthorised } from './authority.js';
import { assertLegal, Unrecognised } from './illegal.js';
import type { State } from './state.js';

export type JournalEntry = (Entry<Act> & { request?: undefined }) | (Entry<Transition> & { request: string });

// Most lines are transitions, and a compiled schema reads them several times faster.
const compiledTransition = lazy(() => z.compile(TransitionSchema));

function recognised<Event>({ data }: { data?: Event }): Event {
  if (data === undefined) throw new Unrecognised('holds an event that is not one of ours');
  return data;
}

/** Gives an entry's event its type. A line about to be written passes through here too, so it will read back. */
export function parseEntry(decoded: Entry): JournalEntry {
  const { v, seq, time, actor, request } = decoded;
  if (request === undefined)
    return { v, seq, time, actor, event: recognised(ActSchema.safeParse(decoded.event)) };
  return { v, seq, time, actor, request, event: recognised(compiledTransition().safeParse(decoded.event)) };
}

/** The one way in which state changes, live or in replay. Throws `Illegal` before it has changed anything. */
export function apply(state: State, entry: JournalEntry, hash: string): void {
  const { seq, event } = entry;
  assertLegal(
    (seq === 1) === (event.type === 'JournalOpened'),
    'is out of place: a journal is opened once, on its first line',
  );
  // Otherwise a writer could choose the older rules for a new line.
  assertLegal(entry.v !== 1 || !state.hasLeftFormat1, 'is in an older format than a line before it');
  assertLegal(isAuthorised(state, entry), "lacks the operator's signature that it needs");
  if (entry.request === undefined) applyAct(state, entry);
  else applyTransition(state, entry);

  const time = Date.parse(entry.time);
  if (time < state.time - MAX_CLOCK_SKEW_MS) state.clockSetBackAt = seq;
  state.time = time;
  state.head = { seq, hash };
  state.hasLeftFormat1 = entry.v !== 1;
  if ('change' in event && event.change !== undefined) state.appliedChanges.add(event.change);
  if (event.type === 'Applied') state.appliedChanges.delete(entry.request ?? '');
  if (changesAuthority(event)) state.authority = state.head;
}
