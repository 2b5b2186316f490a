import type { JournalStore, Position } from '../../core/store.js';
import { Table } from '../../journal/index/table.js';
import { type Head, hashLine, NO_HASH } from '../../journal/line.js';
import type { Registry } from '../registry.js';
import { archiveIn, descending } from '../state/archive.js';
import { Replayer } from '../state/replayer.js';
import type { State } from '../state/state.js';
import { type Mark, packState, unpackState } from './checkpoint.js';
import type { Indexer } from './indexer.js';

// A start replays about this many lines at most.
const SAVED_EVERY_LINES = 400;
// A checkpoint holds every open request, so many of those make checkpoints rarer.
const LINES_PER_OPEN_REQUEST = 4;
// A long replay saves less often, so that it writes fewer and larger segments.
const LONG_REPLAY_FACTOR = 25;
// A process that ends saves a shorter tail, so that the next start need not replay it.
const ON_CLOSE_FACTOR = 1 / 10;

// Well above what an ordinary start replays, and under a second's work.
const LONG_REPLAY_LINES = 2000;
const MARKED_EVERY_LINES = 64;

export interface TimedMark extends Mark {
  time: number;
}

const START: TimedMark = { seq: 0, hash: NO_HASH, position: 0, time: 0 };

/** Another process has indexed further than this one has read, so starting again is quicker. */
export class IndexAhead extends Error {}

/** One process's state of the journal, from a checkpoint on. It is thrown away whole once it is in doubt. */
export class Replica {
  readonly table = new Table();
  readonly replayer: Replayer;
  position: Position = 0;
  /** The position before the latest line, or before the append that held it. */
  #approach: Position = 0;
  #markedAt = 0;
  #triedAt = 0;
  #saving: Promise<unknown> | undefined;

  constructor(
    registry: Registry,
    private readonly store: JournalStore,
    readonly indexer?: Indexer,
    private readonly everyLines = SAVED_EVERY_LINES,
  ) {
    this.replayer = new Replayer(registry, archiveIn(this.table));
    this.table.line = () => this.state.head.seq + 1;
  }

  get state(): State {
    return this.replayer.state;
  }

  /** Starts from the index, if there is one that can be believed. Resolves to the journal's end. */
  async resume(endOf: () => Promise<Position>): Promise<Position> {
    let asked: Promise<Position> | undefined;
    const end = () => (asked ??= endOf());
    const found = await this.indexer?.find(end);
    if (!found) return end();
    const { seq, position, approach, state } = found.checkpoint;
    this.table.rebase(found.segments, seq);
    unpackState(this.state, state);
    this.replayer.chain.resume(this.state.head, this.state.publicKey);
    [this.position, this.#approach, this.#triedAt] = [position, approach, seq];
    return end();
  }

  /** `assertWanted` lets a process that is closing give up a long replay, which the next resumes from its last checkpoint. */
  async readTo(end: Position, assertWanted: () => void): Promise<void> {
    if (end === this.position) return;
    const from = this.state.head.seq;

    for await (const lines of this.store.read(this.position, end)) {
      for (const line of lines) {
        this.replayer.take(line.bytes);
        this.reached(line.end);
      }
      // At each batch, since the next may never come.
      this.replayer.chain.verifySignature();
      if (this.state.head.seq - from >= LONG_REPLAY_LINES) this.indexer?.announce(this.position / end);
      if (!this.#isDue(LONG_REPLAY_FACTOR)) continue;

      await this.#saving;
      const ahead = await this.#save();
      if (ahead && ahead > this.state.head.seq + LONG_REPLAY_FACTOR * this.everyLines) throw new IndexAhead();
      assertWanted();
    }
  }

  /** The state's last line is durable, and ends here. */
  reached(position: Position): void {
    [this.#approach, this.position] = [this.position, position];
    const { head, time } = this.state;
    if (head.seq - this.#markedAt < MARKED_EVERY_LINES) return;
    this.#markedAt = head.seq;
    this.table.set(`mark ${descending(head.seq)}`, { ...head, position, time } satisfies TimedMark);
  }

  /** Throws if any index lookup met a corrupt segment. */
  assertSound(): void {
    if (this.table.corrupt) throw this.table.corrupt;
  }

  /** The nearest place from which to read the lines after one, and those after a time. */
  markBefore(seq: number, timeMs: number): TimedMark {
    for (const mark of this.table.values<TimedMark>('mark ', descending(seq)))
      if (mark.time <= timeMs) return mark;
    return START;
  }

  async has({ seq, hash }: Head): Promise<boolean> {
    const { head } = this.state;
    if (seq >= head.seq) return hash === head.hash;
    const from = this.markBefore(seq - 1, Infinity);
    let at = from.seq;
    for await (const lines of this.store.read(from.position, this.position))
      for (const { bytes } of lines) if (++at === seq) return hashLine(bytes) === hash;
    return false;
  }

  /** Saves in the background. Call it only while every line in the state is durable and its signature verified. */
  saveIfDue(): void {
    if (!this.#saving && !this.table.corrupt && this.#isDue(1)) void this.#save();
  }

  /** Under the same conditions, as the process ends. */
  async saveOnClose(): Promise<void> {
    await this.#saving;
    if (!this.table.corrupt && this.#isDue(ON_CLOSE_FACTOR)) await this.#save(ON_CLOSE_FACTOR);
  }

  async close(): Promise<void> {
    await this.#saving;
    this.table.close();
    if (this.table.corrupt) this.indexer?.discard(this.table.corrupt);
  }

  #isDue(factor: number): boolean {
    const { head, open } = this.state;
    const lines = Math.max(factor * this.everyLines, LINES_PER_OPEN_REQUEST * open.size);
    return this.indexer !== undefined && head.seq - this.#triedAt >= lines;
  }

  #save(factor = 1): Promise<number | undefined> | undefined {
    const { state, position } = this;
    this.#triedAt = state.head.seq;
    // A segment cannot be empty, and this row is in each.
    const mark: TimedMark = { ...state.head, position, time: state.time };
    this.table.set(`mark ${descending(mark.seq)}`, mark);
    const now = { ...mark, approach: this.#approach, state: packState(state) };
    const saving = this.indexer?.save(this.table, now, (factor * this.everyLines) / 2).finally(() => {
      this.#saving = undefined;
    });
    this.#saving = saving;
    return saving;
  }
}
