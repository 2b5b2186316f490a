import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { HTTP_LIMITS, type HttpLimits, mcpUrl } from '../config/http-limits.js';
import { systemCode, toWaybillError, WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import type { Context } from '../tools/tool.js';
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
  handle(request: IncomingMessage, response: ServerResponse): void | Promise<void>;
}

interface HttpOptions {
  /** 0 takes a free one. */
  port: number;
  routes?: readonly Route[];
  limits?: Partial<HttpLimits>;
}

interface HttpServer {
  /** Of `/mcp`. */
  url: string;
  /** Answers the calls in progress, then drops every connection. */
  close(): Promise<void>;
}

/** Any other host name may be a DNS rebinding attack. Clients leave out port 80. */
const isOurs = (host: string | undefined, port: number | undefined) =>
  ['127.0.0.1', 'localhost', '[::1]'].some((name) =>
    [`${name}:${port}`, ...(port === 80 ? [name] : [])].includes(host?.toLowerCase() ?? ''),
  );

/** True too when there is no `Origin`, as for any client that is not a browser. */
const hasOwnOrigin = ({ headers: { origin }, socket }: IncomingMessage): boolean =>
  origin === undefined || isOurs(/^http:\/\/(.*)$/i.exec(origin)?.[1], socket.localPort);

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

/** Listens on loopback only. */
export async function serveHttp(context: Context, served: Served, options: HttpOptions): Promise<HttpServer> {
  const limits = { ...HTTP_LIMITS, ...options.limits };
  const endpoint = new Endpoint(context, served, limits);
  const mcp: Route['handle'] = (request, response) => {
    if (!hasOwnOrigin(request)) throw new Refusal(403, 'Pages of another origin may not call this server.');
    return endpoint.handle(request, response);
  };
  let connections = 0;
  let lastFault: string | undefined;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff');
    checkSize(request);
    const path = request.url?.split('?')[0] ?? '';
    const route =
      path === '/mcp' ? { handle: mcp } : options.routes?.find(({ prefix }) => covers(prefix, path));
    if (!route) throw new Refusal(404, 'There is nothing here. MCP is served at /mcp.');
    const { localPort } = request.socket;
    if (!isOurs(request.headers.host, localPort))
      throw new Refusal(421, `The Host must be 127.0.0.1:${localPort}, or localhost with that port.`);
    await route.handle(request, response);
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

  const server = createServer(
    {
      maxHeaderSize: limits.headerBytes,
      headersTimeout: limits.requestMs,
      requestTimeout: limits.requestMs,
      connectionsCheckingInterval: Math.ceil(limits.requestMs / 15),
    },
    (request, response) =>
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
  server.on('connection', (socket) => {
    if (connections >= limits.connections) return dropWith(socket, 503);
    connections++;
    socket.once('close', () => connections--);
  });

  await once(server.listen(options.port, '127.0.0.1'), 'listening').catch(async (error: unknown) => {
    await endpoint.close();
    throw portUnavailable(options.port, error);
  });
  return {
    url: mcpUrl((server.address() as AddressInfo).port),
    async close() {
      const closed = once(server.close(), 'close');
      await endpoint.close();
      server.closeAllConnections();
      await closed;
    },
  };
}
