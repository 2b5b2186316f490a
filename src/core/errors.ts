import type { ErrorCode } from './error-codes.js';
import { FOR_AGENTS, type NextStep, type Wording, word } from './next-step.js';
import { scrub } from './text.js';

type Detail = string | readonly string[] | number | boolean | undefined;

export interface ErrorFields {
  /** What went wrong, as a sentence for people. */
  message: string;
  /** The safe next step. */
  hint: string | NextStep;
  [detail: string]: Detail | NextStep;
}

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  hint: string;
  [detail: string]: Detail;
}

/** An expected failure. No field may hold a secret: the CLI and MCP show all of them. */
export class WaybillError extends Error {
  override readonly name = 'WaybillError';
  readonly code: ErrorCode;
  readonly next: NextStep;
  /** `next`, worded for an agent. */
  readonly hint: string;
  readonly details: Readonly<Record<string, Detail>>;

  constructor(code: ErrorCode, { message, hint, ...details }: ErrorFields) {
    super(message);
    this.code = code;
    this.next = typeof hint === 'string' ? [hint] : hint;
    this.hint = word(this.next);
    this.details = details as Record<string, Detail>;
  }

  /** The same error with more details, such as the request that it concerns. */
  with(details: Partial<ErrorFields>): WaybillError {
    return new WaybillError(this.code, {
      message: this.message,
      hint: this.next,
      ...this.details,
      ...details,
    });
  }

  worded(wording: Wording): ErrorBody {
    return { code: this.code, message: this.message, hint: word(this.next, wording), ...this.details };
  }

  toJSON(): ErrorBody {
    return this.worded(FOR_AGENTS);
  }
}

export const invalidArgument = (
  message: string,
  hint: ErrorFields['hint'] = 'Nothing was done. Correct the arguments and call again.',
): WaybillError => new WaybillError('invalid_arguments', { message, hint });

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is WaybillError {
  return error instanceof WaybillError && codes.includes(error.code);
}

/** The `code` of a Node system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  if (error instanceof WaybillError || !(error instanceof Error) || !('code' in error)) return undefined;
  return typeof error.code === 'string' ? error.code : undefined;
}

/** Gives any thrown value a code, so that nothing unscrubbed reaches a caller. */
export function toWaybillError(error: unknown): WaybillError {
  if (error instanceof WaybillError) return error;
  if (error instanceof Error && 'syscall' in error) {
    if (systemCode(error) === 'EISDIR') {
      return new WaybillError('io_error', {
        message: `${'path' in error ? error.path : 'The path'} is a folder, where a file is wanted.`,
        hint: "Give the file's own path.",
      });
    }
    return new WaybillError('io_error', {
      message: error.message,
      hint: 'Check the path, its permissions and the free space, then repeat the same call.',
    });
  }
  return new WaybillError('internal_error', {
    message: `Unexpected fault: ${scrub(error instanceof Error ? error.message : String(error))}`,
    hint: 'Repeating the same call with the same idempotency key is safe. Please report this.',
  });
}

export function invariant(condition: unknown, what: string): asserts condition {
  if (!condition) throw new Error(`invariant broken: ${what}`);
}
