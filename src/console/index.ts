import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Home } from '../config/home.js';
import { webhookSettings } from '../config/webhook.js';
import { ScanStore } from '../queries/books/scan-store.js';
import type { Session } from '../tools/session.js';
import { parseInput } from '../tools/tool.js';
import { type Arrival, bearerOf, disconnectSignal } from '../util/http-server.js';
import { CALLS, type Calls, type Parts } from './api.js';
import { ConsoleAuth, SignIn } from './auth.js';
import { readCall, refuse, send, sendError, sendJson } from './http.js';
import { serveMetrics } from './metrics.js';
import { receiversForPeople } from './notices/people.js';
import { Sender } from './notices/sender.js';
import { webhookReceiver } from './notices/webhook.js';

const API = '/console/api/';

// This module is bundled into dist/chunks.
const BUILT = new URL('../console/', import.meta.url);

const FILES = new Map([
  ['/console', { file: 'index.html', type: 'text/html; charset=utf-8' }],
  ['/console/', { file: 'index.html', type: 'text/html; charset=utf-8' }],
  ['/console/main.js', { file: 'main.js', type: 'text/javascript; charset=utf-8' }],
  ['/console/style.css', { file: 'style.css', type: 'text/css; charset=utf-8' }],
  ['/console/icon.svg', { file: 'icon.svg', type: 'image/svg+xml' }],
]);

async function answer(
  parts: Parts,
  name: string,
  request: IncomingMessage,
  response: ServerResponse,
  arrival: Arrival,
) {
  const body = await readCall(request, response, arrival);
  if (body === undefined) return;
  if (name === 'challenge') return sendJson(response, 200, await parts.auth.challenges.issue());
  if (name === 'signIn') return sendJson(response, 200, await parts.auth.signIn(parseInput(SignIn, body)));
  const session = await parts.auth.admit(bearerOf(request));
  arrival.noteAuthenticated();
  if (!Object.hasOwn(CALLS, name)) return refuse(response, 404, 'There is no such call.', 'Reload the page.');

  const actor = { kind: 'console', name: session.operator } as const;
  const context = {
    ...parts,
    session,
    actor,
    origin: request.headers.origin ?? '',
    signal: disconnectSignal(response),
  };
  // Each call checks its own input.
  sendJson(response, 200, await CALLS[name as keyof Calls](context, body as never));
}

async function serveConsole(
  parts: Parts,
  request: IncomingMessage,
  response: ServerResponse,
  arrival: Arrival,
) {
  const [path = ''] = (request.url ?? '').split('?');
  if (path.startsWith(API)) return answer(parts, path.slice(API.length), request, response, arrival);
  const asset = FILES.get(path);
  if (!asset) return refuse(response, 404, 'There is no such page.', 'The console is at /console.');
  send(response, 200, asset.type, await readFile(new URL(asset.file, BUILT)));
}

/** What `waybill serve` offers its operator: the page, the metrics and notices. */
export async function openConsole(home: Home, { engine }: Session) {
  const hook = webhookSettings(home.settings().webhook, home.env);
  const scans = new ScanStore(home.places);
  const receivers = [...(hook ? [webhookReceiver(hook)] : []), ...receiversForPeople(home, engine)];
  const senders = await Promise.all(receivers.map((receiver) => Sender.open(home, engine, receiver, scans)));
  const parts: Parts = { home, engine, scans, senders, auth: new ConsoleAuth(engine) };
  const page = (request: IncomingMessage, response: ServerResponse, arrival: Arrival) =>
    serveConsole(parts, request, response, arrival).catch((error: unknown) => sendError(response, error));
  // Anybody can reach this route, so errors are left to the server, which logs their text and does not send it.
  const metrics = (request: IncomingMessage, response: ServerResponse, arrival: Arrival) =>
    serveMetrics(parts, request, response, arrival);
  return {
    routes: [
      { prefix: '/console', handle: page },
      { prefix: '/metrics', handle: metrics },
    ],
    frontPage: '/console',
    /** Gives the page's address, once the server has one. */
    start(serverUrl: string): string {
      const { href } = new URL('/console', serverUrl);
      for (const sender of senders) sender.start(href);
      return href;
    },
    close: () => Promise.all(senders.map((sender) => sender.stop())),
  };
}
