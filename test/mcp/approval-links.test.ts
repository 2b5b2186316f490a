import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { BIN } from '../support/home.js';
import { SIGNED, startOffice } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { REVISION } from '../support/serve-here.js';

const WAYS = ['stdio', 'http', 'relay'].flatMap((way) => [
  [way, 'legacy'],
  [way, { pin: REVISION }],
]);

test.for(WAYS)(
  'over %s, with %j, a client that takes links is offered one for a request that waits, once',
  async ([way, mode]) => {
    const { home, recipient, events } = await startOffice({ top: 'public_url = "http://localhost:47204"' });
    const { token } = await home.json(['token', 'create', 'agent', '--budget', '0.05ETH'], SIGNED);
    const url =
      way !== 'stdio' && `http://127.0.0.1:${(await startServe(home, { tools: 'payments' })).port}/mcp`;
    const spawned = (command, env) =>
      new StdioClientTransport({ command: process.execPath, args: [BIN, command], env, stderr: 'ignore' });
    const transport = {
      stdio: () => spawned('mcp', home.env),
      http: () =>
        new StreamableHTTPClientTransport(new URL(url), {
          requestInit: { headers: { authorization: `Bearer ${token}` } },
        }),
      relay: () => spawned('relay', { WAYBILL_URL: url, WAYBILL_TOKEN: token }),
    }[way]();
    const client = new Client(
      { name: 'agent', version: '1' },
      { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode } },
    );
    const offered = [];
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      offered.push(params.url);
      return { action: 'accept' };
    });
    onTestFinished(() => client.close());
    await client.connect(transport);
    const pay = async (idempotencyKey, amount) =>
      (
        await client.callTool({
          name: 'pay',
          arguments: { to: recipient, amount, asset: 'native', idempotencyKey },
        })
      ).structuredContent;

    await pay('small', '0.01');
    const request = await pay('large', '0.5');
    expect(await pay('large', '0.5')).toMatchObject({ requestId: request.requestId, waiting: 'operator' });
    await expect
      .poll(() => offered)
      .toEqual([`http://localhost:47204/console#/requests/${request.requestId}`]);
    expect(events(request)).toEqual(['Simulated', 'OperatorAsked']);
  },
);
