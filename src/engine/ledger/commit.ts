import type { Signer } from '../../core/ed25519.js';
import { invariant } from '../../core/errors.js';
import type { Actor } from '../../journal/line.js';
import { conclusionOf } from '../../machines/steps.js';
import type { Act, Transition } from '../state/acts.js';
import { apply, parseEntry } from '../state/apply.js';
import type { Request } from '../state/archive.js';
import type { Replayer } from '../state/replayer.js';
import type { State } from '../state/state.js';

/** What a decision sees and does under the lock. What it records stands even if it then throws. */
export interface Commit {
  /** Includes every line before this one, those of the same append too. */
  readonly state: State;
  readonly now: number;
  readonly actor: Actor;
  record(requestId: string, event: Transition): Request;
  act(event: Act): void;
  /** Runs once the lines are durable, still under the lock. */
  afterCommit(work: () => Promise<void>): void;
}

/** The lines of one append, as the decisions that share it make them. */
export class Draft {
  readonly lines: Uint8Array[] = [];

  constructor(
    private readonly replayer: Replayer,
    private readonly signer: Signer,
  ) {}

  /** `touched` is told of each line, with its request if it has one. */
  begin(
    actor: Actor,
    now: number,
    touched: (requestId?: string) => void,
    afterCommit: Commit['afterCommit'],
  ): Commit {
    const { state, chain } = this.replayer;
    const write = (event: Act | Transition, request?: string) => {
      const time = new Date(now).toISOString();
      const entry = parseEntry({ seq: state.head.seq + 1, time, request, actor, event });
      this.lines.push(chain.extend(entry, this.signer, (hash) => apply(state, entry, hash)));
      touched(state.request(request)?.intent.step?.of ?? request);
    };
    return {
      state,
      now,
      actor,
      afterCommit,
      act: (event) => write(event),
      record(requestId, event) {
        write(event, requestId);
        const series = state.open.get(state.request(requestId)?.intent.step?.of ?? requestId)?.request;
        if (series && conclusionOf(series)) write({ type: 'Concluded' }, series.id);
        const request = state.request(requestId);
        invariant(request, 'a recorded request can be read');
        return request;
      },
    };
  }
}
