import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { type JSONRPCMessage, SUPPORTED_PROTOCOL_VERSIONS as VERSIONS } from '@modelcontextprotocol/server';
import type { ConnectToken } from '../access/connect-token.js';
import type { HttpLimits } from '../config/http-limits.js';
import { authenticate, liveConnectTokens, proofKeys } from '../engine/index.js';
import { type Context, mayUse } from '../tools/tool.js';
import { type Arrival, bearerOf, disconnectSignal } from '../util/http-server.js';
import { CITRATE_PROOF, endsOf, WAYBILL_PROOF } from '../util/mcp-proof.js';
import { Calls } from './calls.js';
import { Allowance } from './http-allowance.js';
import { Refusal, send, sendEvents } from './http-refusal.js';
import { type HttpSession, Sessions } from './http-sessions.js';
import { isStateless, StatelessRequests } from './http-stateless.js';
import { HttpTransport } from './http-transport.js';
import { instructionsFor } from './instructions.js';
import { readMessage } from './message.js';
import { type Served, serverFor } from './server.js';

const SWEEP_MS = 1000;
const JSON_TYPE = /^application\/json\s*(;|$)/i;
const TAKES_JSON = /(^|,)\s*(application\/(json|\*)|\*\/\*)\s*([;,]|$)/i;

/** `/mcp`: who is calling, whether they may, and in which session, if any. */
export class Endpoint {
  readonly #context: Context;
  readonly #served: Served;
  readonly #limits: HttpLimits;
  readonly #sessions: Sessions;
  readonly #stateless = new StatelessRequests();
  /** By the token's name, which a reissued token keeps. */
  readonly #allowances = new Map<string, Allowance>();
  readonly #stopping = new AbortController();
  readonly #sweeping: Promise<void>;

  constructor(context: Context, served: Served, limits: HttpLimits) {
    this.#context = context;
    this.#served = served;
    this.#limits = limits;
    this.#sessions = new Sessions(limits);
    this.#sweeping = this.#sweep();
  }

