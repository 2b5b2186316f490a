import { json } from 'node:stream/consumers';
import { startHttp } from './http.js';

/** Stands in for ntfy or Slack. It keeps what it answers with 200. */
export async function startPushService() {
  const service = { status: 200, posts: [], refused: 0 };
  const { url } = await startHttp(async (request, response) => {
    const post = { path: request.url, headers: request.headers, body: await json(request) };
    if (service.status === 200) service.posts.push(post);
    else service.refused++;
    response.writeHead(service.status).end('ok');
  });
  return Object.assign(service, { url });
}
