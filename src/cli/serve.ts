import type { GnoOptions } from '../gno-host.js';
import { ALL_OPERATIONS } from '../operations/catalogue.js';
import { type CallLogOptions, callLog } from './call-log.js';
import type { Cli } from './cli.js';
import { EXIT } from './exit.js';

/** Serves toolsets on stdio until the client goes. */
export async function serve(
  cli: Cli,
  toolsets: readonly string[],
  { ephemeral, ...gno }: GnoOptions & CallLogOptions & { ephemeral?: boolean } = {},
): Promise<number> {
  const stop = cli.interrupted;
  const options = { watch: true, ephemeral, actor: { kind: 'mcp' } } as const;
  const servesGno = toolsets.includes('gno');
  const [session, { serveStdio }] = await Promise.all([
    servesGno ? cli.openGno('adopt', gno, options) : cli.open('adopt', options),
    import('../mcp/server.js'),
  ]);
  const operations = ALL_OPERATIONS.filter(({ toolset }) => toolsets.includes(toolset));
  const onCall = servesGno ? callLog(cli.home, gno) : undefined;
  await serveStdio(session, { operations, onCall }, { input: process.stdin, output: process.stdout }, stop);
  return EXIT.done;
}
