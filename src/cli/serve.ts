import { once } from 'node:events';
import { loadToolsets, servedBy } from '../app/toolsets.js';
import type { Exposure } from '../config/exposure.js';
import type { Served } from '../mcp/server.js';
import type { Streams } from '../mcp/wire.js';
import type { Cli } from '../tools/commands/cli.js';
import { EXIT } from '../tools/commands/exit.js';
import type { SessionOptions } from '../tools/session.js';
import type { Attached, Toolset } from '../tools/toolset.js';

async function open(cli: Cli, toolsets: readonly Toolset[], options: SessionOptions = {}) {
  const prepared = toolsets.flatMap(({ prepare }) => prepare?.(cli.home) ?? []);
  const session = await cli.open('adopt', { ...options, watch: true, actor: { kind: 'mcp' } });
  const attached = prepared.map((attach) => attach(session.engine));
  const { context, ...hooks }: Attached = Object.assign({}, ...attached);
  const { publicUrl } = cli.home.settings();
  const links = publicUrl
    ? new (await import('../mcp/approval-links.js')).ApprovalLinks(`${publicUrl}/console`)
    : undefined;
  const served: Served = { ...servedBy(toolsets), ...hooks, links };
  return { session: { ...session, ...context, toolNames: served.tools.map(({ name }) => name) }, served };
}

/** Takes stdin and stdout for JSON-RPC. From now on, whatever else is written to stdout goes to stderr. */
export function takeStreams({ terminal }: Cli): Streams {
  const { stdin, stdout, stderr } = terminal.process;
  const write = stdout.write.bind(stdout);
  stdout.write = stderr.write.bind(stderr);
  return { input: stdin, output: stdout, write };
}

/** Serves toolsets on stdio until the client goes. */
export async function serve(cli: Cli, toolsets: readonly Toolset[], ephemeral?: boolean): Promise<number> {
  const [stop, streams] = [cli.interrupted, takeStreams(cli)];
  const [{ session, served }, { serveStdio }] = await Promise.all([
    open(cli, toolsets, { ephemeral, mayIndexLater: true }),
    import('../mcp/stdio.js'),
  ]);
  const { indexing } = session;
  if (!indexing) await serveStdio(session, served, streams, stop);
  else {
    // A start that fails late ends the server with its error, as one that failed at once would.
    const failure = new AbortController();
    indexing.done.catch((error: unknown) => failure.abort(error));
    function onToolsChanged(listener: () => void): void {
      served.onToolsChanged?.(listener);
      indexing?.done.then(listener, () => undefined);
    }
    await serveStdio(
      session,
      { ...served, indexing, onToolsChanged },
      streams,
      AbortSignal.any([stop, failure.signal]),
    );
    failure.signal.throwIfAborted();
  }
  return EXIT.done;
}

/** Serves toolsets over HTTP until Ctrl-C. */
export async function serveOnPort(
  cli: Cli,
  toolsets: readonly string[],
  { port, requestsPerMinute, exposure }: { port: number; requestsPerMinute: number; exposure: Exposure },
): Promise<number> {
  const { terminal, interrupted: stop } = cli;
  const [{ session, served }, { serveHttp }, { openConsole }, { ApprovalLinks }] = await Promise.all([
    loadToolsets(toolsets).then((loaded) => open(cli, loaded)),
    import('../mcp/http.js'),
    import('../console/index.js'),
    import('../mcp/approval-links.js'),
  ]);
  const operatorConsole = await openConsole(cli.home, session);
  const { routes, frontPage } = operatorConsole;
  const links = new ApprovalLinks();
  const server = await serveHttp(
    session,
    { ...served, links },
    { port, exposure, routes, frontPage, limits: { requestsPerMinute } },
  );
  try {
    const { url } = server;
    const consoleUrl = operatorConsole.start(url);
    links.consoleUrl = consoleUrl;
    await terminal.row({ url, consoleUrl, port: server.port, toolsets }, url);
    terminal.err([
      `Listening on port ${server.port} of ${exposure.host}, with --tools ${toolsets.join(',')}. Ctrl-C stops the server.`,
      'An agent needs a connect token, which `waybill token create` makes.',
      `The operator's console is at ${consoleUrl}`,
    ]);
    if (!stop.aborted) await once(stop, 'abort');
    return EXIT.done;
  } finally {
    await Promise.all([server.close(), operatorConsole.close()]);
  }
}
