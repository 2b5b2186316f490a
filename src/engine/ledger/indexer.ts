import { systemCode } from '../../core/errors.js';
import type { IndexFiles } from '../../core/index-files.js';
import type { JournalStore, Position } from '../../core/store.js';
import { BlockCache, type Row, Run, type RunRef, SpoiledRun, writeRun } from '../../journal/index/run.js';
import { dueForMerging, merged, type Table } from '../../journal/index/table.js';
import { hashLine } from '../../journal/line.js';
import { type Checkpoint, openCheckpoint, type Sealer, sealCheckpoint } from './checkpoint.js';

const CHECKPOINT = 'checkpoint';
const CACHED_BLOCKS = 1024;
// A disk that spoils all that is written to it must not keep a process rebuilding for ever.
const MOST_REBUILDS = 3;

export interface IndexParts {
  files: IndexFiles;
  /** How many lines may go by before they are saved. */
  everyLines?: number;
}

interface Found {
  checkpoint: Checkpoint;
  runs: Run[];
}

/**
 * Reads and writes the index that a host's processes share. It is only a cache: a checkpoint is believed if
 * the vault sealed it and the journal has its line, and no failure here stops a payment.
 */
export class Indexer {
  readonly #cache = new BlockCache(CACHED_BLOCKS);
  /** The names of spoiled runs, and the hashes of lines that the journal turned out not to have. */
  readonly #refused = new Set<string>();
  /** A checkpoint that was found at the start, of a line that the journal does not have. */
  stray: Checkpoint | undefined;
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
    // Between reading a checkpoint and opening its runs, another process may merge them away.
    const found = this.#tryOpen() ?? this.#tryOpen();
    let isSound = false;
    try {
      isSound = found !== undefined && (await this.#isOfJournal(found.checkpoint, await endOf()));
      if (!isSound) this.stray ??= found?.checkpoint;
      return isSound ? found : undefined;
    } finally {
      if (!isSound) for (const run of found?.runs ?? []) run.close();
    }
  }

  /** Once the journal has recorded its loss, the evidence must not freeze the home a second time. */
  forgetStray(): void {
    try {
      if (this.stray && !this.#read()) this.files.remove(CHECKPOINT);
    } catch (error) {
      this.#complain(error);
    }
    this.stray = undefined;
  }

  /** Says why a start is slow. */
  announce(fraction: number): void {
    this.report(`Indexing the journal, which later starts are spared: ${Math.floor(100 * fraction)}%`);
  }

  /** Keeps this process, and any other, from starting on that run again. */
  discard({ run }: SpoiledRun): void {
    this.#refused.add(run);
    this.#rebuilds++;
    this.report("The journal's index is damaged, so it is being built again from the journal.");
    try {
      this.files.remove(run);
    } catch (error) {
      this.#complain(error);
    }
  }

  /**
   * Moves the table's changes to disk, under a checkpoint of the state that they belong to. Resolves to the line
   * of another process's checkpoint, if that is further on.
   */
  async save(table: Table, now: Omit<Checkpoint, 'runs'>, leastLines: number): Promise<number | undefined> {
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
        this.#sweep([...table.runs.map(({ ref }) => ref), ...(theirs?.runs ?? [])]);
        await this.#restoreRuns(table);
        await this.#publish(table, now, table.runs, changes());
        const due = dueForMerging(table.runs);
        if (due.length > 0)
          await this.#publish(
            table,
            now,
            table.runs.slice(0, -due.length),
            merged(due.map((run) => run.from(''))),
          );
        this.#sweep(table.runs.map(({ ref }) => ref));
        this.#fault = undefined;
      });
    } catch (error) {
      if (!(table.noted(error) instanceof SpoiledRun)) this.#complain(error);
    }
    return ahead;
  }

  #read(): Checkpoint | undefined {
    const bytes = this.files.load(CHECKPOINT);
    const checkpoint = bytes && openCheckpoint(bytes, this.vault);
    const names = checkpoint ? [checkpoint.hash, ...checkpoint.runs.map(({ name }) => name)] : [];
    return names.some((name) => this.#refused.has(name)) ? undefined : checkpoint;
  }

  #tryOpen(): Found | undefined {
    if (this.#rebuilds >= MOST_REBUILDS) return undefined;
    try {
      const checkpoint = this.#read();
      const runs = checkpoint && this.#open(checkpoint.runs, []);
      return checkpoint && runs && { checkpoint, runs };
    } catch (error) {
      this.#complain(error);
      return undefined;
    }
  }

  /** Undefined if one is missing. */
  #open(refs: readonly RunRef[], held: readonly Run[]): Run[] | undefined {
    const runs: Run[] = [];
    try {
      for (const ref of refs) {
        const known = held.find((run) => run.ref.name === ref.name);
        const file = known ? undefined : this.files.open(ref.name);
        const run = known ?? (file && new Run(ref, file, this.#cache));
        if (!run) {
          this.#refused.add(ref.name);
          return undefined;
        }
        runs.push(run);
      }
      return runs;
    } finally {
      if (runs.length < refs.length) for (const run of runs) if (!held.includes(run)) run.close();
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
    const isOurs = theirs.runs.every(({ name }, index) => table.runs[index]?.ref.name === name);
    if (!isOurs && !(await this.#isOfJournal(theirs, end))) return false;
    const runs = this.#open(theirs.runs, table.runs);
    if (runs) table.rebase(runs, theirs.seq);
    return runs !== undefined;
  }

  /** An index that is deleted under a running process is written again from the files that it holds open. */
  async #restoreRuns(table: Table): Promise<void> {
    const present = new Set(this.files.names());
    for (const [index, run] of table.runs.entries())
      if (!present.has(run.ref.name))
        table.rebase(table.runs.with(index, await this.#write(run.from(''))), table.savedUpTo);
  }

  async #write(rows: Iterable<Row>): Promise<Run> {
    const ref = await writeRun(this.files, rows);
    const file = this.files.open(ref.name);
    if (!file) throw Object.assign(new Error('The index was deleted.'), { code: 'ENOENT' });
    return new Run(ref, file, this.#cache);
  }

  async #publish(table: Table, now: Omit<Checkpoint, 'runs'>, kept: readonly Run[], rows: Iterable<Row>) {
    table.rebase([...kept, await this.#write(rows)], now.seq);
    const runs = table.runs.map(({ ref }) => ref);
    await this.files.write(CHECKPOINT, sealCheckpoint({ ...now, runs }, this.vault));
  }

  /** Removes merged runs, and what a crash left half written. */
  #sweep(wanted: readonly RunRef[]): void {
    for (const name of this.files.names())
      if (name !== CHECKPOINT && !wanted.some((ref) => ref.name === name)) this.files.remove(name);
  }

  #complain(error: unknown): void {
    const fault = systemCode(error) ?? 'unknown cause';
    if (fault !== this.#fault)
      this.report(
        `The journal's index could not be used (${fault}). Nothing is lost, but starts are slower and memory grows until it can.`,
      );
    this.#fault = fault;
  }
}
