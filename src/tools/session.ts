import type { Context } from './tool.js';

/**
 * How a process treats the settings. `adopt` puts their policy in force, as any process that may sign must.
 * `read` only loads them. `ignore` is for a command that must work even if they are broken.
 */
export type PolicyMode = 'adopt' | 'read' | 'ignore';

export interface Session extends Context {
  close(): Promise<void>;
}

export interface SessionOptions {
  /** Carry open requests on in the background. */
  watch?: boolean;
  /** Open no vault and write no files. */
  ephemeral?: boolean;
}
