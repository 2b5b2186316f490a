import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/** An HTTP server on loopback, until the test ends. A handler that fails fails the run, unless nobody awaits it. */
export async function startHttp(handle) {
  const server = createServer(async (request, response) => {
    try {
      await handle(request, response);
    } catch (error) {
      // A caller may be killed halfway through its request. Once the test has ended, its node and files are gone.
      if (!request.socket.destroyed && server.listening) throw error;
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(stop);
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, stop };
}
