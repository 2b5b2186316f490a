import type { ConnectToken } from '../access/connect-token.js';
import { namespaceOf } from '../core/chain-id.js';
import type { WaybillError } from '../core/errors.js';
import type { Request } from '../engine/state/archive.js';
import { type RequestRef, requestNotFound, requestOf } from '../engine/state/lookup.js';
import { assertReaches, liveConnectToken, tokenForbidden, tokenInvalid } from '../engine/state/owners.js';
import type { Context, Tool } from './tool.js';

/** They make or remove keys or profiles, or call a service with no approval. */
const NOT_FOR_TOKENS = new Set([
  'create_wallet',
  'gno_connect',
  'gno_profile_add',
  'gno_key_generate',
  'gno_key_delete',
  'gno_session_propose',
  'gno_session_revoke',
  'gno_faucet_fund',
]);

/** They show every key of a chain. */
const NOT_FOR_ONE_ACCOUNT = new Set(['gno_key_list', 'gno_auth_status']);

/** For listing and for calling. With no token, everything. */
export function mayUse(token: ConnectToken | undefined, { name, toolset, annotations }: Tool): boolean {
  if (!token) return true;
  // A swap plan moves nothing, but it is a request in the journal.
  const writes = !annotations.readOnlyHint || toolset === 'swap';
  if (NOT_FOR_TOKENS.has(name) || (token.readOnly && writes)) return false;
  if (token.accountId !== undefined && NOT_FOR_ONE_ACCOUNT.has(name)) return false;
  if (token.chain === undefined) return true;
  const elsewhere = namespaceOf(token.chain) === 'gno' ? ['node', 'swap'] : ['gno'];
  return !elsewhere.includes(toolset);
}

/** Hints are written for a caller that has every tool. */
export function hintedFor(token: ConnectToken | undefined, error: WaybillError): WaybillError {
  if (!token) return error;
  const barred = [...NOT_FOR_TOKENS, ...(token.accountId === undefined ? [] : NOT_FOR_ONE_ACCOUNT)];
  const named = barred.filter((name) => error.hint.includes(name));
  if (named.length === 0) return error;
  return error.with({
    hint: `${error.hint} This connect token cannot call ${named.join(' or ')}, so ask the operator.`,
  });
}

/** The context in which a token's call runs. Whatever the tool, its `accountId` and `chain` must be the token's. */
export async function scoped(context: Context, tool: Tool, input: Record<string, unknown>): Promise<Context> {
  const { engine, actor, token } = context;
  if (!token) return context;
  const live = await engine.ledger.read((state) => liveConnectToken(state, token.name, engine.clock.now()));
  if (live?.id !== token.id) throw tokenInvalid();
  if (!mayUse(token, tool)) throw tokenForbidden(`This connect token may not call ${tool.name}.`);
  const text = (value: unknown) => (typeof value === 'string' ? value : undefined);
  assertReaches(token, { accountId: text(input.accountId)?.toLowerCase(), chain: text(input.chain) });
  return { ...context, actor: { ...actor, token: token.name }, oldWalletFile: undefined };
}

export const maySee = (token: ConnectToken | undefined, { owner }: { owner?: string }): boolean =>
  !token || owner === token.name;

/** The request that a caller names. To a token, another's is exactly as unknown as one that does not exist. */
export function visibleRequest({ engine, token }: Context, ref: RequestRef): Promise<Request> {
  return engine.ledger.read((state) => {
    const request = requestOf(state, ref, token?.name);
    if (!maySee(token, request.intent)) throw requestNotFound();
    return request;
  });
}

export async function assertVisible(context: Context, requestId: string): Promise<void> {
  if (context.token) await visibleRequest(context, requestId);
}
