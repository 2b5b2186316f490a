import { WaybillError } from '../core/errors.js';
import { type ConnectToken, type Place, reaches } from './connect-token.js';

export function connectTokenInvalid(): WaybillError {
  return new WaybillError('token_invalid', {
    message: 'This connect token has been revoked or has expired.',
    hint: 'Nothing was done. Ask the operator for a new one under the same name.',
  });
}

export function connectTokenForbidden(message: string): WaybillError {
  return new WaybillError('token_forbidden', {
    message,
    hint: 'Nothing was done. Only the operator can do it, or issue a token that may.',
  });
}

/** The answer is the same whether or not the other account exists. */
export function assertReaches(token: ConnectToken | undefined, { accountId, chain }: Place): void {
  if (!reaches(token, { chain }))
    throw connectTokenForbidden(`This connect token is for ${token?.chain} only.`);
  if (!reaches(token, { accountId }))
    throw connectTokenForbidden(`This connect token is for account ${token?.accountId} only.`);
}

export function operatorRequired(): WaybillError {
  return new WaybillError('operator_required', {
    message: "This needs the signature of one of the home's operators.",
    hint: 'An operator runs the command in a terminal and gives their passphrase.',
  });
}
