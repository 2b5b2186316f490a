import { isAcknowledged, type Reply } from '../../core/outcomes.js';
import { attemptOf } from '../../machines/context.js';
import { accepts } from '../../machines/request.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';

const GATHER_MS = 50;

interface Answered {
  requestId: string;
  hash: string;
  reply: Reply;
}

/** A reply is journalled when it is news, so a node that goes on refusing does not fill the journal. */
function recordReply(commit: Commit, { requestId, hash, reply }: Answered): void {
  const request = commit.state.request(requestId);
  if (!request || !accepts(request, 'Broadcast')) return;
  const known = attemptOf(request, hash)?.reply;
  if (!isAcknowledged(known) && known?.kind !== reply.kind)
    commit.record(requestId, { type: 'Broadcast', hash, reply });
}

/** Gathers a node's replies to a run of sends, so that they share a sync. One that a crash loses costs a resend. */
export class Replies {
  /** Set once one could not be journalled. */
  failure: { error: unknown } | undefined;
  readonly #engine: Engine;
  readonly #gathered: Answered[] = [];
  readonly #recordings: Promise<void>[] = [];

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  add(answered: Answered): void {
    if (this.#gathered.push(answered) === 1)
      void this.#engine.clock.sleep(GATHER_MS, { ref: false }).then(() => this.#record());
  }

  /** Resolves once every reply is on disk. */
  async close(): Promise<void> {
    this.#record();
    await Promise.all(this.#recordings);
    if (this.failure) throw this.failure.error;
  }

  #record(): void {
    for (const answered of this.#gathered.splice(0)) {
      const recording = this.#engine.ledger.commit(ENGINE, (commit) => recordReply(commit, answered));
      this.#recordings.push(
        recording.catch((error: unknown) => {
          this.failure ??= { error };
        }),
      );
    }
  }
}
