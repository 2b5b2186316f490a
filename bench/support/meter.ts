import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { httpTransport } from '../../src/chains/rpc/transport.js';
import type { Scope } from './scope.js';

export interface Exchange {
  methods: string[];
  /** One more than the deepest exchange that had been answered when this one began. */
  depth: number;
}

export interface Meter {
  url: string;
  /** The HTTP requests that begin while `work` runs. */
  during(work: () => Promise<unknown>): Promise<Exchange[]>;
}

/** Stands before a node and notes what passes. `latencyMs` keeps requests that leave together from seeming sequential. */
export async function startMeter(scope: Scope, nodeUrl: string, latencyMs = 0): Promise<Meter> {
  const node = httpTransport(new URL(nodeUrl));
  let log = { exchanges: [] as Exchange[], answered: 0 };
  const server = createServer(async (request, response) => {
    const [current, depth] = [log, log.answered + 1];
    try {
      const body = await text(request);
      const calls: { method: string }[] = [JSON.parse(body)].flat();
      current.exchanges.push({ methods: calls.map(({ method }) => method), depth });
      const [reply] = await Promise.all([node.post(body, 30_000), sleep(latencyMs)]);
      current.answered = Math.max(current.answered, depth);
      response.writeHead(reply.status).end(reply.body);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => {
    server.close().closeAllConnections();
    node.close();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async during(work) {
      log = { exchanges: [], answered: 0 };
      await work();
      return [...log.exchanges];
    },
  };
}
