import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { GnoChain } from './chain.js';
import { startSite } from './site.js';

const BLOCK_MS = 100;
const IDLE_BLOCK_MS = 1000;

/**
 * A `GnoChain` on loopback, which makes blocks by itself until `pause()`.
 * - `node.requests` holds each JSON-RPC request, batched or not, and `node.asked(method)` those of one method.
 * - `node.intercept = (request, answer) => …` stands before the node. It gives the reply, or `'hang up'`, and may be
 *   async. The node sees the request only if `answer()` is called.
 * - `node.skip(seconds)` moves the chain's clock on.
 */
export async function startGnoNode({ chainId = 'dev' } = {}) {
  let [paused, aheadMs] = [false, 0];
  const node = new GnoChain({ chainId, now: () => Date.now() + aheadMs, salt: randomUUID() });
  const site = await startSite(async ({ body }) => {
    const asked = JSON.parse(body || '{}');
    const requests = [asked].flat();
    node.requests.push(...requests);
    const replies = await Promise.all(
      requests.map((request) => node.intercept(request, () => node.handle(request))),
    );
    if (replies.includes('hang up')) return 'hang up';
    return {
      headers: { 'content-type': 'application/json' },
      body: Array.isArray(asked) ? replies : replies[0],
    };
  });
  const timer = setInterval(() => {
    if (!paused && (node.pool.length > 0 || node.now() - node.blocks.at(-1).time >= IDLE_BLOCK_MS))
      node.mine();
  }, BLOCK_MS);
  onTestFinished(() => clearInterval(timer));

  return Object.assign(node, {
    url: site.url,
    port: site.port,
    stop: site.stop,
    requests: [],
    asked: (method) => node.requests.filter((request) => request.method === method),
    intercept: (_request, answer) => answer(),
    /** Intercepts the next request for `method` alone. Resolves once `act(answer, request)` has given its reply. */
    once: (method, act) =>
      new Promise((resolve) => {
        const usual = node.intercept;
        node.intercept = async (request, answer) => {
          if (request.method !== method) return usual(request, answer);
          node.intercept = usual;
          const reply = await act(answer, request);
          resolve(request);
          return reply;
        };
      }),
    /** The node acts on the next such request, and the caller never hears of it. */
    loseReply: (method) =>
      node.once(method, (answer) => {
        answer();
        return 'hang up';
      }),
    pause() {
      paused = true;
    },
    resume() {
      paused = false;
    },
    skip(seconds) {
      aheadMs += seconds * 1000;
      node.mine([]);
    },
  });
}
