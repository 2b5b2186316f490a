import { createHash, createHmac, randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { startHttp } from '../http.js';

const WRITES = ['cluster_join', 'cluster_share', 'invite_create', 'invite_revoke', 'anchor_propose'];

/**
 * A double of Citrate Core's node server, written from its description: one request on a connection, the v1 proof,
 * sessions, and a queue in memory. `reads` holds the answers of its read tools.
 */
export async function startCore() {
  const token = `cnmcp_${randomBytes(32).toString('hex')}`;
  const core = { token, knows: token, reads: {}, calls: [], bearers: [], queue: [], hangsUpOn: undefined };
  const sessions = new Set();
  let clock = 1;

  function run({ name, arguments: input }) {
    core.calls.push({ name, input });
    if (name === 'request_status') return core.queue.find(({ id }) => id === input.id);
    if (!WRITES.includes(name)) return core.reads[name];
    return { requestId: core.enqueue(name, input).id, state: 'pending', summary: name, next: 'Wait.' };
  }

  function answer(headers, body) {
    const challenge = headers['x-citrate-identity-challenge'];
    if (challenge && !headers.authorization) {
      const proof = createHmac('sha256', createHash('sha256').update(core.knows).digest())
        .update('citrate-node-mcp/identity/v1')
        .update(Buffer.from(challenge, 'hex'));
      return [204, { 'x-citrate-identity': `${'0'.repeat(64)},${proof.digest('hex')}` }];
    }
    core.bearers.push(headers.authorization);
    if (headers.authorization !== `Bearer ${core.knows}`) return [401];
    const { id, method, params } = JSON.parse(body);
    const reply = (result, more) => [200, more, JSON.stringify({ jsonrpc: '2.0', id, result })];
    if (method === 'initialize') {
      const session = randomBytes(16).toString('hex');
      sessions.add(session);
      return reply({ protocolVersion: params.protocolVersion }, { 'mcp-session-id': session });
    }
    if (!sessions.has(headers['mcp-session-id'])) return [404];
    if (id === undefined) return [202];
    const value = run(params);
    if (params.name === core.hangsUpOn) return undefined;
    const content = [{ type: 'text', text: value ? JSON.stringify(value) : `Not found.\x1b[2J ${token}` }];
    return reply({ content, structuredContent: value, isError: !value });
  }

  const { url, stop } = await startHttp(async (request, response) => {
    const reply = answer(request.headers, await text(request));
    if (!reply) return request.socket.destroy();
    const [status, headers, body] = reply;
    response
      .writeHead(status, { connection: 'close', 'content-type': 'application/json', ...headers })
      .end(body);
  });

  return Object.assign(core, {
    url: `${url}/mcp`,
    stop,
    enqueue(kind, input) {
      core.queue.push({
        id: `mcpr-${core.queue.length + 1}`,
        kind,
        input,
        state: 'pending',
        createdMs: clock++,
      });
      return core.queue.at(-1);
    },
    /** As its member would, of the latest request. */
    decide: (fields) => Object.assign(core.queue.at(-1), fields),
    restart() {
      sessions.clear();
      core.queue = [];
    },
  });
}
