import { type Account, owns, signerOn } from '../../core/account.js';
import type { ChainInfo } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import { isCommitted } from '../../machines/context.js';
import { hasGivenUpKey } from './apply-opening.js';
import type { Request } from './archive.js';
import { hashLink, keyLink, spellingsLink, trimKey } from './links.js';
import { laneRefOf, type State } from './state.js';

// What was asked for is not echoed: it may be a secret pasted in the wrong place.

export function accountOf(state: State, accountId: string): Account {
  const account = state.accounts.get(accountId.toLowerCase());
  if (account) return account;
  throw new WaybillError('account_not_found', {
    message: 'No account has that id.',
    hint: [{ do: 'listAccounts' }],
  });
}

export function addressOn(account: Account, info: ChainInfo): string {
  const address = signerOn(account, info);
  if (address !== undefined) return address;
  throw new WaybillError('unsupported_chain', {
    message: `This account has no key for ${info.id}.`,
    hint: 'Some chains take only keys of their own, which their own tools make and use.',
  });
}

export function requestNotFound(): WaybillError {
  return new WaybillError('request_not_found', {
    message: 'No such request is in the journal.',
    hint: 'Check the id, key or hash. If a call with this key got no answer, repeat it with the same key.',
  });
}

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
  if (!request) throw requestNotFound();
  return request;
}

/** The account whose key can replace a signed request: its own or, if that was deleted, the same key imported again. */
export const signingAccount = (state: State, intent: Intent): Account | undefined =>
  state.accounts.get(intent.accountId) ??
  [...state.accounts.values()].find((account) => owns(account, laneRefOf(intent)));
