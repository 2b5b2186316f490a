import { validate as isUuid } from 'uuid';
import type * as z from 'zod';
import { type ConnectToken, reaches } from '../access/connect-token.js';
import { assertReaches, connectTokenForbidden, connectTokenInvalid } from '../access/refusals.js';
import { namespaceOf } from '../core/chain.js';
import type { ErrorCode } from '../core/error-codes.js';
import { invalidArgument, toWaybillError, WaybillError } from '../core/errors.js';
import { describeIssue } from '../core/validation.js';
import {
  accountIdOf,
  accountNotFound,
  type Engine,
  liveConnectToken,
  type State,
  type WaitOptions,
} from '../engine/index.js';
import type { Actor } from '../journal/line.js';

/** What a tool runs with. A feature adds its own fields to this interface. */
export interface Context {
  engine: Engine;
  actor: Actor;
  /** The connect token that the server authenticated. */
  token?: ConnectToken;
  /** Aborting it ends a wait. The transaction carries on. */
  signal?: AbortSignal;
  /** The tools that are served beside this one, so that advice can name the best. */
  toolNames?: readonly string[];
  /** mcp-wallet's default wallet file, if there is one. */
  oldWalletFile?: string;
  /** Takes work that must wait until the caller has the result. */
  afterReply?(work: () => Promise<void>): void;
}

export interface Presentation {
  text: string;
  /** Sends the text as an embedded resource. */
  resource?: { uri: string; mimeType: string };
  /** A note sent beside the resource, whose own text must stay exact. */
  notice?: string;
  /** False where the text says it all. Some clients show the model only the structure, when there is one. */
  structured: boolean;
}

/** A tool, declared once. Its MCP form, library method, validation and reference entry are made from this. */
export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends object = object> {
  name: string;
  /**
   * Which connect tokens may use it: `all` of them, those that are not read-only (`writing`), those that are not bound to one
   * account (`unbound`), or `none`. A tool that makes or removes keys, or calls a service with no approval, is for `none`.
   */
  connectTokens: 'all' | 'writing' | 'unbound' | 'none';
  /** The CAIP-2 namespace of the chains that it serves, if it serves only one. */
  namespace?: string;
  description: string;
  input: Input;
  /** The schema to list in place of `input`, where that depends on the home. With no `home`, the widest one. */
  listedInput?(home?: { engine: Engine; state: State }): z.ZodObject;
  annotations: Record<'readOnlyHint' | 'destructiveHint' | 'idempotentHint' | 'openWorldHint', boolean>;
  /** Beyond those that any call can give, such as `invalid_arguments` and `lock_timeout`. */
  errors: readonly ErrorCode[];
  /** A tool that is not offered is neither listed nor callable. It is asked at each listing and call, so it must be quick. */
  isOffered?(context: Context): boolean | Promise<boolean>;
  run(context: Context, input: z.output<Input>): Promise<Output>;
  /** For a tool that answers in prose, as the server that it replaces does. Without it, the text is the result's JSON. */
  present?(output: Output): Presentation;
  /** The values to list for some arguments, where those depend on the home. */
  choices?(context: Context): Record<string, string[]>;
}

export const defineTool = <Input extends z.ZodObject, Output extends object>(tool: Tool<Input, Output>) =>
  tool;

/** JSON can carry a lone surrogate, which has no canonical form to digest or to sign. */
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
  if (parsed.success) throw invalidArgument('An argument holds half of a surrogate pair.');
  const field = parsed.error.issues[0]?.path.at(-1);
  throw new WaybillError(field === 'amount' || field === 'maxFee' ? 'invalid_amount' : 'invalid_arguments', {
    message: `${describeIssue(parsed.error, name)}.`,
    hint: 'Nothing was done. Correct the arguments and call again.',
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
    const allowed = await scoped(context, tool);
    return await tool.run(allowed, await withAccountId(allowed, parsed));
  } catch (error) {
    throw toWaybillError(error);
  }
}

/** For listing and for calling. A caller with no connect token may use every tool. */
export function mayUse(token: ConnectToken | undefined, { connectTokens, namespace }: Tool): boolean {
  if (!token) return true;
  const isAllowed = {
    all: true,
    writing: !token.readOnly,
    unbound: token.accountId === undefined,
    none: false,
  }[connectTokens];
  return (
    isAllowed === true &&
    (token.chain === undefined || namespace === undefined || namespace === namespaceOf(token.chain))
  );
}

/** Checks that the connect token is live and may use this tool, and adds it to the actor. */
async function scoped(context: Context, tool: Tool): Promise<Context> {
  const { engine, actor, token } = context;
  if (!token) return context;
  const live = await engine.read((state) => liveConnectToken(state, token.name, engine.clock.now()));
  if (live?.id !== token.id) throw connectTokenInvalid();
  if (!mayUse(token, tool)) throw connectTokenForbidden(`This connect token may not call ${tool.name}.`);
  return { ...context, actor: { ...actor, token: token.name }, oldWalletFile: undefined };
}

/** Turns a label or an address in `accountId` into the id. A connect token must reach that account, and `chain`. */
export async function withAccountId<Input extends Record<string, unknown>>(
  { engine, token }: Context,
  input: Input,
) {
  const [name, chain] = [input.accountId, input.chain].map((each) =>
    typeof each === 'string' ? each : undefined,
  );
  assertReaches(token, { chain });
  if (name === undefined) return input;
  const accountId = isUuid(name)
    ? name.toLowerCase()
    : await engine.read(({ accounts }) =>
        accountIdOf(
          [...accounts.values()].filter(({ accountId }) => reaches(token, { accountId })),
          name,
        ),
      );
  assertReaches(token, { accountId: accountId ?? name });
  if (accountId === undefined) throw accountNotFound();
  return { ...input, accountId };
}

export const waitOptionsOf = ({ engine, signal }: Context, waitSeconds = 0): WaitOptions => ({
  until: engine.clock.elapsed() + waitSeconds * 1000,
  signal,
});
