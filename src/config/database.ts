import { scrub } from '../core/text.js';
import type { DatabaseAddress } from '../journal/postgres/connection.js';
import { type Env, invalidConfig, variable } from './invalid.js';

export const DATABASE_URL = 'WAYBILL_DATABASE_URL';

const OPTIONS = [
  ...['host', 'port', 'user', 'password', 'application_name', 'options'],
  ...['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslnegotiation', 'uselibpqcompat'],
];

/** After the wrong separator it is part of a name, which our messages and the server's would show. */
function hasStrayPassword({ username, hostname, pathname, searchParams }: URL): boolean {
  const others = [...searchParams].filter(([name]) => name !== 'password').map(([, value]) => value);
  return [username, hostname, pathname, ...others].some((part) => /password(=|%3D)/i.test(part));
}

/** No message quotes the URL, since it may hold a password. */
export function databaseIn(env: Env): DatabaseAddress | undefined {
  const url = variable(env, DATABASE_URL);
  if (url === undefined) return undefined;
  const parsed = /^postgres(ql)?:\/\//.test(url) ? URL.parse(url) : null;
  const host = parsed?.searchParams.get('host') ?? parsed?.hostname;
  // A password with a bare "/", "?" or "#" ends the authority early, and its rest would be shown as a name.
  if (
    !parsed ||
    !host ||
    !/^\/[^/]+$/.test(parsed.pathname) ||
    /[@#]/.test(parsed.pathname + parsed.search + parsed.hash) ||
    hasStrayPassword(parsed)
  ) {
    throw invalidConfig(
      `${DATABASE_URL} is not a PostgreSQL URL that names one host and a database.`,
      'Write it as postgresql://user:password@host:5432/database, with any @, /, ? or # in the password percent-encoded.',
    );
  }
  // The driver passes over what it does not know, so a misspelt `sslmode` would leave TLS off.
  if ([...parsed.searchParams.keys()].some((name) => !OPTIONS.includes(name)))
    throw invalidConfig(`${DATABASE_URL} has an unknown option.`, `It may have ${OPTIONS.join(', ')}.`);
  const port = parsed.searchParams.get('port') ?? parsed.port;
  return {
    url,
    name: `the database ${scrub(parsed.pathname.slice(1))} at ${scrub(host)}${port && `:${scrub(port)}`}`,
  };
}
