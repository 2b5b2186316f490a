import type * as z from 'zod';
import type { ConnectToken } from '../access/connect-token.js';
import type { ErrorCode } from '../core/error-codes.js';
import { toWaybillError, WaybillError } from '../core/errors.js';
import { describeIssue } from '../core/validation.js';
import type { Engine } from '../engine/engine.js';
import type { State } from '../engine/state/state.js';
import type { GnoContext } from '../features/gno/context.js';
import type { Profile } from '../features/gno/profiles/profile.js';
import type { Services } from '../features/node/services/open.js';
import type { NodeContext } from '../features/node/tools/context.js';
import type { Actor } from '../journal/line.js';
import { scoped } from './connect-tokens.js';

export type Toolset = 'wallet' | 'requests' | 'gno' | 'swap' | 'node';

export interface Context {
  engine: Engine;
  actor: Actor;
  /** The connect token that the server authenticated. */
  token?: ConnectToken;
  /** Ends a wait, never a transaction. */
  signal?: AbortSignal;
  /** mcp-wallet's default wallet file, if there is one. */
  oldWalletFile?: string;
  /** Takes work that must wait until the caller has the result. */
  afterReply?(work: () => Promise<void>): void;
  /** Present where the `gno` toolset is in use. */
  gno?: GnoContext;
  services?: Services;
  node?: NodeContext;
}

export interface Presentation {
  text: string;
  /** Sends the text as an embedded resource. */
  resource?: { uri: string; mimeType: string };
  /** Our own words about a resource, whose text must stay exact. */
  notice?: string;
  /** False where the text says it all. Some clients show the model only the structure, when there is one. */
  structured: boolean;
}

/** A tool, declared once. Its MCP form, library method, validation and reference entry are made from this. */
export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends object = object> {
  name: string;
  toolset: Toolset;
  description: string;
  input: Input;
  /** What is listed in place of `input`, where that depends on the home. Without one, all that any home lists. */
  listedInput?(home?: { engine: Engine; state: State }): z.ZodObject;
  annotations: Record<'readOnlyHint' | 'destructiveHint' | 'idempotentHint' | 'openWorldHint', boolean>;
  /** Beyond those that any call can give, such as `invalid_arguments` and `lock_timeout`. */
  errors: readonly ErrorCode[];
  /** A tool that is not offered is neither listed nor callable. It is asked at each listing and call, so it must be quick. */
  isOffered?(context: Context): boolean | Promise<boolean>;
  run(context: Context, input: z.output<Input>): Promise<Output>;
  /** For a tool whose original answers in prose. Without it, the text is the result's JSON. */
  present?(output: Output): Presentation;
  /** For a tool that takes a `profile`: the names that it accepts. A tool that is `gated` is unlisted while there are none. */
  profiles?: { accepts(profile: Profile): boolean; gated?: boolean };
}

export const defineTool = <Input extends z.ZodObject, Output extends object>(tool: Tool<Input, Output>) =>
  tool;

/** JSON can carry half a character, which has no canonical form to digest or to sign. */
const isUnicode = (value: unknown): boolean =>
  typeof value === 'string'
    ? value.isWellFormed()
    : typeof value !== 'object' || value === null || Object.values(value).every(isUnicode);

export function parseInput<Input extends z.ZodType>(
  schema: Input,
  input: unknown,
  name?: (path: PropertyKey[]) => string,
): z.output<Input> {
  const parsed = schema.safeParse(input);
  if (parsed.success && isUnicode(parsed.data)) return parsed.data;
  const hint = 'Nothing was done. Correct the arguments and call again.';
  if (parsed.success)
    throw new WaybillError('invalid_arguments', {
      message: 'An argument holds half of a surrogate pair.',
      hint,
    });
  const field = parsed.error.issues[0]?.path.at(-1);
  throw new WaybillError(field === 'amount' || field === 'maxFee' ? 'invalid_amount' : 'invalid_arguments', {
    message: `${describeIssue(parsed.error, name)}.`,
    hint,
  });
}

/** Throws nothing but `WaybillError`. */
export async function invoke<Input extends z.ZodObject, Output extends object>(
  tool: Tool<Input, Output>,
  context: Context,
  input: unknown,
): Promise<Output> {
  try {
    const parsed = parseInput(tool.input, input ?? {});
    return await tool.run(await scoped(context, tool, parsed), parsed);
  } catch (error) {
    throw toWaybillError(error);
  }
}