  async handle(request: IncomingMessage, response: ServerResponse, arrival: Arrival): Promise<void> {
    // Read first, so that a request begun before a revocation cannot be finished after it.
    const body = await text(request);
    if (await this.#prove(request, response)) return;
    const token = await this.#authenticate(request);
    arrival.noteAuthenticated();
    const allowance =
      this.#allowances.get(token.name) ?? new Allowance(this.#context.engine.clock, this.#limits);
    this.#allowances.set(token.name, allowance);
    await allowance.spend(() => this.#serve(token, body, request, response));
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([this.#sweeping, this.#sessions.close(), this.#stateless.endAllBut(() => false)]);
  }

  async #prove({ headers, socket }: IncomingMessage, response: ServerResponse): Promise<boolean> {
    const form = [WAYBILL_PROOF, CITRATE_PROOF].find(({ challengeHeader }) => challengeHeader in headers);
    if (!form || headers.authorization !== undefined) return false;
    const hex = String(headers[form.challengeHeader]);
    if (!/^[\da-f]{64}$/i.test(hex)) throw new Refusal(400, 'A challenge is 32 bytes in hex.');
    const proofs = (await proofKeys(this.#context.engine)).map((key) =>
      form.prove(key, Buffer.from(hex, 'hex'), endsOf(socket, 'server')),
    );
    send(response, 204, undefined, { [form.answerHeader]: proofs.join(',') });
    return true;
  }

  async #authenticate(request: IncomingMessage): Promise<ConnectToken> {
    const bearer = bearerOf(request);
    const token = bearer && (await authenticate(this.#context.engine, bearer));
    if (token) return token;
    const why = bearer
      ? 'The token is unknown, revoked or expired.'
      : 'Send a connect token, as `Authorization: Bearer <token>`.';
    throw new Refusal(401, `${why} The operator makes one with \`waybill token create\`.`, {
      headers: { 'www-authenticate': `Bearer realm="waybill"${bearer ? ', error="invalid_token"' : ''}` },
    });
  }

  async #serve(token: ConnectToken, body: string, request: IncomingMessage, response: ServerResponse) {
    const { method, headers } = request;
    if (method === 'DELETE') {
      this.#sessions.end(this.#sessionOf(token, request).id);
      return send(response, 204);
    }
    if (method !== 'POST') {
      const allowed = { allow: 'POST, DELETE' };
      throw new Refusal(405, 'Use POST: this server opens no streams.', { headers: allowed });
    }
    if (!JSON_TYPE.test(headers['content-type'] ?? ''))
      throw new Refusal(415, 'The Content-Type must be application/json.');
    if (!TAKES_JSON.test(headers.accept ?? '*/*'))
      throw new Refusal(406, 'Accept must admit application/json.');
    const read = readMessage(body);
    if ('refusal' in read) return send(response, 400, read.refusal);
    const { message } = read;
    if (isStateless(request, message)) {
      this.#assertRunning();
      return this.#stateless.serve(token.id, { ...this.#scopeOf(token), message, request, response });
    }
    if ('id' in message && 'method' in message && message.method === 'initialize')
      return this.#open(token, message, response);
    const asked: JSONRPCMessage[] = [];
    const reply = await this.#sessionOf(token, request).transport.exchange(
      message,
      disconnectSignal(response),
      (each) => asked.push(each),
    );
    if (reply && asked.length > 0 && headers.accept?.includes('text/event-stream'))
      sendEvents(response, [...asked, reply]);
    else send(response, reply ? 200 : 202, reply);
  }

  #scopeOf(token: ConnectToken): { context: Context; served: Served } {
    return {
      context: { ...this.#context, token, actor: { kind: 'mcp', token: token.name } },
      served: { ...this.#served, tools: this.#served.tools.filter((each) => mayUse(token, each)) },
    };
  }

  async #open(token: ConnectToken, initialize: JSONRPCMessage, response: ServerResponse): Promise<void> {
    const { context, served } = this.#scopeOf(token);
    const [transport, calls] = [new HttpTransport(), new Calls(served.onCall)];
    const instructions = await instructionsFor(context, served.toolsets);
    const server = serverFor(context, served, { calls, instructions });
    const close = () => calls.end().then(() => server.close());
    await server.connect(transport);
    const reply = await transport.exchange(initialize, disconnectSignal(response));
    if (reply && 'result' in reply) {
      this.#assertRunning();
      const id = this.#sessions.add({ tokenId: token.id, transport, close });
      return send(response, 200, reply, { 'mcp-session-id': id });
    }
    await close();
    send(response, 400, reply);
  }

  #sessionOf(token: ConnectToken, { headers }: IncomingMessage): HttpSession & { id: string } {
    this.#assertRunning();
    const [version, id] = [headers['mcp-protocol-version'], headers['mcp-session-id']];
    if (version !== undefined && !VERSIONS.includes(String(version)))
      throw new Refusal(400, `The protocol version must be one of ${VERSIONS.join(', ')}.`);
    if (typeof id !== 'string') throw new Refusal(400, 'Send `initialize` first, then its Mcp-Session-Id.');
    const session = this.#sessions.use(id, token.id);
    if (!session) throw new Refusal(404, 'There is no such session. Send `initialize` again.');
    return { ...session, id };
  }

  #assertRunning(): void {
    if (this.#stopping.signal.aborted) throw new Refusal(503, 'The server is stopping. Nothing was done.');
  }

  /** Each request is authenticated anyway. This ends the waits of a token that another process has revoked. */
  async #sweep(): Promise<void> {
    const { engine } = this.#context;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      // A journal error is ignored here, because the watcher meets it too and reports it.
      const isIdle = this.#sessions.isEmpty && this.#stateless.isEmpty;
      const live = isIdle ? undefined : await liveConnectTokens(engine).catch(() => undefined);
      if (live) {
        const isLive = (tokenId: string) => live.some(({ id }) => id === tokenId);
        this.#sessions.endAllBut(isLive);
        void this.#stateless.endAllBut(isLive);
      }
      await engine.clock.sleep(SWEEP_MS, { signal, ref: false });
    }
  }
}
