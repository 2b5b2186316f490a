import * as z from 'zod';
import { WaybillError } from '../core/errors.js';
import { readTextIfPresent, writePrivateFile } from '../core/files.js';
import { Count, Time } from '../core/intent.js';
import { isRecord, parseJson } from '../core/json.js';

const VERSION = 1;

const Stored = z.strictObject({
  version: z.literal(VERSION),
  seq: Count,
  time: Time,
  stuck: z.array(z.string()),
});

/** The last line whose notices were delivered, and the open requests that were reported as stuck. */
export type Cursor = Omit<z.infer<typeof Stored>, 'version'>;

export function readCursor(path: string): Cursor | undefined {
  const text = readTextIfPresent(path);
  if (text === undefined) return undefined;
  const json = parseJson(text);
  const stored = Stored.safeParse(json);
  if (stored.success) return stored.data;
  if (isRecord(json) && Number(json.version) > VERSION)
    throw new WaybillError('newer_format', {
      message: `${path} has a newer format.`,
      hint: 'Upgrade Waybill.',
    });
  throw new WaybillError('io_error', {
    message: `${path} does not say how far the webhook had got.`,
    hint: 'Delete it to go on from now. Notices that were still due are then not sent.',
  });
}

export const writeCursor = (path: string, cursor: Cursor): void =>
  writePrivateFile(path, `${JSON.stringify({ version: VERSION, ...cursor })}\n`);

/** A restored journal uses line numbers again, so a later time counts too. */
export const isPast = (cursor: Cursor, line: { seq: number; time: string }): boolean =>
  line.seq > cursor.seq || line.time > cursor.time;
