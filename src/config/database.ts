import { scrub } from '../core/text.js';
import type { DatabaseAddress } from '../journal/postgres/connection.js';
import { type Env, invalidConfig, variable } from './invalid.js';

export const DATABASE_URL = 'WAYBILL_DATABASE_URL';

const DURABLE = 'WAYBILL_DATABASE_DURABLE';

const OPTIONS = [
  ...['host', 'port', 'user', 'password', 'application_name', 'options', 'channel_binding'],
  ...['sslmode', 'sslrootcert', 'sslcert', 'sslkey', 'sslnegotiation', 'uselibpqcompat'],
];

// Managed services add these for other clients. Waybill sets its own time-outs and schema, and wants the primary anyway.
const IGNORED =
  /^(connect_timeout|keepalives\w*|target_session_attrs|pgbouncer|supa|schema|connection_limit|pool_timeout)=|^gssencmode=(disable|prefer)$/;

const SSL_MODES = new Map(
  Object.entries({
    true: 'verify-full',
    1: 'verify-full',
    require: 'verify-full',
    'no-verify': 'no-verify',
    false: 'disable',
    0: 'disable',
  }),
);

/** Respells the options in the ways that the driver understands. */
function forDriver(given: URL): URL {
  const url = new URL(given);
  const options = url.searchParams;
  for (const [name, value] of given.searchParams) if (IGNORED.test(`${name}=${value}`)) options.delete(name);
  const isStrict = options.get('sslrootcert') === 'system' || options.get('sslaccept') === 'strict';
  options.delete('sslrootcert', 'system');
  options.delete('sslaccept', 'strict');
  const mode = SSL_MODES.get(options.get('ssl') ?? '');
  if (mode) options.delete('ssl');
  if (mode && !options.has('sslmode')) options.set('sslmode', mode);
  // The driver checks the certificate in these modes too, and prints a warning about doing so.
  const isAlias =
    /^(prefer|require|verify-ca)$/.test(options.get('sslmode') ?? '') && !options.has('uselibpqcompat');
  if (isStrict || isAlias) options.set('sslmode', 'verify-full');
  return url;
}

/** After a mistyped separator, a password is parsed as part of a name, which error messages would show. */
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
  // The driver ignores unknown options, so a misspelt `sslmode` would leave TLS off.
  const usable = forDriver(parsed);
  if ([...usable.searchParams.keys()].some((name) => !OPTIONS.includes(name)))
    throw invalidConfig(`${DATABASE_URL} has an unknown option.`, `It may have ${OPTIONS.join(', ')}.`);
  const sslMode = usable.searchParams.get('sslmode') ?? 'disable';
  if (!/^(disable|allow|prefer|require|verify-ca|verify-full|no-verify)$/.test(sslMode))
    throw invalidConfig(`${DATABASE_URL} has an unknown sslmode.`, 'For TLS, write sslmode=verify-full.');
  const binding = usable.searchParams.get('channel_binding') ?? 'disable';
  if (binding !== 'require' && binding !== 'prefer' && binding !== 'disable')
    throw invalidConfig(`In ${DATABASE_URL}, channel_binding must be require, prefer or disable.`);
  const durable = variable(env, DURABLE) ?? 'false';
  if (durable !== 'true' && durable !== 'false') throw invalidConfig(`${DURABLE} must be true or false.`);
  const port = parsed.searchParams.get('port') ?? parsed.port;
  return {
    url: usable.href,
    channelBinding: binding,
    isDurable: durable === 'true',
    name: `the database ${scrub(parsed.pathname.slice(1))} at ${scrub(host)}${port && `:${scrub(port)}`}`,
  };
}
