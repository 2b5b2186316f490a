import { type Account, signerOn } from '../core/account.js';
import type { ChainInfo } from '../core/driver.js';
import { WaybillError } from '../core/errors.js';
import type { Request } from './replay/archive.js';
import { hashLink, keyLink } from './replay/links.js';
import type { State } from './replay/state.js';

// What was asked for is not echoed: it may be a secret pasted in the wrong place.

export function accountOf(state: State, accountId: string): Account {
  const account = state.accounts.get(accountId.toLowerCase());
  if (account) return account;
  throw new WaybillError('account_not_found', {
    message: 'No account has that id.',
    hint: 'See list_accounts, or `waybill account list`.',
  });
}

export function addressOn(account: Account, info: ChainInfo): string {
  const address = signerOn(account, info);
  if (address !== undefined) return address;
  throw new WaybillError('unsupported_chain', {
    message: `This account has no key for ${info.id}.`,
    hint: 'A wallet pays on EVM chains, and the gno tools have their own keys.',
  });
}

export function requestNotFound(): WaybillError {
  return new WaybillError('request_not_found', {
    message: 'No such request is in the journal.',
    hint: 'Check the id, key or hash. If a call with this key got no answer, repeat it with the same key.',
  });
}

export type RequestRef = string | { idempotencyKey: string } | { hash: string };

/** `owner` says whose idempotency keys to look among. */
export function requestOf(state: State, ref: RequestRef, owner?: string): Request {
  const id =
    typeof ref === 'string'
      ? ref.toLowerCase()
      : state.archive.resolve('hash' in ref ? hashLink(ref.hash) : keyLink(ref.idempotencyKey, owner));
  const request = state.request(id);
  if (!request) throw requestNotFound();
  return request;
}
