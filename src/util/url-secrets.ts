import { unescape as percentDecode } from 'node:querystring';

// Shorter parts of a host or path are words such as "base" and "v2", which a node's errors may well use.
const SHORTEST_PART = 6;

/** In each spelling that a server might echo, longest first. */
function spellings(url: URL, others: readonly string[]): string[] {
  const query = url.search
    .slice(1)
    .split('&')
    .map((pair) => pair.slice(pair.indexOf('=') + 1));
  const spelt = [url.username, url.password, ...others, ...query, ...url.searchParams.values()].filter(
    (secret) => secret.length > 2,
  );
  const basic = Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString('base64');
  const secrets = spelt.flatMap((secret) => [secret, percentDecode(secret), encodeURIComponent(secret)]);
  if (url.username || url.password) secrets.push(basic.replace(/=+$/, ''));
  return [...new Set(secrets)].sort((a, b) => b.length - a.length);
}

/** A URL's user, password and query: for a service whose host and path are shown anyway. */
export const credentialsOf = (url: URL): string[] => spellings(url, []);

/** Each part of a URL, and of the headers that go with it, that may be a credential. */
export function secretsOf(url: URL, headers: Record<string, string> = {}): string[] {
  const values = Object.values(headers);
  const parts = [
    ...url.hostname.split('.'),
    ...url.pathname.split('/'),
    ...values.flatMap((value) => value.split(/[ =:;,"]/)),
  ];
  const longParts = parts.filter((part) => part.length >= SHORTEST_PART);
  return spellings(url, [url.pathname + url.search, ...values, ...longParts]);
}
