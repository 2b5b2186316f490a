import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { startHttp } from '../http.js';

export const SEND = 'eth_sendRawTransaction';

// Besides `{ result }`, a rule may answer with any of these. The last three befall the whole batch.
export const rpcError = (message) => ({ error: { code: -32000, message } });
export const httpError = (status, headers = {}) => ({
  wire: (response) => response.writeHead(status, headers).end('<html>Try later</html>'),
});
export const RESET = { wire: (response) => response.socket?.resetAndDestroy() };
export const SILENCE = { wire: () => {} };

/** Narrows a rule to one method. */
export const on = (method, rule) => (call, next) => (call.method === method ? rule(call, next) : next(call));

/** Narrows a rule to the first call that reaches it. */
export function firstTime(rule) {
  let seen = 0;
  return (call, next) => (seen++ === 0 ? rule(call, next) : next(call));
}

/**
 * A JSON-RPC proxy on loopback. Each call of a batch passes the rules, newest first, on its way to `target`.
 * A rule is `(call, next) => answer`.
 */
export async function startProxy(target) {
  const agent = new Agent({ keepAlive: true });
  let rules = [];
  const proxy = {
    /** May be pointed at another node at any time. */
    target,
    calls: [],
    /** The signed bytes of every send, in the order they came. */
    sent: () => proxy.calls.filter(({ method }) => method === SEND).map(({ params }) => params[0]),
    /** Returns the function that lifts the rule. */
    use(rule) {
      rules = [rule, ...rules];
      return () => {
        rules = rules.filter((each) => each !== rule);
      };
    },
  };

  async function forward({ method, params }) {
    const outgoing = request(proxy.target, {
      method: 'POST',
      agent,
      headers: { 'content-type': 'application/json' },
    });
    outgoing.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
    const [response] = await once(outgoing, 'response');
    return json(response);
  }

  const pass = ([rule, ...rest], call) =>
    rule ? rule(call, (changed) => pass(rest, changed)) : forward(call).catch(() => Promise.reject(RESET));

  // When the node has gone, a rule that awaits it goes no further.
  const answer = async (call) => {
    try {
      return await pass(rules, call);
    } catch (error) {
      if (error === RESET) return RESET;
      throw error;
    }
  };

  async function serve(incoming, response) {
    const body = await json(incoming);
    const calls = [body].flat();
    proxy.calls.push(...calls.map((call) => ({ ...call, at: performance.now() })));
    const answers = await Promise.all(calls.map(answer));
    const broken = answers.find(({ wire }) => wire);
    if (broken) return broken.wire(response);
    const replies = answers.map((each, index) => ({ ...each, jsonrpc: '2.0', id: calls[index].id }));
    // A node may answer a batch in any order.
    response.end(JSON.stringify(Array.isArray(body) ? replies.reverse() : replies[0]));
  }

  onTestFinished(() => agent.destroy());
  const { url } = await startHttp(serve);
  return Object.assign(proxy, { url });
}
