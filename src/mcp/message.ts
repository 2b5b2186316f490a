import { ErrorCode, type JSONRPCMessage, JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import { isRecord, parseJson } from '../core/json.js';
import { LIMITS } from '../core/limits.js';
import { errorReply } from './wire.js';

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
  if (json === undefined)
    return { refusal: errorReply(null, ErrorCode.ParseError, 'The message is not JSON.') };
  const invalid = (why: string) => ({
    refusal: errorReply(isRecord(json) ? json.id : null, ErrorCode.InvalidRequest, why),
  });
  if (isTooDeep(json)) return invalid(`The message is nested more than ${LIMITS.messageDepth} deep.`);
  const parsed = JSONRPCMessageSchema.safeParse(json);
  return parsed.success ? { message: parsed.data } : invalid('This is not one JSON-RPC 2.0 message.');
}
