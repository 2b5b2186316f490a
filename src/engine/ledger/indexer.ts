import { systemCode } from '../../core/errors.js';
import type { JournalStore, Position } from '../../core/store.js';
import type { IndexFiles } from '../../journal/index/files.js';
import {
  BlockCache,
  CorruptSegment,
  type Row,
  Segment,
  type SegmentRef,
  writeSegment,
} from '../../journal/index/segment.js';
import { dueForMerging, merged, type Table } from '../../journal/index/table.js';
import { hashLine } from '../../journal/line.js';
import { type Checkpoint, openCheckpoint, type Sealer, sealCheckpoint } from './checkpoint.js';

const CHECKPOINT = 'checkpoint';
const CACHED_BLOCKS = 1024;
// A disk that corrupts every write must not keep a process rebuilding for ever.
const MOST_REBUILDS = 3;
const ANNOUNCED_EVERY_MS = 2000;

export interface IndexParts {
  files: IndexFiles;
  /** How many lines may go by before they are saved. */
  everyLines?: number;
}

/** A checkpoint whose segments are yet to be written. */
type Unsaved = Omit<Checkpoint, 'segments'>;

interface Found {
  checkpoint: Checkpoint;
  segments: Segment[];
}

/**
 * Reads and writes the index that a host's processes share. It is only a cache: a checkpoint is believed if
 * the vault sealed it and the journal has its line, and no failure here stops a payment.
 */
export class Indexer {
  readonly #cache = new BlockCache(CACHED_BLOCKS);
  /** The names of corrupt segments, and the hashes of lines that the journal turned out not to have. */
  readonly #refused = new Set<string>();
  /** A checkpoint that was found at the start, of a line that the journal does not have. */
  stray: Checkpoint | undefined;
  /** How much of the journal has been read, once that has proved to be a long job. */
  progress: number | undefined;
  #announcedAt = performance.now();
  #rebuilds = 0;
  #fault: string | undefined;

  constructor(
    private readonly files: IndexFiles,
    private readonly store: JournalStore,
    private readonly vault: Sealer,
    private readonly report: (message: string) => void,
  ) {}

