import { JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect } from 'vitest';

export const request = (id, method, params) => JSON.stringify({ jsonrpc: '2.0', id, method, params });

export const toolCall = (id, name, input) => request(id, 'tools/call', { name, arguments: input });

/** A ping whose innermost value is inside `depth` objects and arrays, at least 3. */
export const nestedPing = (id, depth) =>
  request(id, 'ping', { deep: '@' }).replace('"@"', `${'['.repeat(depth - 2)}0${']'.repeat(depth - 2)}`);

/** A ping of exactly `bytes` bytes. Clients write the id either first or last. */
export function longPing(id, bytes, idLast = false) {
  const rest = { jsonrpc: '2.0', method: 'ping', params: { pad: '@' } };
  const line = JSON.stringify(idLast ? { ...rest, id } : { id, ...rest });
  return line.replace('@', 'x'.repeat(bytes - line.length + 1));
}

function parseReply(line) {
  const reply = JSON.parse(line);
  // JSON-RPC answers with a null id, or a fraction, where the SDK's schema has neither.
  const isLegal = reply.id === null ? 'error' in reply : ['string', 'number'].includes(typeof reply.id);
  expect(isLegal && JSONRPCMessageSchema.safeParse({ ...reply, id: 0 }).success, line).toBe(true);
  return reply;
}

/** The stdio server with no client before it, once it has answered a first ping. */
export async function startWire(home) {
  const { child, output, done } = home.start(['mcp'], { stdin: null });
  const write = (bytes) => new Promise((resolve) => child.stdin.write(bytes, resolve));
  const lines = () => output.stdout.split('\n').slice(1, -1);
  await write(`${request('ready', 'ping')}\n`);
  await expect.poll(() => output.stdout || output.stderr).toContain('"ready"');
  return {
    child,
    done,
    write,
    send: (...messages) => write(`${messages.join('\n')}\n`),
    replies: () => lines().map(parseReply),
    /** Closes stdin, checks that the server ends cleanly, and gives all that it answered. */
    async finish() {
      child.stdin.end();
      const { code, stdout, stderr } = await done;
      expect({ code, stderr, last: stdout.at(-1) }).toEqual({ code: 0, stderr: '', last: '\n' });
      return lines().map(parseReply);
    },
  };
}
