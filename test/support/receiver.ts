import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Stands in for ntfy or Slack. It keeps what it answers with 200. */
export async function startPushService() {
  const service = { status: 200, posts: [], refused: 0 };
  const server = createServer(async (request, response) => {
    const post = { path: request.url, headers: request.headers, body: await json(request) };
    if (service.status === 200) service.posts.push(post);
    else service.refused++;
    response.writeHead(service.status).end('ok');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(service, { url: `http://127.0.0.1:${server.address().port}` });
}
