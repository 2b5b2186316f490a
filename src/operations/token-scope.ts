import { type Account, signerOn } from '../core/account.js';
import { formatAmount } from '../core/amounts.js';
import { namespaceOf } from '../core/chain-id.js';
import { WaybillError } from '../core/errors.js';
import { type ConnectToken, type IssuedToken, standingOf } from '../core/token.js';
import type { Request } from '../engine/archive.js';
import { accountOf, addressOn, type RequestRef, requestNotFound, requestOf } from '../engine/lookup.js';
import { assertReaches, liveToken, pendingOf, tokenForbidden, tokenInvalid } from '../engine/owners.js';
import type { State } from '../engine/state.js';
import { isChainOn } from '../policy/policy.js';
import { allowanceView } from './limits-view.js';
import type { Context, Operation } from './operation.js';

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
export function mayUse(token: ConnectToken | undefined, { name, toolset, annotations }: Operation): boolean {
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
export async function scoped(
  context: Context,
  operation: Operation,
  input: Record<string, unknown>,
): Promise<Context> {
  const { engine, actor, token } = context;
  if (!token) return context;
  const live = await engine.ledger.read((state) => liveToken(state, token.name, engine.clock.now()));
  if (live?.id !== token.id) throw tokenInvalid();
  if (!mayUse(token, operation)) throw tokenForbidden(`This connect token may not call ${operation.name}.`);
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

function sole<T>(all: T[], what: 'account' | 'chain', whenNone: WaybillError): T {
  const [only, other] = all;
  if (only === undefined) throw whenNone;
  if (other === undefined) return only;
  throw new WaybillError('binding_required', {
    message: `This home has ${all.length} ${what}s, and nothing says which to use.`,
    hint: `Ask the operator for a connect token made with \`waybill token create NAME --${what} …\`.`,
  });
}

/** The token's chain, or else the only one that wallets can pay on. */
export async function chainFor({ engine, token }: Context): Promise<string> {
  if (token?.chain !== undefined) return engine.driver(token.chain).info.id;
  const chains = await engine.ledger.read(({ policy }) =>
    [...engine.drivers.values()].filter(({ info }) => !info.boundKeysOnly && isChainOn(policy, info.id)),
  );
  const none = new WaybillError('unsupported_chain', {
    message: 'No chain is on.',
    hint: 'The operator adds one in config.toml.',
  });
  return sole(chains, 'chain', none).info.id;
}

/** The token's account and chain, or the only ones there are. */
export async function accountAndChain(
  context: Context,
): Promise<{ account: Account; accountId: string; address: string; chain: string }> {
  const { engine, token } = context;
  const chain = await chainFor(context);
  const { info } = engine.driver(chain);
  const account = await engine.ledger.read((state) => {
    if (token?.accountId !== undefined) return accountOf(state, token.accountId);
    const none = new WaybillError('account_not_found', {
      message: `This home has no account on ${chain}.`,
      hint: 'The operator makes one with `waybill account create`.',
    });
    const usable = [...state.accounts.values()].filter((each) => signerOn(each, info) !== undefined);
    return sole(usable, 'account', none);
  });
  return { account, accountId: account.accountId, address: addressOn(account, info), chain };
}

export function budgetView(state: State, { name, chain = '', budget }: ConnectToken, nowMs: number) {
  return (
    budget &&
    Object.entries(budget).map(([asset, { name: assetName, decimals, perDay }]) => ({
      asset,
      assetName,
      perDay: formatAmount(perDay, decimals),
      ...allowanceView(state.budgets.spent({ chain, address: name, asset }, nowMs), perDay, decimals),
    }))
  );
}

export function tokenView(state: State, issued: IssuedToken, nowMs: number) {
  const { token, createdAt, revokedAt } = issued;
  return {
    ...token,
    status: standingOf(issued, nowMs),
    createdAt,
    revokedAt,
    budget: budgetView(state, token, nowMs),
    pending: pendingOf(state, token.name, nowMs).length,
  };
}
export type TokenView = ReturnType<typeof tokenView>;

/** The latest token of every name, with what is left of its budget. It holds no secret. */
export const tokensView = (state: State, nowMs: number): TokenView[] =>
  Array.from(state.tokens.values(), (issued) => tokenView(state, issued, nowMs));
