/** A file that never changes. It stays readable after its name is removed. */
export interface IndexFile {
  read(offset: number, length: number): Uint8Array;
  close(): void;
}

/** Where one host's processes share the journal's index. Nothing that is read from here is trusted. */
export interface IndexFiles {
  names(): string[];
  /** Undefined if there is no such file. */
  load(name: string): Uint8Array | undefined;
  open(name: string): IndexFile | undefined;
  /** The file takes its name only once it is whole. */
  write(name: string, chunks: Iterable<Uint8Array>): Promise<void>;
  remove(name: string): void;
  /** Does nothing if another process holds the index's lock. It never waits for one. */
  exclusively(work: () => Promise<void>): Promise<void>;
}
