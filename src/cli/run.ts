import { Cli } from './cli.js';
import { COMMANDS } from './commands/index.js';
import { EXIT } from './exit.js';
import { parseCommandLine } from './program.js';
import type { Terminal } from './terminal.js';

async function run(cli: Cli, argv: string[]): Promise<number> {
  const chosen = parseCommandLine(COMMANDS, argv);
  const result = (await chosen?.command.run(cli, chosen.input)) ?? EXIT.usage;
  if (typeof result === 'number') return result;
  await cli.terminal.out(
    cli.terminal.json ? JSON.stringify(result.value, null, 2).split('\n') : result.lines,
  );
  await result.afterwards?.();
  return result.exit ?? EXIT.done;
}

export async function runCommand(
  terminal: Terminal,
  argv: string[],
  fail: (error: unknown) => number,
): Promise<number> {
  const cli = new Cli(terminal, process.env);
  const code = await run(cli, argv).catch(fail);
  await cli.close();
  return code;
}
