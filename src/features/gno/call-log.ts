import { appendFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Home } from '../../config/home.js';
import { pathIn } from '../../config/places.js';
import { toWaybillError, type WaybillError } from '../../core/errors.js';
import { isRecord } from '../../core/json.js';
import { escapeText, scrub } from '../../core/text.js';
import type { Attached } from '../../tools/toolset.js';
import { makePrivateFolder } from '../../util/files.js';

// Only these arguments are logged. Any other may be a secret pasted in the wrong place, or a whole source file.
const LOGGED = new Set([
  'realm',
  'path',
  'func',
  'send',
  'deploy_path',
  'namespace',
  'file',
  'key',
  'identity',
  'simulate',
]);

export interface CallLogOptions {
  auditPath?: string;
  auditReads?: boolean;
}

export function callLogPath({ env, places }: Home, auditPath: string | undefined) {
  const named = auditPath === undefined ? pathIn(env, 'GNOMCP_AUDIT_PATH') : resolve(auditPath);
  return { path: named ?? join(places.home, 'gno-calls.jsonl'), isNamed: named !== undefined };
}

function resultOf(error: WaybillError | undefined, isSimulation: boolean): string {
  if (!error) return isSimulation ? 'sim' : 'ok';
  if (error.code === 'invalid_arguments') return 'validate_err';
  if (isSimulation) return 'sim_err';
  return error.details.tx_hash ? 'broadcast_err' : 'tool_err';
}

/** An optional log of tool calls, in gnomcp's format. It is a convenience: the journal is the record. */
export function callLog(home: Home, { auditPath, auditReads }: CallLogOptions): Attached['onCall'] {
  const { path, isNamed } = callLogPath(home, auditPath);
  if (!isNamed && !auditReads) return undefined;
  const append = (text: string) => appendFileSync(path, text, { mode: 0o600 });
  // Writes at once, so that an unwritable path fails at startup.
  makePrivateFolder(dirname(path));
  append('');
  return ({ tool, input, value, error, ms }) => {
    // The default file logs only reads, since `gno audit` takes the writes from the journal.
    if (tool.namespace !== 'gno' || !(tool.annotations.readOnlyHint ? auditReads : isNamed)) return;
    const { profile, ...args } = isRecord(input) ? input : {};
    const summary = Object.entries(args).map(
      ([name, value]) => `${name}=${LOGGED.has(name) ? String(value) : '[redacted]'}`,
    );
    const { request_id, state, tx_hash, signer_address, session_address }: Record<string, unknown> = {
      ...value,
      ...error?.details,
    };
    const line = {
      time: new Date().toISOString(),
      tool: tool.name,
      profile: typeof profile === 'string' ? scrub(profile) : '',
      args_summary: scrub(summary.join(' ')),
      result: resultOf(error, Boolean(args.simulate)),
      duration_ms: Math.round(ms),
      ...{ request_id, state, tx_hash, signer_address, session_address },
    };
    try {
      append(`${escapeText(JSON.stringify(line))}\n`);
    } catch (fault) {
      home.report(`A call could not be logged: ${toWaybillError(fault).message}`);
    }
  };
}
