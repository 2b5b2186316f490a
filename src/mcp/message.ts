import { type JSONRPCMessage, parseJSONRPCMessage } from '@modelcontextprotocol/server';
import { isRecord, parseJson } from '../core/json.js';
import { LIMITS } from '../core/limits.js';
import { errorReply, RPC_ERROR } from './wire.js';

function isTooDeep(value: unknown): boolean {
  let level = [value];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > LIMITS.messageDepth) return true;
    level = level.flatMap((each) => (typeof each === 'object' && each !== null ? Object.values(each) : []));
  }
  return false;
}

/** One message, never a batch, or else the reply that refuses it. */
export function readMessage(text: string): { message: JSONRPCMessage } | { refusal: object } {
  const json = parseJson(text);
  if (json === undefined) return { refusal: errorReply(null, RPC_ERROR.parse, 'The message is not JSON.') };
  const invalid = (why: string) => ({
    refusal: errorReply(isRecord(json) ? json.id : null, RPC_ERROR.invalidRequest, why),
  });
  if (isTooDeep(json)) return invalid(`The message is nested more than ${LIMITS.messageDepth} deep.`);
  try {
    return { message: parseJSONRPCMessage(json) };
  } catch {
    return invalid('This is not one JSON-RPC 2.0 message.');
  }
}
