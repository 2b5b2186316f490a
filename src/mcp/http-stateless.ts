import type { IncomingMessage, ServerResponse } from 'node:http';
import { classifyInboundRequest, createMcpHandler, type JSONRPCMessage } from '@modelcontextprotocol/server';
import type { Context } from '../tools/tool.js';
import { Calls } from './calls.js';
import { instructionsFor } from './instructions.js';
import { type Served, serverFor } from './server.js';

/** Whether the body or a header names a revision that has no sessions, be it one that we speak or not. */
export const isStateless = ({ headers }: IncomingMessage, body: JSONRPCMessage): boolean =>
  classifyInboundRequest({
    httpMethod: 'POST',
    protocolVersionHeader: headers['mcp-protocol-version']?.toString(),
    body,
  }).kind !== 'legacy';

/** Only the protocol's own headers are passed on, and so never the connect token. */
function fetchRequest({ headers }: IncomingMessage, signal: AbortSignal): Request {
  const own = Object.entries(headers).flatMap(([name, value]): [string, string][] =>
    name.startsWith('mcp-') ? [[name, String(value)]] : [],
  );
  return new Request('http://127.0.0.1/mcp', {
    method: 'POST',
    headers: [['content-type', 'application/json'], ...own],
    signal,
  });
}

interface Exchange {
  context: Context;
  served: Served;
  message: JSONRPCMessage;
  request: IncomingMessage;
  response: ServerResponse;
}

async function answer({ context, served, message, request, response }: Exchange, calls: Calls) {
  // The SDK aborts a call's signal after every answer too, so no outcome would ever count as reported.
  const leaving = new AbortController();
  const gone = leaving.signal;
  if (response.closed) return;
  response.once('close', () => response.writableEnded || leaving.abort());
  const isDiscovery = 'method' in message && message.method === 'server/discover';
  const instructions = isDiscovery ? await instructionsFor(context, served.toolsets) : undefined;
  const handler = createMcpHandler(() => serverFor(context, served, { calls, instructions, gone }), {
    legacy: 'reject',
  });
  const reply = await handler.fetch(fetchRequest(request, gone), { parsedBody: message });
  // No stream stays open, since the server offers nothing to subscribe to.
  const body = await reply.text();
  const type = reply.headers.get('content-type');
  if (type) response.setHeader('content-type', type);
  response.statusCode = reply.status;
  response.end(body);
}

/** The requests in progress that belong to no session. Each has a server of its own. */
export class StatelessRequests {
  readonly #tokenIds = new Map<Calls, string>();

  get isEmpty(): boolean {
    return this.#tokenIds.size === 0;
  }

  async serve(tokenId: string, exchange: Exchange): Promise<void> {
    const calls = new Calls(exchange.served.onCall);
    this.#tokenIds.set(calls, tokenId);
    try {
      await calls.track(answer(exchange, calls));
    } finally {
      // A call whose client has gone is still running, and counts as in progress until it ends.
      await calls.settled();
      this.#tokenIds.delete(calls);
    }
  }

  /** Ends their waits, and resolves once they are answered. */
  async endAllBut(isKept: (tokenId: string) => boolean): Promise<void> {
    await Promise.all([...this.#tokenIds].map(([calls, tokenId]) => isKept(tokenId) || calls.end()));
  }
}
