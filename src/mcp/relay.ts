import type { OutgoingHttpHeaders } from 'node:http';
import { toWaybillError } from '../core/errors.js';
import { isRecord, parseJson } from '../core/json.js';
import { type Answer, postProven, type Target } from './relay-post.js';
import { revisionNamedBy } from './revision.js';
import { errorReply, RPC_ERROR, type Streams, Wire } from './wire.js';

const JSON_HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
const INITIALIZED = JSON.stringify({ jsonrpc: '2.0', method: 'notifications/initialized' });

/** The headers that name a session, or undefined if `initialize` opened none. */
function sessionIn({ sessionId, body }: Answer): OutgoingHttpHeaders | undefined {
  const reply = parseJson(body);
  if (!sessionId || !isRecord(reply) || !isRecord(reply.result)) return undefined;
  return { 'mcp-session-id': sessionId, 'mcp-protocol-version': String(reply.result.protocolVersion) };
}

/** A value that a header cannot carry as it is goes in the protocol's base64 form. */
const headerValue = (text: string) =>
  /^(?!=\?base64\?)[!-~]+$/.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;

/** Over HTTP, a message that names its revision repeats that, its method and its subject in headers. */
function statelessHeaders(message: Record<string, unknown>): OutgoingHttpHeaders | undefined {
  const { method, params } = message;
  const revision = revisionNamedBy(message);
  if (revision === undefined || !isRecord(params)) return undefined;
  const name = method === 'resources/read' ? params.uri : params.name;
  const given = Object.entries({ 'mcp-protocol-version': revision, 'mcp-method': method, 'mcp-name': name });
  return Object.fromEntries(
    given.flatMap(([header, value]) => (typeof value === 'string' ? [[header, headerValue(value)]] : [])),
  );
}

/** The client's session at the server. A client never opens a second, so a lost one is replaced silently. */
class Upstream {
  readonly #target: Target;
  #initialize: string | undefined;
  #session: OutgoingHttpHeaders | undefined;
  #opening: Promise<Answer> | undefined;

  constructor(target: Target) {
    this.#target = target;
  }

  send(line: string, message: Record<string, unknown>, signal: AbortSignal): Promise<Answer> {
    const headers = statelessHeaders(message);
    if (headers) return this.#post(line, headers, signal);
    if (message.method !== 'initialize') return this.#sendInSession(line, signal);
    this.#initialize = line;
    return this.#open(line, { isReplay: false });
  }

  /** A message is sent again only after a 404, which says that the server did nothing with it. */
  async #sendInSession(line: string, signal: AbortSignal): Promise<Answer> {
    await this.#opening?.catch(() => undefined);
    const tried = this.#session;
    const answer = await this.#post(line, tried, signal);
    const isLost = answer.status === 404 || (answer.status === 400 && !tried);
    if (!isLost || this.#initialize === undefined) return answer;
    if (this.#session === tried) {
      const opened = await (this.#opening ?? this.#open(this.#initialize, { isReplay: true }));
      if (!opened.sessionId) return opened;
    }
    return this.#post(line, this.#session, signal);
  }

  async close(): Promise<void> {
    if (this.#session)
      await postProven(this.#target, { method: 'DELETE', headers: this.#session }).catch(() => undefined);
  }

  #open(line: string, { isReplay }: { isReplay: boolean }): Promise<Answer> {
    const open = async () => {
      const answer = await this.#post(line);
      const session = sessionIn(answer);
      if (session && isReplay) await this.#post(INITIALIZED, session);
      this.#session = session ?? this.#session;
      return answer;
    };
    this.#opening = open().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  #post(body: string, headers?: OutgoingHttpHeaders, signal?: AbortSignal): Promise<Answer> {
    return postProven(this.#target, { headers: { ...JSON_HEADERS, ...headers }, body, signal });
  }
}

/** An HTTP-level refusal has no JSON-RPC id, so the request's is put in. */
function repliesIn({ status, body }: Answer, id: unknown): object[] {
  const reply = parseJson(body);
  if (isRecord(reply) && (reply.error || status === 200)) return [{ ...reply, id }];
  // `subscriptions/listen` is answered with an event stream, which ends at once.
  const events = body.split('\n').map((line) => line.startsWith('data:') && parseJson(line.slice(5)));
  if (events.some(isRecord)) return events.filter(isRecord);
  return [errorReply(id, RPC_ERROR.server, `The server answered with HTTP status ${status}.`)];
}

/** Carries a stdio client's messages to `waybill serve`, each as it comes, until the client goes. */
export async function relay(target: Target, streams: Streams): Promise<void> {
  const upstream = new Upstream(target);
  const inProgress = new Map<Promise<void>, { id: unknown; cancel: AbortController }>();

  async function forward(line: string, message: Record<string, unknown>, signal: AbortSignal) {
    const { id } = message;
    const replies = await upstream.send(line, message, signal).then(
      (answer) => repliesIn(answer, id),
      (thrown: unknown) => {
        const error = toWaybillError(thrown);
        return [errorReply(id, RPC_ERROR.server, `${error.message} ${error.hint}`, error.toJSON())];
      },
    );
    if (id !== undefined && !signal.aborted) for (const reply of replies) wire.write(reply);
  }

  function receive(line: string): void {
    const message = parseJson(line);
    if (message === undefined) {
      wire.write(errorReply(null, RPC_ERROR.parse, 'The message is not JSON.'));
    } else if (!isRecord(message) || !isCall(message)) {
      // The server awaits no response, and one must not itself be answered.
      if (isRecord(message) && ('result' in message || 'error' in message)) return;
      const id = isRecord(message) ? message.id : null;
      wire.write(errorReply(id, RPC_ERROR.invalidRequest, 'This is not one JSON-RPC 2.0 message.'));
    } else if (message.method === 'notifications/cancelled' && isRecord(message.params)) {
      // Passed on, it could overtake its request. The server takes a dropped connection to mean the same.
      for (const { id, cancel } of inProgress.values()) if (id === message.params.requestId) cancel.abort();
    } else {
      const cancel = new AbortController();
      const work: Promise<void> = forward(line, message, cancel.signal).then(
        () => void inProgress.delete(work),
      );
      inProgress.set(work, { id: message.id, cancel });
    }
  }

  const wire = new Wire(streams, receive);
  wire.start();
  await wire.ended;
  wire.close();
  await Promise.all(inProgress.keys());
  await upstream.close();
}

const isCall = ({ method, id }: Record<string, unknown>) =>
  typeof method === 'string' && ['undefined', 'string', 'number'].includes(typeof id);
