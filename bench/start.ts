import { bundled } from './support/bundle.js';
import { startChain } from './support/chain.js';
import { type Env, makeHome, startServer } from './support/home.js';
import { alternate, elapsedMs, figure, type Measure } from './support/measure.js';
import { newAccount } from './support/payments.js';
import { scoped } from './support/scope.js';

const msToList = (env: Env, args?: string[]) =>
  scoped((scope) => elapsedMs(async () => (await startServer(scope, env, args)).client.listTools()));

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const chain = await startChain(scope);
    const { env } = makeHome(scope, chain.url);
    const server = await startServer(scope, env);
    await newAccount(server, chain);
    const listing = await server.client.listTools();
    await server.close();

    const oneTool = await bundled(scope, 'one-tool-server');
    const ms = await alternate(
      { rounds: quick ? 5 : 21, warmUp: 1 },
      { oneTool: () => msToList(env, [oneTool]), waybill: () => msToList(env) },
    );
    return [
      {
        measure: 'Spawn to `tools/list`',
        baseline: 'a bundled one-tool SDK server',
        value: ms.waybill / ms.oneTool,
        target: { atMost: 1.4 },
        detail: `${figure(ms.waybill)} and ${figure(ms.oneTool)} ms`,
      },
      {
        measure: 'Size of the default `tools/list`',
        value: Buffer.byteLength(JSON.stringify(listing)) / 1000,
        unit: 'KB',
        target: { atMost: 10 },
        detail: `${listing.tools.length} tools`,
      },
    ];
  });
