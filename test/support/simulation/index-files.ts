const ALWAYS = { dead: false, reach: async () => {} };

/** A host's index, in memory. As on a disk, an open file outlives its name and shows what is done to its bytes. */
export class IndexDisk {
  files = new Map();
  /** Every checkpoint that was ever written. */
  checkpoints = [];
  #holder;

  /** `written` is called after each checkpoint. */
  constructor(written = () => {}) {
    this.written = written;
  }

  runs() {
    return [...this.files].flatMap(([name, bytes]) => (name.endsWith('.run') ? [bytes] : []));
  }

  of(process = { ...ALWAYS }) {
    return {
      names: () => [...this.files.keys()],
      load: (name) => this.files.get(name),
      open: (name) => {
        const bytes = this.files.get(name);
        return bytes && { read: (offset, length) => bytes.subarray(offset, offset + length), close() {} };
      },
      write: async (name, chunks) => {
        const bytes = Buffer.concat([...chunks]);
        await process.reach();
        this.files.set(name, bytes);
        if (name !== 'checkpoint') return;
        this.checkpoints.push(Buffer.from(bytes));
        this.written(this.checkpoints.length);
      },
      remove: (name) => this.files.delete(name),
      exclusively: async (work) => {
        if (this.#holder && !this.#holder.dead) return;
        this.#holder = process;
        try {
          await work();
        } finally {
          this.#holder = undefined;
        }
      },
    };
  }
}

/** What can befall an index. Each takes the disk and any number. */
export const INDEX_FAULTS = {
  deleted: ({ files }) => files.clear(),
  'put back to an earlier checkpoint': ({ files, checkpoints }, pick) =>
    checkpoints.length > 0 && files.set('checkpoint', Buffer.from(checkpoints[pick % checkpoints.length])),
  'torn in its checkpoint': ({ files }, pick) =>
    files.has('checkpoint') && files.set('checkpoint', files.get('checkpoint').subarray(0, pick % 2000)),
  'altered in a run': (disk, pick) => {
    const runs = disk.runs();
    const run = runs[pick % runs.length];
    if (run) run[(pick * 7919) % run.length] ^= 1;
  },
  'short of a run': ({ files }) => files.delete([...files.keys()].find((name) => name.endsWith('.run'))),
};
