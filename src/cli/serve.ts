import { once } from 'node:events';
import { loadToolsets } from '../app/toolsets.js';
import { type CallLogOptions, callLog } from '../features/gno/call-log.js';
import type { GnoOptions } from '../features/gno/host.js';
import { assertServiceFiles } from '../features/node/settings.js';
import type { Cli } from '../tools/commands/cli.js';
import { EXIT } from '../tools/commands/exit.js';

type Options = GnoOptions & CallLogOptions & { ephemeral?: boolean };

async function open(cli: Cli, toolsets: readonly string[], { ephemeral, ...gno }: Options) {
  const options = { watch: true, ephemeral, actor: { kind: 'mcp' } } as const;
  if (toolsets.includes('node')) assertServiceFiles(cli.home.settings().services);
  const servesGno = toolsets.includes('gno');
  const session = await (servesGno ? cli.openGno('adopt', gno, options) : cli.open('adopt', options));
  const onCall = servesGno ? callLog(cli.home, gno) : undefined;
  return { session, served: { ...(await loadToolsets(toolsets)), onCall } };
}

/** Serves toolsets on stdio until the client goes. */
export async function serve(cli: Cli, toolsets: readonly string[], options: Options = {}): Promise<number> {
  const stop = cli.interrupted;
  const [{ session, served }, { serveStdio }] = await Promise.all([
    open(cli, toolsets, options),
    import('../mcp/stdio.js'),
  ]);
  await serveStdio(session, served, { input: process.stdin, output: process.stdout }, stop);
  return EXIT.done;
}

/** Serves toolsets over HTTP until Ctrl-C. */
export async function serveOnPort(
  cli: Cli,
  toolsets: readonly string[],
  { port, requestsPerMinute }: { port: number; requestsPerMinute: number },
): Promise<number> {
  const { terminal, interrupted: stop } = cli;
  const [{ session, served }, { serveHttp }, { openConsole }] = await Promise.all([
    open(cli, toolsets, {}),
    import('../mcp/http.js'),
    import('../console/index.js'),
  ]);
  const operatorConsole = await openConsole(cli.home, session);
  const server = await serveHttp(session, served, {
    port,
    routes: operatorConsole.routes,
    limits: { requestsPerMinute },
  });
  try {
    const { url } = server;
    const consoleUrl = operatorConsole.start(url);
    await terminal.row({ url, consoleUrl, toolsets }, url);
    terminal.err([
      `Serving ${toolsets.join(', ')} to connect tokens, which \`waybill token create\` makes. Ctrl-C stops the server.`,
      `The operator's console is at ${consoleUrl}`,
    ]);
    if (!stop.aborted) await once(stop, 'abort');
    return EXIT.done;
  } finally {
    await Promise.all([server.close(), operatorConsole.close()]);
  }
}
