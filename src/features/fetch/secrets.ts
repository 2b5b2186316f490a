import { unescape as percentDecode } from 'node:querystring';
import { escapeText, excerpt, redact } from '../../core/text.js';
import type { HttpCall } from './http-call.js';

const PLAIN_HEADER =
  /^(accept(-.*)?|content-.*|user-agent|cache-control|range|if-.*|prefer|origin|idempotency-key)$/;
// Matched at the end of a name, since `keyword`, `author` and `tokenId` name content.
const SECRET_NAME =
  /(key|token|secret|pass(word)?|pwd|auth(orization)?|sig(nature)?|sess(ion)?[-_]?(id)?|credentials?|jwt|cookie)$/i;
// Anything shorter would be found in ordinary text.
const SHORTEST = { inFailure: 4, inContent: 6 };
const PATH_SHOWN = 200;

const isAddress = (text: string) => /^0x[\da-f]{40}$/i.test(text);

/** A UUID, a long run of letters and digits together, or base64url, which has both cases and digits. */
const looksSecret = (text: string) =>
  !isAddress(text) &&
  (/[\da-f]{8}(-[\da-f]{4}){3}-/i.test(text) ||
    (text.match(/[a-z\d]{12,}/gi) ?? []).some(
      (run) => run.length >= 24 || (/\d/.test(run) && /\D/.test(run)),
    ) ||
    (/^[\w-]{20,}$/.test(text) && /[a-z\d][A-Z]/.test(text) && /\d/.test(text)));

/** The path as the journal and the operator get it: with no query, and no part that may be a credential. */
export function shownPath({ pathname }: URL): string {
  const path = pathname.replace(/[^/]+/g, (part) => (looksSecret(part) ? '[redacted]' : part));
  return path.length > PATH_SHOWN ? `${path.slice(0, PATH_SHOWN)}…` : path;
}

/**
 * The secrets to redact from a response, in each encoding, longest first. Content often repeats what was asked for, so with
 * `isContent` a query's value counts only if it or its name looks like a credential.
 */
export function secretsIn({ url, headers }: HttpCall, isContent: boolean): string[] {
  const values = Object.entries(headers).flatMap(([name, value]) => (PLAIN_HEADER.test(name) ? [] : value));
  const query = url.search
    .slice(1)
    .split('&')
    .flatMap((pair) => {
      const [name, value] = [
        pair.slice(0, Math.max(pair.indexOf('='), 0)),
        pair.slice(pair.indexOf('=') + 1),
      ];
      const isSecret = !isContent || (SECRET_NAME.test(name) && !isAddress(value)) || looksSecret(value);
      return isSecret ? [value, value.replaceAll('+', ' ')] : [];
    });
  const user =
    url.username || url.password
      ? [
          url.username,
          url.password,
          Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString('base64'),
        ]
      : [];
  const parts = values.flatMap((value) => value.split(/[ =:;,"]/)).filter((part) => part.length >= 8);
  const all = [...values, ...parts, ...query, ...user, ...url.pathname.split('/').filter(looksSecret)];
  const spellings = all.flatMap((each) => [
    each,
    percentDecode(each),
    encodeURIComponent(percentDecode(each)),
    JSON.stringify(each).slice(1, -1),
  ]);
  return [...new Set(spellings)]
    .filter(({ length }) => length >= SHORTEST[isContent ? 'inContent' : 'inFailure'])
    .sort((a, b) => b.length - a.length);
}

/** A signature as a seller may quote it: whole, or as r and s in hex or decimal. */
export function spellingsOf(signature: string): string[] {
  const halves = [signature.slice(2, 66), signature.slice(66, 130)];
  return [
    signature.slice(2),
    ...halves.flatMap((half) => [half.replace(/^0+/, ''), `${BigInt(`0x${half}`)}`]),
  ];
}

export const shownLocation = (location: string, secrets: readonly string[]): string =>
  escapeText(excerpt(redact(location, secrets, false)));
