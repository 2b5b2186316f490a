import type * as z from 'zod';
import { openSession } from './app/session.js';
import { withMasterKey } from './config/given-key.js';
import { Home } from './config/home.js';
import type { Env } from './config/invalid.js';
import { toWaybillError } from './core/errors.js';
import type { Expectations } from './engine/audit/verify.js';
import { WALLET_TOOLS } from './features/wallet/tools/index.js';
import { SWAP_TOOLS } from './operations/catalogue.js';
import { inspectJournal, verifyHome } from './queries/inspection.js';
import { type Story, tellStory } from './queries/story.js';
import { invoke, type Tool } from './tools/tool.js';

export { JsonAccountStore, WalletAccountService } from './app/account-service.js';
export type { ErrorCode } from './core/error-codes.js';
export { type ErrorBody, WaybillError } from './core/errors.js';
export type { AccountView } from './features/wallet/tools/accounts.js';
export type { StateName } from './machines/lifecycle.js';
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

const METHODS = { ...WALLET_TOOLS, ...SWAP_TOOLS };

type Method<O> =
  O extends Tool<infer Input, infer Output>
    ? (
        ...input: object extends z.input<Input>
          ? [input?: z.input<Input>]
          : Input['shape'] extends Record<string, never>
            ? []
            : [input: z.input<Input>]
      ) => Promise<Output>
    : never;

/** Each tool as a method, with the tool's arguments and result. A failure is a `WaybillError`. */
export type Tools = { [Name in keyof typeof METHODS]: Method<(typeof METHODS)[Name]> };

export interface Waybill extends Tools {
  replay(requestId: string): Promise<Story>;
  verifyJournal(expected?: Expectations): ReturnType<typeof verifyHome>;
  /** Stops watching. Another process, or the next start, finishes what is open. */
  close(): Promise<void>;
}

const coded = (error: unknown): never => {
  throw toWaybillError(error);
};

export async function createWaybill(options: WaybillOptions = {}): Promise<Waybill> {
  const {
    env = process.env,
    watch = true,
    report = (message) => console.error(`waybill: ${message}`),
  } = options;
  const home = new Home(
    withMasterKey({ ...env, WAYBILL_HOME: options.home ?? env.WAYBILL_HOME }, options.masterKey),
    report,
  );
  const session = await openSession(home, { kind: 'library' }, 'adopt', { watch }).catch(coded);
  const methods = Object.entries<Tool>(METHODS).map(([name, tool]) => [
    name,
    (input: unknown) => invoke(tool, session, input),
  ]);
  return {
    ...(Object.fromEntries(methods) as Tools),
    replay: (requestId) => inspectJournal(home, (source) => tellStory(source, requestId)).catch(coded),
    verifyJournal: (expected = {}) => verifyHome(home, expected).catch(coded),
    close: session.close,
  };
}
