import { sum } from '../../core/amounts.js';
import type { ErrorCode } from '../../core/error-codes.js';
import { WaybillError } from '../../core/errors.js';
import { type NextStep, SHOW_LIMITS } from '../../core/next-step.js';
import type { Reply } from '../../core/outcomes.js';
import { excerpt, scrub } from '../../core/text.js';
import { ugnot } from './coins.js';
import { gnoHint } from './errors.js';
import { causeOf, type Outcome } from './results.js';

type Failed = Pick<Outcome, 'error' | 'log'>;

// By the error's type, and where one type has several causes, by its text. The first match counts.
const CODES: [type: RegExp, cause: RegExp | undefined, ErrorCode][] = [
  [/OutOfGas/, undefined, 'out_of_gas'],
  [/StringError/, /^(storage deposit processing.*)?session not allowed/s, 'session_limit_exceeded'],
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
  [/std\.Unauthorized/, /run_submitters/, 'script_not_permitted'],
  [/std\.Unauthorized/, /code_submitters/, 'deploy_not_permitted'],
];

const HINTS: Partial<Record<ErrorCode, string | NextStep>> = {
  out_of_gas: 'Do less in one transaction. If the state changed under it, try again.',
  script_not_permitted: gnoHint`This chain lets only listed addresses run scripts. Use ${'gno_call'}, or deploy the code as a realm.`,
  deploy_not_permitted:
    'This chain lets only listed addresses deploy. Use another chain, or ask its governance.',
  policy_denied: [SHOW_LIMITS, 'Only the operator can raise a limit.'],
  fee_above_ceiling: 'Do less in one transaction, or fund the account: the ceiling follows its balance.',
  insufficient_funds: gnoHint`First check that the amount is in ugnot, a millionth of a GNOT, and within the limits. If it is, fund the account, for example with ${'gno_faucet_fund'}, and try again.`,
  realm_panic: gnoHint`Read the cause, and the realm with ${'gno_read'}. The same call will panic again.`,
  type_check_failed:
    'Correct the code. If it imports a package that was just deployed, check that it is not parked.',
  package_exists: 'Deploy to another path.',
  cla_unsigned: gnoHint`Show the user ${'gno_cla_info'}, and call ${'gno_cla_sign'} only if they agree.`,
  session_limit_exceeded: 'Propose a session with a higher spend_limit.',
  scope_mismatch: 'Propose a session that covers it.',
  authentication_required: gnoHint`Propose a session with ${'gno_session_propose'}.`,
};

// All that a node says when a call names a realm that it does not have.
const NO_REALM = /unexpected node with location \S+:0:0/;

export function failureOf(failed: Failed): { code: ErrorCode; message: string } {
  const [type, cause] = [failed.error?.type ?? '', causeOf(failed)];
  const [, , code = 'invalid_call'] =
    CODES.find(([byType, byCause]) => byType.test(type) && (byCause?.test(cause) ?? true)) ?? [];
  return { code, message: excerpt(cause) };
}

export function hintFor(code: string, cause = ''): NextStep {
  if (code !== 'deposit_too_low')
    return [HINTS[code as ErrorCode] ?? 'Read the cause, and correct the call.'].flat();
  const needed = sum([...cause.matchAll(/requires (\d{1,19})ugnot/g)].map(([, amount = '0']) => amount));
  return [
    `The deposit is above its cap${needed > 0n ? `: it is at least ${ugnot(needed)}` : ''}. If that is acceptable, pass a max_deposit that covers it.`,
  ];
}

/** The node says this of a wrong chain id, key or sequence, and of a signature that is only a placeholder. */
export const isUnverified = ({ error, log }: Failed): boolean =>
  /std\.Unauthorized/.test(error?.type ?? '') && /signature verification/.test(log);

/** The realm wrote the cause, so it stays out of the message. */
export function refusal(failed: Failed): WaybillError {
  const { code, message } = failureOf(failed);
  return new WaybillError(code, {
    message: `The chain refuses this write in simulation (${code}), so nothing was signed.`,
    hint: NO_REALM.test(causeOf(failed))
      ? gnoHint`There may be no such realm on this chain. Check its path and the profile: ${'gno_packages'} lists what is there.`
      : hintFor(code, message),
    untrustedNodeText: message,
  });
}

export function replyOf(failed: Failed): Reply {
  const [type, cause] = [failed.error?.type ?? '', causeOf(failed)];
  if (/InsufficientFee/.test(type)) return { kind: 'underpriced', text: scrub(cause) };
  if (/InsufficientFunds|UnknownAddress/.test(type)) return { kind: 'unfunded', text: scrub(cause) };
  // We have checked the chain id and the key.
  const text = isUnverified(failed)
    ? 'Its sequence is not the next one: it is used, or an earlier one has not arrived.'
    : cause;
  return { kind: 'refused', text: scrub(text) };
}
