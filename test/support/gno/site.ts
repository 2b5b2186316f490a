import { text } from 'node:stream/consumers';
import { startHttp } from '../http.js';

/**
 * A web server on loopback that notes every request. `answer` gives `{ status, headers, body }`, where a body that
 * is no string is sent as JSON, or `'hang up'`. It can be replaced at any time, as `site.answer`.
 */
export async function startSite(answer) {
  const site = { answer, requests: [] };
  const server = await startHttp(async (request, response) => {
    const seen = { method: request.method, path: request.url, body: await text(request) };
    site.requests.push(seen);
    const reply = await site.answer(seen, request.headers);
    if (reply === 'hang up') return request.socket.destroy();
    const { status = 200, headers, body = '' } = reply;
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  return Object.assign(site, server);
}

export const redirectTo = (location, status = 302) => ({ status, headers: { location } });
