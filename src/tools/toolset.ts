import type { Home } from '../config/home.js';
import type { WaybillError } from '../core/errors.js';
import type { Engine } from '../engine/index.js';
import type { Resource } from './resource.js';
import type { Context, Tool } from './tool.js';

export interface EndedCall {
  tool: Tool;
  input: unknown;
  value?: object;
  error?: WaybillError;
  ms: number;
}

/** What a toolset adds to the server that has it. */
export interface Attached {
  context?: Partial<Context>;
  onCall?(call: EndedCall): void;
  onToolsChanged?(listener: () => void): void;
}

/** Tools that are turned on together, by `--tools`. */
export interface Toolset {
  /** In the order in which they are listed. */
  tools: readonly Tool[];
  resources?: readonly Resource[];
  /** It keeps nothing that must outlast the process, so it can be served with no vault and no files. */
  mayBeEphemeral?: true;
  /** How to use the tools, for the server's instructions. */
  guide?(context: Context): readonly string[];
  /** Notes on this home, for the end of the instructions. */
  notes?(context: Context): Promise<string[]>;
  /** Checks the toolset's own settings before the home is touched. What it returns is called once the home is open. */
  prepare?(home: Home): ((engine: Engine) => Attached) | undefined;
}

export const onlyFor = (namespace: string, tools: readonly Tool[]): Tool[] =>
  tools.map((tool) => ({ ...tool, namespace }));
