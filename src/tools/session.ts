import type { Context } from './tool.js';

/**
 * How a process treats the settings. `adopt` puts their policy in force, as any process that may sign must.
 * `read` only loads them. `ignore` is for a command that must work even if they are broken.
 */
export type PolicyMode = 'adopt' | 'read' | 'ignore';

/** A start that goes on in the background, because it has to index a long journal. No tool may run until it is done. */
export interface Indexing {
  done: Promise<void>;
  /** The fraction that has been read, or undefined once it is done. */
  progress(): number | undefined;
}

export interface Session extends Context {
  indexing?: Indexing;
  close(): Promise<void>;
}

export interface SessionOptions {
  /** Carry open requests on in the background. */
  watch?: boolean;
  /** Open no vault and write no files. */
  ephemeral?: boolean;
  /** Return early if the journal needs a long indexing, with `indexing` set. */
  mayIndexLater?: boolean;
}
