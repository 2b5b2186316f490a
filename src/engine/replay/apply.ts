import { MAX_CLOCK_SKEW_MS } from '../../core/freshness.js';
import { parseWarming } from '../../core/warming.js';
import type { Entry } from '../../journal/line.js';
import { type Act, ActSchema, type Transition, TransitionSchema } from './acts.js';
import { applyAct } from './apply-act.js';
import { applyTransition } from './apply-transition.js';
import { changesAuthority, isAuthorised } from './authority.js';
import { allow, Unrecognised } from './illegal.js';
import type { State } from './state.js';

export type Fact = (Entry<Act> & { request?: undefined }) | (Entry<Transition> & { request: string });

function recognised<Event>({ data }: { data?: Event }): Event {
  if (data === undefined) throw new Unrecognised('holds an event that is not one of ours');
  return data;
}

/** Gives an entry's event its type. A line about to be written passes through here too, so it will read back. */
export function toFact(entry: Entry): Fact {
  const { v, seq, time, actor, request } = entry;
  if (request === undefined)
    return { v, seq, time, actor, event: recognised(ActSchema.safeParse(entry.event)) };
  return { v, seq, time, actor, request, event: recognised(parseWarming(TransitionSchema, entry.event)) };
}

/** The one way in which state changes, live or in replay. Throws `Illegal` before it has changed anything. */
export function apply(state: State, fact: Fact, hash: string): void {
  const { seq, event } = fact;
  allow(
    (seq === 1) === (event.type === 'JournalOpened'),
    'is out of place: a journal is opened once, on its first line',
  );
  // Otherwise a writer could choose the older rules for a new line.
  allow(fact.v !== 1 || !state.hasLeftFormat1, 'is in an older format than a line before it');
  allow(isAuthorised(state, event, fact.request), "lacks the operator's signature that it needs");
  if (fact.request === undefined) applyAct(state, fact);
  else applyTransition(state, fact);

  const time = Date.parse(fact.time);
  if (time < state.time - MAX_CLOCK_SKEW_MS) state.clockSetBackAt = seq;
  state.time = time;
  state.head = { seq, hash };
  state.hasLeftFormat1 = fact.v !== 1;
  if (changesAuthority(event)) state.authority = state.head;
}
