import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import * as z from 'zod';
import { newHome } from '../../src/app/product.js';
import { openSession } from '../../src/app/session.js';
import { loadToolsets, servedBy } from '../../src/app/toolsets.js';
import { createConnectToken, revokeConnectToken } from '../../src/engine/admin/connect-tokens.js';
import { serveHttp } from '../../src/mcp/http.js';
import { makeHome } from './home.js';

export const message = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });

export const REVISION = '2026-07-28';

/** A request that names its revision, as a line and as the headers that go with it over HTTP. */
export function stateless(id, method, params = {}, revision = REVISION) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': revision,
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': { name: 'no-handshake', version: '1' },
  };
  return {
    line: message(id, method, { ...params, _meta }),
    headers: { 'mcp-protocol-version': revision, 'mcp-method': method, 'mcp-name': params.name },
  };
}

export const INITIALIZE = message(0, 'initialize', {
  protocolVersion: '2025-06-18',
  capabilities: {},
  clientInfo: { name: 'by-hand', version: '1' },
});

/** One request with exactly these headers, which `fetch` would not allow. An undefined one is left out. */
export async function ask(url, { method = 'POST', headers = {}, body = '', signal } = {}) {
  const given = Object.entries({ 'content-type': 'application/json', ...headers });
  const sent = request(url, {
    method,
    headers: Object.fromEntries(given.filter(([, value]) => value !== undefined)),
    signal,
  });
  const [response] = await once(sent.end(body), 'response');
  const reply = await text(response);
  return { status: response.statusCode, headers: response.headers, json: reply && JSON.parse(reply) };
}

/** The HTTP server in this process, where limits can be small. Its `wait` tool lasts until the wait is ended. */
export async function serveHere({ resources = [], tools = [], ...options } = {}) {
  const home = makeHome();
  const reports = [];
  const session = await openSession(
    newHome(home.env, (line) => reports.push(line)),
    { kind: 'library' },
    'adopt',
  );
  onTestFinished(() => session.close());
  const waits = [];
  const wait = {
    name: 'wait',
    connectTokens: 'all',
    description: 'Waits.',
    input: z.strictObject({}),
    annotations: { readOnlyHint: true },
    async run({ signal, actor }) {
      waits.push(signal);
      if (!signal.aborted) await once(signal, 'abort');
      return { actor };
    },
  };
  const absent = { ...wait, name: 'absent', isOffered: async () => false };
  const served = servedBy([
    ...(await loadToolsets(['wallet'])),
    { tools: [wait, absent, ...tools], resources },
  ]);
  let server = await serveHttp(session, served, { port: 0, ...options });
  onTestFinished(() => server.close());
  const { url, port } = server;

  /** A new token, and requests that bear it. */
  async function caller(name = 'agent', terms = {}) {
    const { bearer } = await createConnectToken(session.engine, session.actor, {
      name,
      readOnly: false,
      ...terms,
    });
    const post = (body, headers, more) =>
      ask(url, { body, headers: { authorization: `Bearer ${bearer}`, ...headers }, ...more });
    async function open() {
      const id = (await post(INITIALIZE)).headers['mcp-session-id'];
      const inSession = (body, headers, more) => post(body, { 'mcp-session-id': id, ...headers }, more);
      return {
        id,
        post: inSession,
        ping: async () => (await inSession(message(1, 'ping'))).status,
        wait: (callId = 2, more = {}) => inSession(message(callId, 'tools/call', { name: 'wait' }), {}, more),
      };
    }
    function postStateless(method, params, { revision, headers: changed, ...more } = {}) {
      const { line, headers } = stateless(1, method, params, revision);
      return post(line, { ...headers, ...changed }, more);
    }
    return {
      bearer,
      post,
      postStateless,
      open,
      revoke: () => revokeConnectToken(session.engine, session.actor, name),
    };
  }

  return {
    home,
    url,
    port,
    reports,
    waits,
    caller,
    stop: () => server.close(),
    async start() {
      server = await serveHttp(session, served, { ...options, port });
    },
  };
}
