import { WaybillError } from '../core/errors.js';
import { FOR_AGENTS, type Wording, word } from '../core/next-step.js';
import {
  type AskedMessage,
  assertNotEnded,
  type Engine,
  type Request,
  signMessage,
  type WaitOptions,
  waitFor,
} from '../engine/index.js';
import { awaitsCaller } from '../machines/request.js';
import type { Context } from './tool.js';

/** For a tool that is polled and retried by repeating it. */
export const BY_REPEATING: Wording = {
  reader: 'agent',
  actions: (id) => ({
    ...FOR_AGENTS.actions(id),
    follow: 'Repeat this call with waitSeconds. Do not pay again under a new key.',
    askAgain: 'To try again, repeat this call with the same idempotency key.',
    executeAgain: 'Then repeat this call.',
  }),
};

/** Words an error's hint for the tool that the agent called. */
export const throwWorded =
  (wording: Wording) =>
  (error: unknown): never => {
    throw error instanceof WaybillError ? error.with({ hint: word(error.next, wording) }) : error;
  };

/** Beyond those of any call. */
export const MESSAGE_ERRORS = [
  'account_not_found',
  'unsupported_chain',
  'idempotency_conflict',
  'idempotency_key_retired',
  'policy_denied',
  'request_rejected',
  'simulation_expired',
  'frozen',
  'nonce_drift',
  'stale_block',
  'chain_unreachable',
  'too_many_requests',
] as const;

/** Returns the request once no operator's decision is awaited, or when the wait ends. It throws if it was refused. */
export const awaitDecision = async (
  engine: Engine,
  request: Request,
  waitOptions: WaitOptions,
): Promise<Request> =>
  assertNotEnded(
    await waitFor(engine, request, waitOptions, (each) => each.state !== 'simulated' || awaitsCaller(each)),
  );

/** Signs a message, and waits for the operator's approval if it needs one. */
export async function signOnceApproved(
  { engine, actor }: Context,
  asked: AskedMessage,
  draftOn: Parameters<typeof signMessage>[3],
  waitOptions: WaitOptions,
): Promise<Request> {
  const sign = async () => (await signMessage(engine, actor, asked, draftOn)).request;
  const request = await awaitDecision(engine, await sign(), waitOptions);
  return awaitsCaller(request) ? sign() : request;
}
