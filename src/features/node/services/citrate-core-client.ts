import * as z from 'zod';
import { WaybillError } from '../../../core/errors.js';
import { parseJson } from '../../../core/json.js';
import { VERSION } from '../../../core/version.js';
import { type Fetched, fetchBounded } from '../../../util/fetch.js';
import { Unreachable } from '../../../util/http-client.js';
import { CITRATE_PROOF, challengeFor } from '../../../util/mcp-proof.js';

const PROTOCOL = '2025-06-18';
const TIMEOUT_MS = 10_000;
const REPLY_BYTES = 1024 * 1024;

/** Three messages (two of handshake, then the call), each after a proof, and all again if the session is lost. */
export const LONGEST_CALL_MS = 12 * TIMEOUT_MS;

/** A `refusal` is Core's own words, not yet scrubbed. */
type CoreAnswer = { value: Record<string, unknown> } | { refusal: string; byTool: boolean };

const Fields = z.record(z.string(), z.unknown());
const Reply = z.object({
  error: z.object({ code: z.int(), message: z.string() }).optional(),
  result: z
    .object({
      isError: z.boolean().optional(),
      structuredContent: Fields.optional(),
      content: z.array(z.object({ text: z.string().optional() })).optional(),
    })
    .optional(),
});

// JSON-RPC's own errors come before the tool runs.
const NOT_RUN = new Set([-32700, -32600, -32601, -32602]);

function answerIn({ status, body }: Fetched): CoreAnswer {
  const { error, result } = Reply.safeParse(parseJson(body)).data ?? {};
  const text = result?.content?.[0]?.text ?? '';
  if (error && NOT_RUN.has(error.code)) return { refusal: error.message, byTool: false };
  if (status >= 400 && status < 500) return { refusal: `HTTP ${status} ${body}`, byTool: false };
  if (result?.isError) return { refusal: text, byTool: true };
  const value = result?.structuredContent ?? Fields.safeParse(parseJson(text)).data;
  if (status === 200 && value) return { value };
  throw new Unreachable(`its answer (HTTP ${status}) is not a tool's result`, true);
}

/** A failure in the proof or handshake means that the tool call itself was never sent. */
function rethrowAsUnsent(error: unknown): never {
  throw error instanceof Unreachable ? new Unreachable(error.message, false) : error;
}

/**
 * Calls tools of Citrate Core's node server. It is not the SDK's client, since a write must know whether a
 * failed call may have been sent. A call rejects with `service_unproven` or `Unreachable`.
 */
export function coreClient(url: URL, token: string): (tool: string, input: object) => Promise<CoreAnswer> {
  const options = { trust: 'trusted', method: 'POST', timeoutMs: TIMEOUT_MS, maxBytes: REPLY_BYTES } as const;
  let session: Promise<string> | undefined;
  let nextId = 1;

  // Core takes one request on a connection, so the proof and the token cannot share one.
  async function send(message: object, sessionId?: string): Promise<Fetched> {
    const challenge = challengeFor(CITRATE_PROOF, token);
    const proof = await fetchBounded(url, { ...options, headers: challenge.headers }).catch(rethrowAsUnsent);
    if (!challenge.isAnswered(proof.headers[CITRATE_PROOF.answerHeader])) {
      throw new WaybillError('service_unproven', {
        message:
          "The program at Citrate Core's URL did not prove that it knows the token, which was not sent.",
        hint: 'Tell the operator: the token was revoked in Core, or another program has its port.',
      });
    }
    const headers = {
      authorization: `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      ...(sessionId && { 'mcp-session-id': sessionId, 'mcp-protocol-version': PROTOCOL }),
    };
    return fetchBounded(url, { ...options, headers, json: { jsonrpc: '2.0', ...message } });
  }

  async function initialize(): Promise<string> {
    const clientInfo = { name: 'waybill', version: VERSION };
    const params = { protocolVersion: PROTOCOL, capabilities: {}, clientInfo };
    const { status, headers } = await send({ id: nextId++, method: 'initialize', params });
    const sessionId = headers['mcp-session-id'];
    if (status !== 200 || typeof sessionId !== 'string')
      throw new Unreachable(`it opened no session (HTTP ${status})`, false);
    await send({ method: 'notifications/initialized' }, sessionId);
    return sessionId;
  }

  async function attempt(name: string, input: object): Promise<Fetched> {
    const used = session ?? initialize();
    session = used;
    const forget = () => {
      if (session === used) session = undefined;
    };
    const sessionId = await used.catch((error: unknown) => {
      forget();
      return rethrowAsUnsent(error);
    });
    const params = { name, arguments: input };
    const reply = await send({ id: nextId++, method: 'tools/call', params }, sessionId);
    if (reply.status === 404) forget();
    return reply;
  }

  return async (tool, input) => {
    const reply = await attempt(tool, input);
    // Core has restarted or dropped the session, and so did not run the call.
    return answerIn(reply.status === 404 ? await attempt(tool, input) : reply);
  };
}
