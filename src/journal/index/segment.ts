import { randomBytes } from 'node:crypto';
import { sha256 } from '../../core/digest.js';
import { invariant } from '../../core/errors.js';
import type { IndexFile, IndexFiles } from './files.js';

const BLOCK_CHARS = 4096;
const LEAST_BRANCHING = 8;
const CHUNK_BYTES = 256 * 1024;

/** Neither part holds a line ending. */
export type Row = readonly [key: string, value: string];

/** Keys and values in turn. Above the leaves, each pair is a block's first key and the pointer to it. */
type Block = readonly string[];

/** All that is needed to read a segment, and to know that it is the one that was written. */
export interface SegmentRef {
  name: string;
  bytes: number;
  /** The levels above the leaves. */
  height: number;
  /** A block's offset, length and hash. */
  root: string;
}

/** A segment is not what was written, so nothing that depends on it may be believed. */
export class CorruptSegment extends Error {
  constructor(readonly segment: string) {
    super("The journal's index is damaged.");
  }
}

/** `rows` are in the order of their keys, and there is at least one. */
export async function writeSegment(files: IndexFiles, rows: Iterable<Row>): Promise<SegmentRef> {
  const ref: SegmentRef = { name: `${randomBytes(12).toString('hex')}.run`, bytes: 0, height: 0, root: '' };
  const levels: { texts: string[]; chars: number }[] = [];
  let [ready, written]: [Buffer[], number] = [[], 0];

  function emit(texts: string[]): Row {
    const block = Buffer.from(texts.join('\n'));
    const pointer = `${ref.bytes} ${block.length} ${sha256(block)}`;
    ready.push(block);
    ref.bytes += block.length;
    return [texts[0] ?? '', pointer];
  }

  function add(height: number, [key, value]: Row): void {
    let level = levels[height];
    if (level && level.chars >= BLOCK_CHARS && (height === 0 || level.texts.length >= 2 * LEAST_BRANCHING)) {
      add(height + 1, emit(level.texts));
      level = undefined;
    }
    level ??= { texts: [], chars: 0 };
    level.texts.push(key, value);
    level.chars += key.length + value.length;
    levels[height] = level;
  }

  function* chunks(): Generator<Uint8Array> {
    for (const row of rows) {
      add(0, row);
      if (ref.bytes - written < CHUNK_BYTES) continue;
      yield Buffer.concat(ready);
      [ready, written] = [[], ref.bytes];
    }
    for (const [height, { texts }] of levels.entries()) {
      const row = emit(texts);
      if (height < levels.length - 1) add(height + 1, row);
      else Object.assign(ref, { height, root: row[1] });
    }
    yield Buffer.concat(ready);
  }

  await files.write(ref.name, chunks());
  return ref;
}

/** The place of the last key that is not after `key`, or -2. */
function placeOf(block: Block, key: string): number {
  let [low, high] = [0, block.length / 2];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((block[2 * middle] ?? '') <= key) low = middle + 1;
    else high = middle;
  }
  return 2 * (low - 1);
}

/** The blocks that were read last, by their pointers. */
export class BlockCache {
  #young = new Map<string, Block>();
  #old = new Map<string, Block>();

  constructor(private readonly size: number) {}

  get(pointer: string, read: () => Block): Block {
    const young = this.#young.get(pointer);
    if (young) return young;
    const block = this.#old.get(pointer) ?? read();
    if (this.#young.size >= this.size / 2) [this.#old, this.#young] = [this.#young, new Map()];
    this.#young.set(pointer, block);
    return block;
  }
}

/**
 * Sorted rows in a file that never changes, as a tree in which each block holds the hashes of those below.
 * Every block is checked as it is read, so the root hash proves a key's absence as well as its presence.
 */
export class Segment {
  #isClosed = false;

  constructor(
    readonly ref: SegmentRef,
    private readonly file: IndexFile,
    private readonly cache: BlockCache,
  ) {}

  get(key: string): string | undefined {
    let pointer: string | undefined = this.ref.root;
    for (let height = this.ref.height; pointer !== undefined; height--) {
      const at: string = pointer;
      const block = this.cache.get(at, () => this.#read(at));
      const place = placeOf(block, key);
      if (place < 0) break;
      if (height === 0) return block[place] === key ? block[place + 1] : undefined;
      pointer = block[place + 1];
    }
    return undefined;
  }

  /** The rows from `key` on. It bypasses the cache, which a long scan would only flush. */
  *from(key: string): Generator<Row> {
    for (const leaf of this.#leaves(key, this.ref.root, this.ref.height)) {
      for (let place = 0; place < leaf.length; place += 2) {
        const row = [leaf[place] ?? '', leaf[place + 1] ?? ''] as const;
        if (row[0] >= key) yield row;
      }
    }
  }

  close(): void {
    if (!this.#isClosed) this.file.close();
    this.#isClosed = true;
  }

  *#leaves(key: string, pointer: string, height: number): Generator<Block> {
    const block = this.#read(pointer);
    if (height === 0) return yield block;
    for (let place = Math.max(placeOf(block, key), 0); place < block.length; place += 2)
      yield* this.#leaves(key, block[place + 1] ?? '', height - 1);
  }

  #read(pointer: string): Block {
    invariant(!this.#isClosed, 'a segment is read only while it is open');
    const [offset, length, hash] = pointer.split(' ');
    try {
      const bytes = this.file.read(Number(offset), Number(length));
      if (sha256(bytes) === hash)
        return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString().split('\n');
    } catch {
      // A block that cannot be read is no more use than one that was altered.
    }
    throw new CorruptSegment(this.ref.name);
  }
}
