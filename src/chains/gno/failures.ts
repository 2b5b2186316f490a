import type { ErrorCode } from '../../core/error-codes.js';
import { WaybillError } from '../../core/errors.js';
import type { Reply } from '../../core/outcomes.js';
import { excerpt, scrub } from '../../core/text.js';
import { causeOf, type Outcome } from './results.js';

type Failed = Pick<Outcome, 'error' | 'log'>;

// By the error's type, and where one type has several causes, by its text. The first match counts.
const CODES: [type: RegExp, cause: RegExp | undefined, ErrorCode][] = [
  [/OutOfGas/, undefined, 'out_of_gas'],
  [/StringError/, /^storage deposit processing.*session not allowed/s, 'session_limit_exceeded'],
  [/StringError/, /^storage deposit processing.*not enough deposit/s, 'deposit_too_low'],
  [/StringError/, /^storage deposit processing/, 'insufficient_funds'],
  [/StringError/, undefined, 'realm_panic'],
  [/TypeCheck/, undefined, 'type_check_failed'],
  [/PkgExist/, undefined, 'package_exists'],
  [/UnauthorizedUser/, /\bCLA\b/, 'cla_unsigned'],
  [/Insufficient(Coins|Funds)|UnknownAddress/, undefined, 'insufficient_funds'],
  [/SessionNotAllowed/, /spend limit/, 'session_limit_exceeded'],
  [/SessionNotAllowed/, undefined, 'scope_mismatch'],
  [/SessionExpired/, undefined, 'authentication_required'],
  [/std\.Unauthorized/, /unknown session/, 'authentication_required'],
];

const HINTS: Partial<Record<ErrorCode, string>> = {
  out_of_gas: 'Do less in one transaction. If the state changed under it, try again.',
  deposit_too_low: 'Try again, with a higher max_deposit if you gave one.',
  insufficient_funds:
    'First check that the amount is in ugnot, a millionth of a GNOT, and within the limits. If it is, fund the account, for example with gno_faucet_fund, and try again.',
  realm_panic: 'Read the cause, and the realm with gno_read. The same call will panic again.',
  type_check_failed: 'Correct the code.',
  package_exists: 'Deploy to another path.',
  cla_unsigned: 'Show the user gno_cla_info, and call gno_cla_sign only if they agree.',
  session_limit_exceeded: 'Propose a session with a higher spend_limit.',
  scope_mismatch: 'Propose a session that covers it.',
  authentication_required: 'Propose a session with gno_session_propose.',
};

// All that a node says when a call names a realm that it does not have.
const NO_REALM = /unexpected node with location \S+:0:0/;

export function failureOf(failed: Failed): { code: ErrorCode; message: string } {
  const [type, cause] = [failed.error?.type ?? '', causeOf(failed)];
  const [, , code = 'invalid_call'] =
    CODES.find(([byType, byCause]) => byType.test(type) && (byCause?.test(cause) ?? true)) ?? [];
  return { code, message: excerpt(cause) };
}

export const hintFor = (code: string): string =>
  HINTS[code as ErrorCode] ?? 'Read the cause, and correct the call.';

/** The realm wrote the cause, so it stays out of the message. */
export function refusal(failed: Failed): WaybillError {
  const { code, message } = failureOf(failed);
  return new WaybillError(code, {
    message: `The chain refuses this write in simulation (${code}), so nothing was signed.`,
    hint: NO_REALM.test(message)
      ? 'There may be no such realm on this chain. Check its path and the profile: gno_packages lists what is there.'
      : hintFor(code),
    untrustedNodeText: message,
  });
}

export function replyOf(failed: Failed): Reply {
  const type = failed.error?.type ?? '';
  if (/InsufficientFee/.test(type)) return { kind: 'underpriced', text: scrub(causeOf(failed)) };
  if (/InsufficientFunds|UnknownAddress/.test(type))
    return { kind: 'unfunded', text: scrub(causeOf(failed)) };
  // The node says the same of a wrong chain id, key or sequence. We have checked the first two.
  const sequence = /std\.Unauthorized/.test(type) && /signature verification/.test(failed.log);
  const text = sequence
    ? 'Its sequence is not the next one: it is used, or an earlier one has not arrived.'
    : causeOf(failed);
  return { kind: 'refused', text: scrub(text) };
}
