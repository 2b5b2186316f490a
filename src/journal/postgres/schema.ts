import { WaybillError } from '../../core/errors.js';
import { assertNotNewer } from '../../core/format.js';
import type { Damage, Move, Position } from '../../core/store.js';
import type { Connection } from './connection.js';

const VERSION = 1;

/** The advisory lock on the journal: "waybill" in ASCII. Such locks belong to one database, as the schema does. */
export const JOURNAL_LOCK = 0x77617962696c6cn;

export const CHANNEL = 'waybill';

// A line is kept as bytes, because its hash and signature cover them.
const TABLES = `
  CREATE TABLE waybill.home (
    version integer NOT NULL,
    generation uuid NOT NULL DEFAULT gen_random_uuid(),
    damage jsonb,
    move jsonb
  );
  CREATE UNIQUE INDEX home_has_one_row ON waybill.home ((true));
  CREATE TABLE waybill.lines (seq bigint PRIMARY KEY, line bytea NOT NULL);
  CREATE TABLE waybill.set_aside (name text, seq bigint, line bytea NOT NULL, PRIMARY KEY (name, seq));
  CREATE TABLE waybill.documents (name text PRIMARY KEY, content text NOT NULL);
  CREATE SEQUENCE waybill.acknowledged MINVALUE 0;
  INSERT INTO waybill.home (version) VALUES (${VERSION});`;

/** Whether the schema is there. One that is not ours, or is newer, is refused. */
export async function hasSchema(connection: Connection, name: string): Promise<boolean> {
  const tables = await connection.query<{ tablename: string }>(
    `SELECT tablename FROM pg_tables WHERE schemaname = 'waybill'`,
  );
  if (tables.length === 0) return false;
  const hasHome = tables.some(({ tablename }) => tablename === 'home');
  const [home] = hasHome ? await connection.query<{ version?: unknown }>('SELECT * FROM waybill.home') : [];
  assertVersion(home?.version, name);
  return true;
}

export function assertVersion(version: unknown, name: string): void {
  if (version === VERSION) return;
  assertNotNewer(`The schema in ${name}`, version, VERSION);
  throw new WaybillError('foreign_format', {
    message: `The schema "waybill" in ${name} holds tables that are not a Waybill journal's.`,
    hint: 'They were left untouched. Name another database.',
  });
}

/** One message and one transaction, so that hosts which start together make it once, and whole. */
export async function createSchema(connection: Connection): Promise<void> {
  await connection.query(`
    SELECT pg_advisory_xact_lock(${JOURNAL_LOCK + 1n});
    DO $$ BEGIN
      IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'waybill') THEN CREATE SCHEMA waybill; END IF;
      IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'waybill') THEN ${TABLES} END IF;
    END $$`);
}

export interface Status {
  version: number;
  generation: string;
  damage: Damage | null;
  move: Move | null;
  end: Position;
  /** The hashes of the last line, and of the line that was asked about. */
  lastHash: string | null;
  askedHash: string | null;
  /** The last line whose COMMIT is known to have been acknowledged to its writer. */
  acknowledged: Position;
  nowMs: number;
}

/** `asked` is a line's number, or a parameter that gives it. */
export const statusQuery = (asked: Position | '$1'): string => `
  SELECT version, generation, damage, move, coalesce(last.seq, 0)::float8 AS "end",
    encode(sha256(last.line), 'hex') AS "lastHash",
    (SELECT encode(sha256(line), 'hex') FROM waybill.lines WHERE seq = ${asked}) AS "askedHash",
    (SELECT last_value::float8 FROM waybill.acknowledged) AS acknowledged,
    date_part('epoch', clock_timestamp()) * 1000 AS "nowMs"
  FROM waybill.home LEFT JOIN (SELECT seq, line FROM waybill.lines ORDER BY seq DESC LIMIT 1) AS last ON true`;

/** Hex digits cannot end a literal, whatever the lines hold. */
export function insertLines(lines: readonly Uint8Array[], after: Position): string {
  const hex = lines.map((line) => Buffer.from(line.buffer, line.byteOffset, line.length).toString('hex'));
  return `INSERT INTO waybill.lines
    SELECT ${after} + place, decode(digits, 'hex')
    FROM unnest('{${hex.map((digits) => `"${digits}"`).join()}}'::text[]) WITH ORDINALITY AS given (digits, place)`;
}

/** At most 1000 lines after $1 and up to $2, and little more than a megabyte of them. */
export const SELECT_LINES = `
  SELECT seq::float8 AS "end", line AS bytes FROM (
    SELECT seq, line, sum(length(line)) OVER (ORDER BY seq) - length(line) AS before
    FROM waybill.lines WHERE seq > $1 AND seq <= $2 ORDER BY seq LIMIT 1000
  ) AS batch WHERE before < 1048576 ORDER BY seq`;
