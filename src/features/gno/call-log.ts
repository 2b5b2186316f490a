import { appendFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Home } from '../../config/home.js';
import { pathIn } from '../../config/places.js';
import { toWaybillError } from '../../core/errors.js';
import { isRecord } from '../../core/json.js';
import { escapeText, scrub } from '../../core/text.js';
import type { Attached } from '../../tools/toolset.js';
import { makePrivateFolder } from '../../util/files.js';

// Any other argument may be a secret pasted in the wrong place, or a whole source file.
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

export function callLogPath(
  { env, places }: Home,
  auditPath: string | undefined,
): { path: string; isNamed: boolean } {
  const named = auditPath === undefined ? pathIn(env, 'GNOMCP_AUDIT_PATH') : resolve(auditPath);
  return { path: named ?? join(places.home, 'gno-calls.jsonl'), isNamed: named !== undefined };
}

/** gnomcp's log of tool calls, for those who ask for it. It is a convenience: the journal is the record. */
export function callLog(home: Home, { auditPath, auditReads }: CallLogOptions): Attached['onCall'] {
  const { path, isNamed } = callLogPath(home, auditPath);
  if (!isNamed && !auditReads) return undefined;
  const append = (text: string) => appendFileSync(path, text, { mode: 0o600 });
  // A path that cannot be written stops the start.
  makePrivateFolder(dirname(path));
  append('');
  return ({ tool, input, value, error, ms }) => {
    // The home's own file holds reads only, since `gno audit` takes the writes from the journal.
    if (tool.namespace !== 'gno' || !(tool.annotations.readOnlyHint ? auditReads : isNamed)) return;
    const { profile, ...args } = isRecord(input) ? input : {};
    const summary = Object.entries(args).map(
      ([name, value]) => `${name}=${LOGGED.has(name) ? String(value) : '[redacted]'}`,
    );
    const refused =
      error?.code === 'invalid_arguments'
        ? 'validate_err'
        : args.simulate
          ? 'sim_err'
          : error?.details.tx_hash
            ? 'broadcast_err'
            : 'tool_err';
    const { request_id, state, tx_hash, signer_address, session_address }: Record<string, unknown> = {
      ...value,
      ...error?.details,
    };
    const line = {
      time: new Date().toISOString(),
      tool: tool.name,
      profile: typeof profile === 'string' ? scrub(profile) : '',
      args_summary: scrub(summary.join(' ')),
      result: error ? refused : args.simulate ? 'sim' : 'ok',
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