  /** The checkpoint to start from. `endOf` gives the journal's end, and is asked after the checkpoint is read. */
  async find(endOf: () => Promise<Position>): Promise<Found | undefined> {
    // Between reading a checkpoint and opening its segments, another process may merge them away.
    const found = this.#tryOpen() ?? this.#tryOpen();
    let isSound = false;
    try {
      isSound = found !== undefined && (await this.#isOfJournal(found.checkpoint, await endOf()));
      if (!isSound) this.stray ??= found?.checkpoint;
      return isSound ? found : undefined;
    } finally {
      if (!isSound) for (const segment of found?.segments ?? []) segment.close();
    }
  }

  /** Removes the stray checkpoint once the loss is journalled, so that it does not freeze the home again. */
  forgetStray(): void {
    try {
      if (this.stray && !this.#read()) this.files.remove(CHECKPOINT);
    } catch (error) {
      this.#reportFault(error);
    }
    this.stray = undefined;
  }

  /** Says why a start is slow. */
  announce(fraction: number): void {
    this.progress = fraction;
    if (performance.now() - this.#announcedAt < ANNOUNCED_EVERY_MS) return;
    this.#announcedAt = performance.now();
    this.report(`Indexing the journal, which later starts are spared: ${Math.floor(100 * fraction)}%`);
  }

  /** Keeps this process, and any other, from starting on that segment again. */
  discard({ segment }: CorruptSegment): void {
    this.#refused.add(segment);
    this.#rebuilds++;
    this.report("The journal's index is damaged, so it is being built again from the journal.");
    try {
      this.files.remove(segment);
    } catch (error) {
      this.#reportFault(error);
    }
  }

  /**
   * Moves the table's changes to disk, under a checkpoint of the state that they belong to. Resolves to the line
   * of another process's checkpoint, if that is further on.
   */
  async save(table: Table, now: Unsaved, leastLines: number): Promise<number | undefined> {
    if (this.#rebuilds >= MOST_REBUILDS) return undefined;
    const changes = table.changes();
    let ahead: number | undefined;
    try {
      await this.files.exclusively(async () => {
        const theirs = this.#read();
        if (theirs && theirs.seq > now.seq) {
          ahead = theirs.seq;
          return;
        }
        if (theirs && (await this.#adopt(table, theirs, now.position)) && now.seq - theirs.seq < leastLines)
          return;
        this.#sweep([...table.segments.map(({ ref }) => ref), ...(theirs?.segments ?? [])]);
        await this.#restoreSegments(table);
        await this.#publish(table, now, table.segments, changes());
        const due = dueForMerging(table.segments);
        if (due.length > 0) {
          const rows = merged(due.map((segment) => segment.from('')));
          await this.#publish(table, now, table.segments.slice(0, -due.length), rows);
        }
        this.#sweep(table.segments.map(({ ref }) => ref));
        this.#fault = undefined;
      });
    } catch (error) {
      if (!(table.noted(error) instanceof CorruptSegment)) this.#reportFault(error);
    }
    return ahead;
  }

  #read(): Checkpoint | undefined {
    const bytes = this.files.load(CHECKPOINT);
    const checkpoint = bytes && openCheckpoint(bytes, this.vault);
    const names = checkpoint ? [checkpoint.hash, ...checkpoint.segments.map(({ name }) => name)] : [];
    return names.some((name) => this.#refused.has(name)) ? undefined : checkpoint;
  }

  #tryOpen(): Found | undefined {
    if (this.#rebuilds >= MOST_REBUILDS) return undefined;
    try {
      const checkpoint = this.#read();
      const segments = checkpoint && this.#open(checkpoint.segments, []);
      return checkpoint && segments && { checkpoint, segments };
    } catch (error) {
      this.#reportFault(error);
      return undefined;
    }
  }

  /** Undefined if one is missing. */
  #open(refs: readonly SegmentRef[], held: readonly Segment[]): Segment[] | undefined {
    const segments: Segment[] = [];
    try {
      for (const ref of refs) {
        const known = held.find((segment) => segment.ref.name === ref.name);
        const file = known ? undefined : this.files.open(ref.name);
        const segment = known ?? (file && new Segment(ref, file, this.#cache));
        if (!segment) {
          this.#refused.add(ref.name);
          return undefined;
        }
        segments.push(segment);
      }
      return segments;
    } finally {
      if (segments.length < refs.length)
        for (const segment of segments) if (!held.includes(segment)) segment.close();
    }
  }

  /** A line's hash covers all before it, so this fails after a restore or repair that lost any of them. */
  async #isOfJournal({ approach, position, hash }: Checkpoint, end: Position): Promise<boolean> {
    let isThere = false;
    if (position <= end) {
      for await (const lines of this.store.read(approach, position)) {
        const last = lines.at(-1);
        if (last?.end === position) isThere = hashLine(last.bytes) === hash;
      }
    }
    if (!isThere) this.#refused.add(hash);
    return isThere;
  }

  async #adopt(table: Table, theirs: Checkpoint, end: Position): Promise<boolean> {
    if (theirs.seq < table.savedUpTo) return false;
    const isOurs = theirs.segments.every(({ name }, index) => table.segments[index]?.ref.name === name);
    if (!isOurs && !(await this.#isOfJournal(theirs, end))) return false;
    const segments = this.#open(theirs.segments, table.segments);
    if (segments) table.rebase(segments, theirs.seq);
    return segments !== undefined;
  }

  /** An index that is deleted under a running process is written again from the files that it holds open. */
  async #restoreSegments(table: Table): Promise<void> {
    const present = new Set(this.files.names());
    for (const [index, segment] of table.segments.entries())
      if (!present.has(segment.ref.name))
        table.rebase(table.segments.with(index, await this.#write(segment.from(''))), table.savedUpTo);
  }

  async #write(rows: Iterable<Row>): Promise<Segment> {
    const ref = await writeSegment(this.files, rows);
    const file = this.files.open(ref.name);
    if (!file) throw Object.assign(new Error('The index was deleted.'), { code: 'ENOENT' });
    return new Segment(ref, file, this.#cache);
  }

  async #publish(table: Table, now: Unsaved, kept: readonly Segment[], rows: Iterable<Row>) {
    table.rebase([...kept, await this.#write(rows)], now.seq);
    const segments = table.segments.map(({ ref }) => ref);
    await this.files.write(CHECKPOINT, sealCheckpoint({ ...now, segments }, this.vault));
  }

  /** Removes merged segments, and what a crash left half written. */
  #sweep(wanted: readonly SegmentRef[]): void {
    for (const name of this.files.names())
      if (name !== CHECKPOINT && !wanted.some((ref) => ref.name === name)) this.files.remove(name);
  }

  #reportFault(error: unknown): void {
    const fault = systemCode(error) ?? 'unknown cause';
    if (fault !== this.#fault)
      this.report(
        `The journal's index could not be used (${fault}). Nothing is lost, but starts are slower and memory grows until it can.`,
      );
    this.#fault = fault;
  }
}
