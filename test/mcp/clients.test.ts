import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as OldHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { callsOf } from '../support/calls.js';
import { REVISION } from '../support/serve-here.js';
import { paymentsIn, startWay, WAYS } from '../support/serve-ways.js';
import { payer } from '../support/world.js';

const INFO = { name: 'typescript-agent', version: '1.0.0' };

const current = (mode) => ({
  client: new Client(INFO, { versionNegotiation: { mode } }),
  Stdio: StdioClientTransport,
  Http: StreamableHTTPClientTransport,
});

/** Each client, and the revision that it must end up on. The first major version does not say. */
const CLIENTS = {
  'pinned to the new revision': [() => current({ pin: REVISION }), REVISION],
  'that negotiates': [() => current('auto'), REVISION],
  'of the first major version': [() => ({ client: new OldClient(INFO), Stdio: OldStdio, Http: OldHttp })],
};

test.for(Object.keys(CLIENTS).flatMap((kind) => WAYS.map((way) => [kind, way])))(
  'the TypeScript client %s pays once by %s, under its own name',
  async ([kind, way]) => {
    const world = await startWay(way);
    const { url, token } = world.target;
    const [make, revision] = CLIENTS[kind];
    const { client, Stdio, Http } = make();
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    onTestFinished(() => client.close());
    await client.connect(url ? new Http(new URL(url), { requestInit }) : new Stdio(world.target));
    const calls = callsOf(client);
    const agent = payer(calls, world.accountId, world.chain.id, world.recipient);

    const { tools } = await client.listTools();
    const paid = await agent.pay('invoice-1', { waitSeconds: 45 });
    const retried = await agent.send('invoice-1');

    expect(client.getNegotiatedProtocolVersion?.()).toBe(revision);
    expect(client.getInstructions()).toContain('execute_transaction');
    expect(tools.map(({ name }) => name)).toContain('simulate_transaction');
    expect([paid, retried]).toMatchObject(Array(2).fill({ requestId: paid.requestId, state: 'confirmed' }));
    expect(await paymentsIn(world)).toEqual({ received: 10n ** 16n, sent: 1, askedBy: [INFO.name] });
    expect(await calls.refusal('get_account', { id: 1 })).toMatchObject({ code: 'invalid_arguments' });
    await expect(calls.attempt('no_such_tool')).rejects.toMatchObject({
      code: -32602,
      data: { code: 'unknown_tool' },
    });
  },
);
