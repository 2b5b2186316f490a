import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** A loopback relay that lets the first transaction reach the node, and calls `onSend` in place of replying. */
export async function startTripwire(nodeUrl: string, onSend: () => void) {
  let tripped = false;
  const server = createServer(async (request, response) => {
    try {
      const body = await text(request);
      const headers = { 'content-type': 'application/json' };
      const reply = await (await fetch(nodeUrl, { method: 'POST', headers, body })).text();
      if (tripped || !body.includes('eth_sendRawTransaction')) {
        response.end(reply);
        return;
      }
      tripped = true;
      onSend();
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
