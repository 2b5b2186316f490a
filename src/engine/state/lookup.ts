import { validate as isUuid } from 'uuid';
import { type Account, owns, signerOn } from '../../core/account.js';
import type { ChainInfo } from '../../core/driver.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import type { NextStep } from '../../core/next-step.js';
import { isCommitted } from '../../machines/context.js';
import { hasGivenUpKey } from './apply-opening.js';
import type { Request } from './archive.js';
import { hashLink, keyLink, spellingsLink, trimKey } from './links.js';
import { laneRefOf, type State } from './state.js';

// What was asked for is not echoed: it may be a secret pasted in the wrong place.
export const accountNotFound = (): WaybillError =>
  new WaybillError('account_not_found', {
    message: 'No account has that id, label or address.',
    hint: [{ do: 'listAccounts' }],
  });

export function accountOf(state: State, accountId: string): Account {
  const account = state.accounts.get(accountId.toLowerCase());
  if (account) return account;
  throw accountNotFound();
}

/**
 * The id of the account that has this id, address or label, in that order: anyone who makes an account chooses its label.
 * An id is returned even if no account has it, since history outlasts a deleted account.
 */
export function accountIdOf(accounts: readonly Account[], name: string): string | undefined {
  const isName = (text: string) => text.trim().toLowerCase() === name.trim().toLowerCase();
  if (isUuid(name)) return name.toLowerCase();
  const byAddress = accounts.filter(({ addresses }) => Object.values(addresses).some(isName));
  const found = byAddress.length > 0 ? byAddress : accounts.filter(({ label }) => isName(label));
  if (found.length < 2) return found[0]?.accountId;
  const ids = found.slice(0, 20).map(({ accountId }) => accountId);
  throw invalidArgument(`${found.length} accounts have that name.`, `Give the id of one: ${ids.join(', ')}.`);
}

export function addressOn(account: Account, info: ChainInfo): string {
  const address = signerOn(account, info);
  if (address !== undefined) return address;
  throw new WaybillError('unsupported_chain', {
    message: `This account has no key for ${info.id}.`,
    hint: 'Some chains take only keys of their own, which their own tools make and use.',
  });
}

function notFoundHint(ref: RequestRef): NextStep {
  if (typeof ref === 'string') return ['Check the id.', { do: 'listRequests' }];
  if ('idempotencyKey' in ref)
    return ['Check the key. If a call with it got no answer, repeat that call with the same key.'];
  return [
    'Waybill knows only the transactions that it sent, so this says nothing of a payment that somebody else made. Look that up on the chain.',
  ];
}

export const requestNotFound = (ref: RequestRef): WaybillError =>
  new WaybillError('request_not_found', {
    message: 'No such request is in the journal.',
    hint: notFoundHint(ref),
  });

export type RequestRef = string | { idempotencyKey: string } | { hash: string };

/** The requests under each spelling of a key. One that paid or may pay comes first, and then the exact spelling. */
export function holdersOf(state: State, key: string, owner?: string): Request[] {
  const { archive } = state;
  const untrimmed = archive.resolve(spellingsLink(key, owner))?.split('\n') ?? [];
  const rank = (request: Request) => {
    if (hasGivenUpKey(state, request)) return 3;
    if (request.state === 'confirmed') return 0;
    return isCommitted(request) ? 1 : 2;
  };
  return [...new Set([key, trimKey(key), ...untrimmed])]
    .flatMap((spelling) => state.request(archive.resolve(keyLink(spelling, owner))) ?? [])
    .sort((a, b) => rank(a) - rank(b));
}

/** `owner` says whose idempotency keys to look among. */
export function requestOf(state: State, ref: RequestRef, owner?: string): Request {
  let request: Request | undefined;
  if (typeof ref === 'string') request = state.request(ref.toLowerCase());
  else if ('hash' in ref) request = state.request(state.archive.resolve(hashLink(ref.hash)));
  else request = holdersOf(state, ref.idempotencyKey, owner)[0];
  if (!request) throw requestNotFound(ref);
  return request;
}

/** The account whose key can replace a signed request: its own or, if that was deleted, the same key imported again. */
export const signingAccount = (state: State, intent: Intent): Account | undefined =>
  state.accounts.get(intent.accountId) ??
  [...state.accounts.values()].find((account) => owns(account, laneRefOf(intent)));
