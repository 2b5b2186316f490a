import { hasCode } from '../../core/errors.js';
import type { Snapshot } from '../../core/store.js';
import { firstForgedLine } from '../../journal/chain.js';
import { damaged, decodeLine } from '../../journal/line.js';
import type { Registry } from '../registry.js';
import type { JournalEntry } from '../state/apply.js';
import { parentOf } from '../state/apply-step.js';
import { type Archive, NO_ARCHIVE, type Request } from '../state/archive.js';
import { Replayer } from '../state/replayer.js';
import type { State } from '../state/state.js';

/** A line, with its request as it stood just after. */
export interface ScannedLine {
  entry: JournalEntry;
  hash: string;
  request?: Request;
  /** If that request is a step: the one that it is a step of. */
  parent?: Request;
}

/** What policy had to allow for a request to be signed: its parent if it is a step, and nothing if it is a clean-up. */
export function judgedBy({ request, parent }: ScannedLine): Request | undefined {
  if (!request?.intent.step) return request;
  return parent?.intent.steps?.[request.intent.step.index]?.role === 'cleanup' ? undefined : parent;
}

/** The last line to read: by its number, or the last one before a line later than a time. */
export type Point = { seq: number } | { timeMs: number };

export interface Source extends Omit<Snapshot, 'later'> {
  registry: Registry;
  /** Told the fraction that has been read. */
  progress?(fraction: number): void;
}

/** Replays a journal through the real machines. It contacts nothing, writes nothing and keeps no settled request. */
export class Scan {
  readonly replayer: Replayer;

  constructor(
    private readonly source: Source,
    private readonly until?: Point,
    archive: Archive = NO_ARCHIVE,
  ) {
    // Keeps the last settled request, so that the line that settled it can still be yielded with it.
    let latest: Request | undefined;
    this.replayer = new Replayer(source.registry, {
      ...archive,
      get: (id) => (latest?.id === id ? latest : archive.get(id)),
      settled(request) {
        latest = request;
        archive.settled(request);
      },
    });
  }

  get state(): State {
    return this.replayer.state;
  }

  /** A line is yielded only after a signature that covers it has been verified. */
  async *lines(batches = this.source.lines()): AsyncGenerator<ScannedLine> {
    const { chain } = this.replayer;
    try {
      for await (const batch of batches) {
        const lines: ScannedLine[] = [];
        for (const { bytes } of batch) {
          if (this.#isPast(bytes)) break;
          lines.push(this.#take(bytes));
        }
        chain.verifySignature();
        yield* lines;
        if (lines.length < batch.length) return;
        this.source.progress?.((batch.at(-1)?.end ?? 0) / this.source.end);
      }
    } catch (error) {
      // Whoever altered a line may have recomputed the hashes after it, so look for an earlier bad signature.
      const forged =
        hasCode(error, 'journal_damaged') &&
        chain.publicKey &&
        chain.head.seq > 0 &&
        (await firstForgedLine(this.source.lines(), chain.publicKey, chain.head.seq));
      throw forged ? damaged(forged) : error;
    }
  }

  /** Reads to the end, for the state alone. */
  async finish(): Promise<State> {
    for await (const _line of this.lines());
    return this.state;
  }

  /** Each request once, as it stands at the end: settled ones as they settle, then the open ones. */
  async *requests(onLine?: (line: ScannedLine) => void): AsyncGenerator<Request> {
    for await (const line of this.lines()) {
      onLine?.(line);
      if (line.request?.settled) yield line.request;
    }
    yield* this.state.openRequests();
  }

  #isPast(bytes: Uint8Array): boolean {
    const [until, next] = [this.until, this.state.head.seq + 1];
    if (!until) return false;
    return 'seq' in until
      ? next > until.seq
      : Date.parse(decodeLine(bytes, next, this.state.publicKey).time) > until.timeMs;
  }

  #take(bytes: Uint8Array): ScannedLine {
    const entry = this.replayer.take(bytes);
    const request = this.state.request(entry.request);
    return { entry, hash: this.state.head.hash, request, parent: request && parentOf(this.state, request) };
  }
}
