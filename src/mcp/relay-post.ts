import { once } from 'node:events';
import { Agent, type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { HTTP_LIMITS } from '../config/http-limits.js';
import { systemCode, WaybillError } from '../core/errors.js';
import { challengeFor, endsOf, WAYBILL_PROOF } from '../util/mcp-proof.js';

export interface Target {
  url: URL;
  token: string;
}

interface Post {
  method?: 'POST' | 'DELETE';
  headers?: OutgoingHttpHeaders;
  body?: string;
  signal?: AbortSignal;
}

export interface Answer {
  status: number;
  sessionId?: string;
  body: string;
}

/** Hands out its socket once. If that is lost, a request fails rather than dial whoever has the port by then. */
class OneSocket extends Agent {
  #socket: Socket | undefined;

  constructor(socket: Socket) {
    super({ keepAlive: true, maxSockets: 1 });
    this.#socket = socket;
  }

  override createConnection(_options: unknown, done?: (error: Error | null, socket: Socket) => void) {
    const socket = this.#socket;
    this.#socket = undefined;
    if (!socket) done?.(new Error('the connection was lost'), undefined as never);
    return socket;
  }
}

function ask(url: URL, agent: Agent, post: Post): Promise<IncomingMessage> {
  const { method = 'POST', headers, body = '' } = post;
  return new Promise((resolve, reject) => {
    const sized = { ...headers, host: url.host, 'content-length': Buffer.byteLength(body) };
    // The agent's socket is already connected, and encrypted if it must be.
    request({ path: url.pathname, agent, method, headers: sized }, resolve)
      .on('error', reject)
      .on('close', () => reject(new Error('the connection was lost')))
      .end(body);
  });
}

const unreachable = ({ host }: URL) =>
  new WaybillError('server_unreachable', {
    message: `No server is ready at ${host}, so the token was not sent.`,
    hint: 'Nothing was done. Have the operator start `waybill serve` or read its log, then repeat the call.',
  });

const unproven = ({ host }: URL) =>
  new WaybillError('server_unproven', {
    message: `What listens at ${host} did not prove that it knows this token, so the token was not sent.`,
    hint: 'Nothing was done. The token is wrong, revoked or expired, or another program has the port. Tell the operator.',
  });

const unanswered = () =>
  new WaybillError('outcome_unknown', {
    message: 'The message was sent, and no answer came. It may have taken effect.',
    hint: 'Retry with the same idempotency key. A new key could pay twice.',
  });

function dial({ protocol, hostname, port }: URL): Socket {
  // No name is looked up: `localhost` is where the server listens.
  if (protocol === 'http:')
    return connect({ host: hostname === '[::1]' ? '::1' : '127.0.0.1', port: Number(port || 80) });
  const host = hostname.replace(/^\[|\]$/g, '');
  // Not left to NODE_TLS_REJECT_UNAUTHORIZED.
  return connectTls({
    host,
    port: Number(port || 443),
    servername: isIP(host) ? undefined : host,
    rejectUnauthorized: true,
  });
}

/** Over plain HTTP, the server shows on this same connection that it knows the token. */
async function prove({ url, token }: Target, socket: Socket, agent: Agent): Promise<void> {
  await once(socket, 'connect');
  const ends = endsOf(socket, 'client');
  const challenge = challengeFor(WAYBILL_PROOF, token);
  const proof = await ask(url, agent, { headers: challenge.headers });
  if (proof.statusCode === 503) throw unreachable(url);
  if (proof.statusCode !== 204 || !challenge.isAnswered(proof.headers[WAYBILL_PROOF.answerHeader], ends))
    throw unproven(url);
  await text(proof);
}

/** Over TLS its certificate is the proof, which also holds through a proxy. */
async function verify({ url }: Target, socket: Socket): Promise<void> {
  await once(socket, 'connect');
  await once(socket, 'secureConnect').catch((error: unknown) => {
    throw new WaybillError('server_unproven', {
      message: `What listens at ${url.host} has no certificate that is trusted here (${systemCode(error)}), so the token was not sent.`,
      hint: 'Nothing was done. For a private authority, name its certificate in NODE_EXTRA_CA_CERTS.',
    });
  });
}

/** Sends the token on a new connection, and only once the server has proved itself on that same one. */
export async function postProven(target: Target, post: Post): Promise<Answer> {
  const { url, token } = target;
  const socket = dial(url);
  const agent = new OneSocket(socket);
  const drop = () => socket.destroy(new Error('dropped'));
  let deadline = setTimeout(drop, HTTP_LIMITS.requestMs);
  let failure = unreachable(url);
  socket.on('error', () => undefined);
  post.signal?.addEventListener('abort', drop);
  try {
    post.signal?.throwIfAborted();
    await (url.protocol === 'https:' ? verify(target, socket) : prove(target, socket, agent));
    failure = unanswered();
    clearTimeout(deadline);
    deadline = setTimeout(drop, HTTP_LIMITS.relayMs);
    const headers = { ...post.headers, authorization: `Bearer ${token}` };
    const reply = await ask(url, agent, { ...post, headers });
    const sessionId = reply.headers['mcp-session-id']?.toString();
    return { status: reply.statusCode ?? 0, sessionId, body: await text(reply) };
  } catch (error) {
    throw error instanceof WaybillError ? error : failure;
  } finally {
    clearTimeout(deadline);
    post.signal?.removeEventListener('abort', drop);
    socket.destroy();
  }
}
