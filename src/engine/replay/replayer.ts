import { HashChain } from '../../journal/chain.js';
import { damaged, notUnderstood } from '../../journal/line.js';
import { apply, type Fact, toFact } from './apply.js';
import type { Archive } from './archive.js';
import { Illegal, Unrecognised } from './illegal.js';
import { State } from './state.js';

/** Turns stored lines into state, through the same machines that wrote them. */
export class Replayer {
  readonly chain = new HashChain();
  readonly state: State;

  constructor(archive: Archive) {
    this.state = new State(archive);
  }

  /** `chain.vouch()` must follow before anything acts on the state. */
  take(bytes: Uint8Array): Fact {
    const entry = this.chain.follow(bytes);
    try {
      const fact = toFact(entry);
      apply(this.state, fact, this.chain.head.hash);
      return fact;
    } catch (error) {
      if (error instanceof Unrecognised) {
        this.chain.vouch();
        throw notUnderstood(entry.seq);
      }
      throw error instanceof Illegal ? damaged({ line: entry.seq, reason: error.message }) : error;
    }
  }
}
