import { CorruptSegment, type Row, type Segment } from './segment.js';

// A merge rewrites this many segments of like size, so each row is rewritten a few times and a lookup tries few segments.
const MERGED_AT_ONCE = 4;
// So that no merge takes more than a few seconds.
const LARGEST_MERGE_BYTES = 256 * 1024 * 1024;

/** Escapes line endings and half surrogate pairs, and keeps prefixes. */
const escaped = (key: string) => JSON.stringify(key).slice(1, -1);

const byKey = ([a]: readonly [string, unknown], [b]: readonly [string, unknown]) => (a < b ? -1 : 1);

/** The rows of sorted sources, in order. Of equal keys, the last source's wins. */
export function* merged(sources: Iterable<Row>[]): Generator<Row> {
  const heads = sources.map((source) => {
    const rest: Iterator<Row, undefined> = source[Symbol.iterator]();
    return { rest, row: rest.next().value };
  });
  for (;;) {
    let least: Row | undefined;
    for (const { row } of heads) if (row && (!least || row[0] <= least[0])) least = row;
    if (!least) return;
    yield least;
    for (const head of heads) if (head.row?.[0] === least[0]) head.row = head.rest.next().value;
  }
}

/** The newest segments, if they are due to be merged into one. */
export function dueForMerging(segments: readonly Segment[]): Segment[] {
  let [bytes, largest, due] = [0, 0, 0];
  for (const [index, { ref }] of segments.toReversed().entries()) {
    bytes += ref.bytes;
    largest = Math.max(largest, ref.bytes);
    if (bytes > LARGEST_MERGE_BYTES) break;
    if (index + 1 >= MERGED_AT_ONCE && bytes >= (MERGED_AT_ONCE - 1) * largest) due = index + 1;
  }
  return segments.slice(segments.length - due);
}

/** A sorted map of JSON values: what the latest lines wrote is in memory, and the rest in segments, oldest first. */
export class Table {
  segments: readonly Segment[] = [];
  /** The segments hold all that the lines up to this one wrote. */
  savedUpTo = 0;
  /** The line that is being applied. */
  line = () => 0;
  /** Kept as well as thrown, since the error may have been caught on its way. */
  corrupt: CorruptSegment | undefined;
  readonly #unsaved = new Map<string, { value: unknown; line: number }>();

  /** The value must not change afterwards. */
  set(key: string, value: unknown): void {
    this.#unsaved.set(escaped(key), { value, line: this.line() });
  }

  get<Value>(name: string): Value | undefined {
    const key = escaped(name);
    const unsaved = this.#unsaved.get(key);
    if (unsaved) return unsaved.value as Value;
    try {
      for (let index = this.segments.length - 1; index >= 0; index--) {
        const json = this.segments[index]?.get(key);
        if (json !== undefined) return JSON.parse(json);
      }
      return undefined;
    } catch (error) {
      throw this.noted(error);
    }
  }

  /** The values whose keys begin with `prefix`, from `prefix + start` on. Use them up before awaiting anything. */
  *values<Value>(prefix: string, start = ''): Generator<Value> {
    const [family, first] = [escaped(prefix), escaped(prefix + start)];
    const unsaved: Row[] = [];
    for (const key of this.#unsaved.keys())
      if (key >= first && key.startsWith(family)) unsaved.push([key, '']);
    const sources = [...this.segments.map((segment) => segment.from(first)), unsaved.sort(byKey)];
    try {
      for (const [key, json] of merged(sources)) {
        if (!key.startsWith(family)) return;
        yield json ? JSON.parse(json) : (this.#unsaved.get(key)?.value as Value);
      }
    } catch (error) {
      throw this.noted(error);
    }
  }

  /** What is unsaved now. The rows that it gives later leave out what has been saved meanwhile. */
  changes(): () => Iterable<Row> {
    const entries = [...this.#unsaved];
    const table = this;
    return function* () {
      for (const [key, { value, line }] of entries.sort(byKey))
        if (line > table.savedUpTo) yield [key, JSON.stringify(value)];
    };
  }

  /** Takes segments that hold all up to a line, whichever process wrote them. */
  rebase(segments: readonly Segment[], savedUpTo: number): void {
    for (const segment of this.segments) if (!segments.includes(segment)) segment.close();
    this.segments = segments;
    this.savedUpTo = savedUpTo;
    for (const [key, { line }] of this.#unsaved) if (line <= savedUpTo) this.#unsaved.delete(key);
  }

  close(): void {
    for (const segment of this.segments) segment.close();
  }

  noted(error: unknown): unknown {
    if (error instanceof CorruptSegment) this.corrupt = error;
    return error;
  }
}
