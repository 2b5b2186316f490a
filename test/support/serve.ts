import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { callsOf } from './calls.js';

/** The official client over HTTP, with `call`, `attempt` and `refusal` as on stdio. `token` is the bearer. */
export async function httpClient(url, token, name = 'test-agent') {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit });
  const client = new Client({ name, version: '1.0.0' });
  onTestFinished(() => client.close());
  await client.connect(transport);
  return { client, transport, ...callsOf(client), close: () => client.close() };
}

/** `waybill serve` for a home, on a port that the system picks unless one is given. */
export async function startServe(home, { tools, port = 0, args = [], ...options } = {}) {
  const { child, output, done } = home.start(
    ['serve', '--json', '--port', `${port}`, ...(tools ? ['--tools', tools] : []), ...args],
    options,
  );
  while (!output.stdout.includes('\n')) {
    const ended = await Promise.race([once(child.stdout, 'data').then(() => undefined), done]);
    if (ended) throw new Error(`the server did not start: ${ended.stderr}`);
  }
  const printed = JSON.parse(output.stdout.split('\n')[0]);
  const { url } = printed;
  return {
    ...printed,
    origin: new URL(url).origin,

    output,
    connect: (token, name) => httpClient(url, token, name),
    /** The official client, through `waybill relay`. */
    relay: (token) => home.server({ args: ['relay'], env: { WAYBILL_URL: url, WAYBILL_TOKEN: token } }),
    /** Gives the exit code and the output. */
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return done;
    },
  };
}
