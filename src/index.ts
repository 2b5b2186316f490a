import type * as z from 'zod';
import type { FEATURE_LIST } from './app/features.js';
import { type Change, followChanges } from './app/library/changes.js';
import { throwingWithHints, throwWithHint } from './app/library/errors.js';
import { auditRows, operatorActs } from './app/library/operator.js';
import { type LibraryToolset, type ToolData, toolsAsData } from './app/library/tools.js';
import { FEATURES, newHome, REGISTRY } from './app/product.js';
import { openSession } from './app/session.js';
import { withMasterKey } from './config/given-key.js';
import type { Env } from './config/invalid.js';
import type { Expectations } from './engine/index.js';
import type { ExportRow } from './queries/audit/export.js';
import type { Filter } from './queries/audit/filter.js';
import { inspectJournal, verifyHome } from './queries/inspection.js';
import { replayRequest, type Story } from './queries/story.js';
import { invoke, type Tool } from './tools/tool.js';
import type { WalletKind } from './tools/wallet-kind.js';

export { JsonAccountStore, WalletAccountService } from './app/account-service.js';
export type { Change } from './app/library/changes.js';
export type { ToolData } from './app/library/tools.js';
export type { ErrorCode } from './core/error-codes.js';
export { type ErrorBody, WaybillError } from './core/errors.js';
export { machines } from './machines/request.js';
export type { StateName } from './machines/states.js';
export type { AccountView } from './queries/accounts-view.js';
export type { Story } from './queries/story.js';
export type { TransactionView } from './queries/transaction-view.js';

export interface WaybillOptions {
  /** In place of `WAYBILL_HOME`. */
  home?: string;
  /** 32 bytes, or their base64 or hex. In place of the master key's variables. */
  masterKey?: string | Uint8Array;
  /** In place of `process.env`. */
  env?: Env;
  /** Whether to carry open requests on in the background. Default: true. */
  watch?: boolean;
  /** Receives notices, such as where a generated master key was put. Default: stderr. */
  report?(message: string): void;
}

type Listed = (typeof FEATURE_LIST)[number];
type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;
type Methods = Intersection<Awaited<ReturnType<Extract<Listed, { methods: unknown }>['methods']>>>;

type Offered<Each> = Each extends { library(context: never): infer Functions } ? Functions : object;
type Functions = Intersection<Offered<Listed>>;

/** What `simulateTransaction` can do. */
export type WalletOperation = z.input<Extract<Listed['kinds'][number], WalletKind>['args']>;
type Arguments<Input> = Input extends { operation: unknown }
  ? Omit<Input, 'operation'> & { operation: WalletOperation }
  : Input;

type Method<O> =
  O extends Tool<infer Input, infer Output>
    ? (
        ...input: object extends z.input<Input>
          ? [input?: z.input<Input>]
          : Input['shape'] extends Record<string, never>
            ? []
            : [input: Arguments<z.input<Input>>]
      ) => Promise<Output>
    : never;

/** Each tool as a method, with the tool's arguments and result. A failure is a `WaybillError`. */
export type Tools = { [Name in keyof Methods]: Method<Methods[Name]> };

export interface Waybill extends Tools, Functions, ReturnType<typeof operatorActs> {
  /** The tools that `waybill mcp` serves by default, or those of the named toolsets, for an agent framework. */
  tools(toolsets?: readonly LibraryToolset[]): Promise<ToolData[]>;
  /** Calls `listener` for each change of a request from now on, or after the line `after`. Returns the function that stops it. */
  subscribe(listener: (change: Change) => unknown, options?: { after?: number }): () => void;
  replay(requestId: string): Promise<Story>;
  /** The rows of `waybill audit export`. */
  exportAudit(filter?: z.input<typeof Filter>): Promise<ExportRow[]>;
  verifyJournal(expected?: Expectations): ReturnType<typeof verifyHome>;
  /** Stops watching. Another process, or the next start, finishes what is open. */
  close(): Promise<void>;
}

const reportToStderr = (message: string) => console.error(`waybill: ${message}`);

export async function createWaybill(options: WaybillOptions = {}): Promise<Waybill> {
  const { env = process.env, watch = true, masterKey, report = reportToStderr } = options;
  const homeEnv = { ...env, WAYBILL_HOME: options.home ?? env.WAYBILL_HOME };
  const home = newHome(withMasterKey(homeEnv, masterKey), report);
  const opened = await openSession(home, { kind: 'library' }, 'adopt', { watch }).catch(throwWithHint);
  const session = { ...opened, toolNames: ['pay'] };
  const closing = new AbortController();
  const tools = await Promise.all(FEATURES.map(({ methods }) => methods?.(REGISTRY) ?? {}));
  const methods = tools
    .flatMap<[string, Tool]>(Object.entries)
    .map(([name, tool]) => [name, (input: unknown) => invoke(tool, session, input)]);
  return {
    ...throwingWithHints({
      ...(Object.fromEntries(methods) as Tools),
      ...(Object.assign({}, ...FEATURES.map(({ library }) => library?.(session))) as Functions),
      ...operatorActs(session),
      tools: (toolsets?: readonly LibraryToolset[]) => toolsAsData(session, toolsets),
      replay: (requestId: string) => inspectJournal(home, (source) => replayRequest(source, requestId)),
      exportAudit: (filter: z.input<typeof Filter> = {}) => auditRows(home, session, filter),
      verifyJournal: (expected: Expectations = {}) => verifyHome(home, expected),
    }),
    subscribe(listener, { after } = {}) {
      const stopping = new AbortController();
      closing.signal.addEventListener('abort', () => stopping.abort(), { signal: stopping.signal });
      if (!closing.signal.aborted) void followChanges(session.engine, listener, stopping.signal, after);
      return () => stopping.abort();
    },
    close() {
      closing.abort();
      return session.close();
    },
  };
}
