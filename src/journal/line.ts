import * as z from 'zod';
import { sha256 } from '../core/digest.js';
import { type Signer, verifySignature } from '../core/ed25519.js';
import { WaybillError } from '../core/errors.js';
import { assertNotNewer } from '../core/format.js';
import { Hex32, Hex64, Time } from '../core/intent.js';
import { isRecord, parseJson } from '../core/json.js';
import type { Damage } from '../core/store.js';
import { lazy } from '../util/lazy.js';

/** The format of new lines. Every earlier one is still read. */
const JOURNAL_VERSION = 2;

/** The `prev` of the first line. */
export const NO_HASH = '0'.repeat(64);

/** `name` is what the actor calls itself, so it is outside text. */
export const Actor = z.strictObject({
  kind: z.enum(['mcp', 'cli', 'console', 'library', 'engine']),
  name: z.string().optional(),
  /** The name of the connect token that the server authenticated. No client can set it. */
  token: z.string().optional(),
});
export type Actor = z.infer<typeof Actor>;

export interface Entry<Event = { type: string }> {
  /** The format of a line that was read. A new one has none until it is encoded. */
  v?: number;
  seq: number;
  time: string;
  request?: string;
  actor: Actor;
  event: Event;
}

/** The length of a journal, and the hash of its last line. */
export interface Head {
  seq: number;
  hash: string;
}

const Line = z.strictObject({
  v: z.int().min(1).max(JOURNAL_VERSION),
  seq: z.int().positive(),
  time: Time,
  request: z.string().optional(),
  actor: Actor,
  event: z.custom<{ type: string }>((event) => isRecord(event) && typeof event.type === 'string'),
  prev: Hex32,
  sig: Hex64,
});
type Line = z.infer<typeof Line>;

const compiledLine = lazy(() => z.compile(Line));

// A line ends in `,"sig":"<hex>"}`, and the signature covers every byte before that.
const SIGNATURE_TAIL = /^,"sig":"([0-9a-f]{128})"}$/;
const SIGNATURE_TAIL_BYTES = 138;

const decoder = new TextDecoder();

export function damaged({ line, reason }: Damage): WaybillError {
  return new WaybillError('journal_damaged', {
    message: `Line ${line} of the journal ${reason}.`,
    hint: 'Nothing is signed until this is mended. Run `waybill journal verify`, then `waybill journal repair`.',
    line,
    reason,
  });
}

/** For a line that the journal's key signed. Only a later version can have written it, so it is not damage. */
export function notUnderstood(line: number): WaybillError {
  return new WaybillError('newer_format', {
    message: `Line ${line} of the journal is soundly signed, and holds something that this Waybill does not know.`,
    hint: 'Upgrade Waybill. Nothing was changed.',
    line,
  });
}

/** What a `journal_damaged` error says. */
export const damageIn = ({ details }: WaybillError): Damage => ({
  line: Number(details.line),
  reason: String(details.reason),
});

/** For a journal of `length` sound lines that lacks one which was read. `line` is the first that a repair gives up. */
export function linesLost(seen: Head, length: number): WaybillError {
  const reason = 'was read by a process, and has since been lost or changed';
  return new WaybillError('journal_damaged', {
    message: `Line ${seen.seq} of the journal ${reason}. Its ${length} lines are sound, and may lack payments, freezes and revocations.`,
    hint: 'Nothing is signed until the whole journal is back, or an operator has run `waybill journal repair`.',
    line: length + 1,
    reason,
  });
}

export function encodeLine(entry: Entry, prev: string, signer: Signer): Uint8Array {
  const { seq, time, request, actor, event } = entry;
  const json = JSON.stringify({ v: JOURNAL_VERSION, seq, time, request, actor, event, prev });
  const body = Buffer.from(json).subarray(0, -1);
  return Buffer.concat([body, Buffer.from(`,"sig":"${signer.sign(body)}"}`)]);
}

/** Checks the shape alone. `number` is the line's place in the file, and `publicKey` tells a newer format from damage. */
export function decodeLine(bytes: Uint8Array, number: number, publicKey?: string): Line {
  const json = parseJson(decoder.decode(bytes));
  if (isRecord(json) && json.v !== JOURNAL_VERSION)
    assertNotNewer(`Line ${number} of the journal`, json.v, JOURNAL_VERSION, { line: number });
  const line = compiledLine().safeParse(json);
  if (line.success) return line.data;
  if (publicKey && isSignedBy(bytes, publicKey)) throw notUnderstood(number);
  if (bytes.length === 0) throw damaged({ line: number, reason: 'is empty' });
  throw damaged({ line: number, reason: json === undefined ? 'is not JSON' : 'is not a journal entry' });
}

export const hashLine = (bytes: Uint8Array): string => sha256(bytes);

export function isSignedBy(bytes: Uint8Array, publicKey: string): boolean {
  const [, signature] = SIGNATURE_TAIL.exec(decoder.decode(bytes.subarray(-SIGNATURE_TAIL_BYTES))) ?? [];
  return (
    signature !== undefined && verifySignature(publicKey, bytes.subarray(0, -SIGNATURE_TAIL_BYTES), signature)
  );
}
