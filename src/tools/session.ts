import type { Context } from './tool.js';

/**
 * How much of the settings a process takes up. One that may sign must `adopt` their policy. One that only
 * looks, or that changes the policy itself, `read`s them. One that must work whatever they say `ignore`s them.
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
