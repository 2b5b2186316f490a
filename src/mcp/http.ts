import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { type Exposure, isLoopback, ON_LOOPBACK } from '../config/exposure.js';
import { HTTP_LIMITS, type HttpLimits, mcpUrl } from '../config/http-limits.js';
import { systemCode, toWaybillError, WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import type { Context } from '../tools/tool.js';
import type { Arrival } from '../util/http-server.js';
import { Connections } from './http-connections.js';
import { Endpoint } from './http-endpoint.js';
import { Refusal, send } from './http-refusal.js';
import type { Served } from './server.js';
import { errorReply, RPC_ERROR } from './wire.js';

/**
 * Serves `prefix` and the paths under it, once the `Host` is ours and the body's declared length is within the
 * limit. Checking the `Origin` and the caller is the route's own job.
 */
interface Route {
  prefix: string;
  handle(request: IncomingMessage, response: ServerResponse, arrival: Arrival): void | Promise<void>;
}

interface HttpOptions {
  /** 0 takes a free one. */
  port: number;
  exposure?: Exposure;
  routes?: readonly Route[];
  /** Where a browser that opens the bare address is sent. */
  frontPage?: string;
  limits?: Partial<HttpLimits>;
}

interface HttpServer {
  /** Of `/mcp`. */
  url: string;
  port: number;
  /** Answers the calls in progress, then drops every connection. */
  close(): Promise<void>;
}

/** The server's own origins, as this request can see them. Loopback's names count only for a caller on this machine. */
function ownOrigins({ socket }: IncomingMessage, { publicUrl, tls }: Exposure): URL[] {
  const names = isLoopback(socket.remoteAddress) ? ['127.0.0.1', 'localhost', '[::1]'] : [];
  const local = names.map((name) => `${tls ? 'https' : 'http'}://${name}:${socket.localPort}`);
  return [...(publicUrl ? [publicUrl] : []), ...local].map((origin) => new URL(origin));
}

/** Any other host name may be a DNS rebinding attack. Clients may leave out the usual port. */
const isHostOf = ({ host, port, protocol }: URL, given = '') =>
  [host, ...(port ? [] : [`${host}:${protocol === 'https:' ? 443 : 80}`])].includes(given.toLowerCase());

/** A proxy's word on the scheme is believed only to refuse. */
function checkEncrypted({ headers }: IncomingMessage, { publicUrl }: Exposure): void {
  const schemes = String(headers['x-forwarded-proto'] ?? '')
    .toLowerCase()
    .split(/\s*,\s*/);
  if (publicUrl?.startsWith('https:') && schemes.includes('http'))
    throw new Refusal(
      403,
      `This request reached the proxy in clear. Use ${publicUrl}, and replace any token that it carried.`,
    );
}

const covers = (prefix: string, path: string) =>
  path === prefix || path.startsWith(prefix.endsWith('/') ? prefix : `${prefix}/`);

function checkSize({ headers }: IncomingMessage): void {
  if (headers['transfer-encoding']) throw new Refusal(411, 'Send the body whole, with a Content-Length.');
  if (Number(headers['content-length']) > LIMITS.messageBytes)
    throw new Refusal(413, `The body is longer than ${LIMITS.messageBytes} bytes.`);
}

/** For a connection that has no request to answer. */
function dropWith(socket: Duplex, status: number): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`;
  if (socket.writable) socket.write(head);
  socket.destroy();
}

function portUnavailable(port: number, error: unknown): WaybillError {
  const isTaken = systemCode(error) === 'EADDRINUSE';
  return new WaybillError('port_unavailable', {
    message: isTaken
      ? `Port ${port} is already in use.`
      : `Port ${port} cannot be listened on (${systemCode(error)}).`,
    hint: `${isTaken ? 'Stop what is using it, which may be another `waybill serve` or Citrate Core, or choose' : 'Choose'} another with --port.`,
  });
}

export async function serveHttp(context: Context, served: Served, options: HttpOptions): Promise<HttpServer> {
  const limits = { ...HTTP_LIMITS, ...options.limits };
  const { exposure = ON_LOOPBACK } = options;
  const endpoint = new Endpoint(context, served, limits);
  const connections = new Connections(limits.connections);
  const mcp: Route['handle'] = (request, response, arrival) => {
    // Only browsers send one.
    const origin = request.headers.origin?.toLowerCase();
    if (origin !== undefined && !arrival.origins.includes(origin))
      throw new Refusal(403, 'Pages of another origin may not call this server.');
    return endpoint.handle(request, response, arrival);
  };
  let lastFault: string | undefined;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
    checkSize(request);
    const path = request.url?.split('?')[0] ?? '';
    if (path === '/' && request.method === 'GET' && options.frontPage)
      return void response.writeHead(302, { location: options.frontPage }).end();
    const route =
      path === '/mcp' ? { handle: mcp } : options.routes?.find(({ prefix }) => covers(prefix, path));
    if (!route) throw new Refusal(404, 'There is nothing here. MCP is served at /mcp.');
    const { socket, headers } = request;
    const own = ownOrigins(request, exposure);
    if (!own.some((url) => isHostOf(url, headers.host))) {
      const local = `127.0.0.1:${socket.localPort}, or localhost with that port`;
      throw new Refusal(
        421,
        `The Host must be ${exposure.publicUrl ? "that of the server's public URL" : local}.`,
      );
    }
    checkEncrypted(request, exposure);
    const noteAuthenticated = () => connections.noteAuthenticated(socket);
    await route.handle(request, response, { origins: own.map(({ origin }) => origin), noteAuthenticated });
  }

  /** The caller may be anybody, so only the operator's terminal gets the fault's own words. */
  function refusalFor(thrown: unknown): Refusal {
    if (thrown instanceof Refusal) return thrown;
    const { code, message } = toWaybillError(thrown);
    if (message !== lastFault) context.engine.parts.report(`A request failed (${code}): ${message}`);
    lastFault = message;
    const status = code === 'internal_error' ? 500 : 503;
    return new Refusal(status, `The server cannot answer (${code}). Its log says why.`, { data: { code } });
  }

  const timing = {
    maxHeaderSize: limits.headerBytes,
    headersTimeout: limits.requestMs,
    requestTimeout: limits.requestMs,
    connectionsCheckingInterval: Math.ceil(limits.requestMs / 15),
  };
  const server = exposure.tls
    ? (await import('node:https')).createServer({
        ...timing,
        ...exposure.tls,
        handshakeTimeout: limits.requestMs,
      })
    : createServer(timing);
  server.on('request', (request: IncomingMessage, response: ServerResponse) =>
    handle(request, response).catch((thrown: unknown) => {
      if (request.socket.destroyed) return;
      const { status, message, more } = refusalFor(thrown);
      if (response.headersSent) response.destroy();
      else send(response, status, errorReply(null, RPC_ERROR.server, message, more.data), more.headers);
    }),
  );
  server.on('clientError', (error, socket) =>
    dropWith(socket, systemCode(error) === 'ERR_HTTP_REQUEST_TIMEOUT' ? 408 : 400),
  );
  server.on('connection', (socket: Socket) => {
    if (!socket.remoteAddress || !exposure.admits(socket.remoteAddress)) dropWith(socket, 403);
    else if (!connections.add(socket)) dropWith(socket, 503);
  });
  await once(server.listen(options.port, exposure.host), 'listening').catch(async (error: unknown) => {
    await endpoint.close();
    throw portUnavailable(options.port, error);
  });
  const { port } = server.address() as AddressInfo;
  const local = exposure.host === '::1' ? `http://[::1]:${port}/mcp` : mcpUrl(port);
  return {
    port,
    url: exposure.publicUrl ? `${exposure.publicUrl}/mcp` : local,
    async close() {
      const closed = once(server.close(), 'close');
      await endpoint.close();
      connections.dropAll();
      await closed;
    },
  };
}
