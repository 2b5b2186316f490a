import { HashChain } from '../../journal/chain.js';
import { damaged, notUnderstood } from '../../journal/line.js';
import type { Registry } from '../registry.js';
import { apply, type JournalEntry, parseEntry } from './apply.js';
import type { Archive } from './archive.js';
import { Illegal, Unrecognised } from './illegal.js';
import { State } from './state.js';

/** Turns stored lines into state, through the same machines that wrote them. */
export class Replayer {
  readonly chain = new HashChain();
  readonly state: State;

  constructor(registry: Registry, archive: Archive) {
    this.state = new State(registry, archive);
  }

  /** `chain.verifySignature()` must follow before anything acts on the state. */
  take(bytes: Uint8Array): JournalEntry {
    const decoded = this.chain.follow(bytes);
    try {
      const entry = parseEntry(decoded);
      apply(this.state, entry, this.chain.head.hash);
      return entry;
    } catch (error) {
      if (error instanceof Unrecognised) {
        this.chain.verifySignature();
        throw notUnderstood(decoded.seq);
      }
      throw error instanceof Illegal ? damaged({ line: decoded.seq, reason: error.message }) : error;
    }
  }
}
