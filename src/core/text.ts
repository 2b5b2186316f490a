import { LIMITS } from './limits.js';

// Controls, lone surrogates, line separators and the marks that reorder text.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

// Longer than an address, so it may be a key, a token or signed bytes in hex or base64.
const LONG_RUN = /[\w+/=%-]{43,}/g;

export function isPrintable(text: string): boolean {
  return text.search(UNPRINTABLE) === -1;
}

/** Spells out whatever a terminal would obey, in JSON's notation so that JSON stays valid. */
export function escapeText(text: string): string {
  return text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** With `longRuns`, also whatever is long enough to be a key or a signature. */
export function redact(text: string, secrets: readonly string[], longRuns: boolean): string {
  const clean = secrets.reduce(
    (rest, secret) => rest.replace(new RegExp(secret.replace(/\W/g, '\\$&'), 'gi'), '[redacted]'),
    text,
  );
  return longRuns ? clean.replace(LONG_RUN, '[redacted]') : clean;
}

/** Makes outside text safe to keep and show: secrets removed, one line, bounded. */
export function scrub(text: string, secrets: readonly string[] = []): string {
  const clean = redact(text.slice(0, 64 * 1024), secrets, true)
    .replace(/\s+/g, ' ')
    .trim();
  const most = LIMITS.outsideTextChars;
  return escapeText(clean.length > most ? `${clean.slice(0, most)}…` : clean);
}

/** For text that holds no secret and is worth more than a line. It is cut, and says so. */
export function excerpt(text: string, most: number = LIMITS.chainResultChars): string {
  if (text.length <= most) return text.toWellFormed();
  return `${text.slice(0, most)}… (${text.length - most} more characters)`.toWellFormed();
}

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count} ${count === 1 ? one : many}`;

/** For source and prose, whose tabs would otherwise be escaped like any other control character. */
export const shownLines = (text: string): string[] => text.replaceAll('\t', '    ').split('\n');

/** A file as Windows tools may save it: UTF-16 if its byte order mark says so. The mark is dropped. */
export function decodeSaved(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString('hex');
  return new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8').decode(bytes);
}
