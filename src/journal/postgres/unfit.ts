import pg from 'pg';
import { systemCode } from '../../core/errors.js';

/** A failure that retrying will not fix. Whether it is `invalid_config` depends on when it is met. */
export class Unfit extends Error {
  constructor(
    why: string,
    readonly remedy: string,
  ) {
    super(why);
  }
}

export const REMEDIES = {
  url: 'Check the percent-encoding and the options in WAYBILL_DATABASE_URL, and that the files it names can be read.',
  signIn:
    'Correct WAYBILL_DATABASE_URL or PGPASSWORD. The database must exist, and the role must be able to sign in to it.',
  tls: "Check the host, sslmode, sslrootcert, sslcert and sslkey in WAYBILL_DATABASE_URL, and the server's certificate.",
  privilege: 'Use the role that owns the database, or grant this one what docs/postgresql.md lists.',
  readOnly: 'Turn off default_transaction_read_only for this role and database.',
  pooler: 'Connect directly, or through a pool in session mode.',
};

export const sqlState = (error: unknown): string | undefined =>
  error instanceof pg.DatabaseError ? error.code : undefined;

const BY_STATE: [RegExp, string][] = [
  [/^(28|3D000)/, REMEDIES.signIn],
  [/^42501/, REMEDIES.privilege],
  [/^25006/, REMEDIES.readOnly],
  // A prepared statement is missing or is there twice, so the session is not this process's alone.
  [/^(26000|42P05)/, REMEDIES.pooler],
];

// The driver gives these no code, and PgBouncer gives one code to all its errors.
const BY_MESSAGE: [RegExp, string][] = [
  [/^SASL:|authentication failed|^no such (database|user)/, REMEDIES.signIn],
  [/^The server does not support SSL|^SSL required/, REMEDIES.tls],
  [/^unsupported startup parameter/, REMEDIES.url],
];

const lookUp = (table: [RegExp, string][], text = '') => table.find(([pattern]) => pattern.test(text))?.[1];

/** Undefined if the failure may be transient, or its cause is not known. */
export const remedyFor = (error: unknown): string | undefined =>
  error instanceof Unfit ? error.remedy : lookUp(BY_STATE, sqlState(error));

/** The same, for a failure to connect. `certificateError` is the code with which TLS turned down a certificate. */
export function remedyForConnecting(error: unknown, certificateError: unknown): string | undefined {
  const code = systemCode(error);
  if (code && (code === certificateError || /^ERR_(TLS|SSL|OSSL)_/.test(code))) return REMEDIES.tls;
  // No right to connect, and a database that takes no connections.
  if (code === '42501' || code === '55000') return REMEDIES.signIn;
  // An unknown setting in `options`, or a bad value for one.
  if (/^(22|42|55P02)/.test(sqlState(error) ?? '')) return REMEDIES.url;
  return lookUp(BY_MESSAGE, error instanceof Error ? error.message : '');
}
