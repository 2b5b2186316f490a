import * as z from 'zod';
import { Id } from '../../core/fields.js';
import type { Cli } from './cli.js';
import type { Lines } from './terminal.js';

export interface Result {
  /** What `--json` prints. */
  value: object;
  lines: Lines;
  exit?: number;
  /** Runs once the result has been printed. */
  afterwards?(): Promise<void>;
}

/** A command, declared once. Its flags, help, validation and reference entry are made from this. */
export interface Command<Input extends z.ZodObject = z.ZodObject> {
  /** Noun, then verb. */
  path: string;
  summary: string;
  example: string;
  /** Each field is a flag, unless it is listed in `positional`. */
  input: Input;
  positional?: readonly string[];
  /** A command that streams prints for itself, and returns only its exit code. */
  run(cli: Cli, input: z.output<Input>): Promise<Result | number>;
}

export const defineCommand = <Input extends z.ZodObject>(command: Command<Input>): Command => command;

export const flag = (description: string) => z.boolean().default(false).describe(description);

export const OperatorName = z
  .string()
  .optional()
  .describe('Which operator signs. Needed only when there are several.');

export const Seconds = z.number().min(0).max(86_400);

export const OneRequest = z.strictObject({
  requestId: Id.describe('From `waybill requests list`. Its start will do, if no other id has it.'),
});

export const JournalFile = z
  .string()
  .optional()
  .describe("A copy of a journal, in place of the home's. It needs no vault or key.");

export const flagName = (field: string): string =>
  field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`).replaceAll('_', '-');

/** Commands that are loaded together, once the first word of the command line is one of `words`. */
export interface CommandFile {
  words: readonly string[];
  load(): Promise<Command | readonly Command[]>;
}
