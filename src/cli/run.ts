import { CommanderError } from 'commander';
import { WaybillError } from '../core/errors.js';
import { scrub } from '../core/text.js';
import { Cli } from './cli.js';
import { loadCommands } from './commands/index.js';
import { EXIT } from './exit.js';
import { parseCommandLine } from './program.js';
import type { Terminal } from './terminal.js';

/** Commander quotes what it did not understand, which may be a key or a mnemonic given in the wrong place. */
function usageError({ code, message }: CommanderError): WaybillError {
  const said = code === 'commander.excessArguments' ? 'too many arguments' : message.replace(/^error: /, '');
  return new WaybillError('invalid_arguments', {
    message: scrub(said.replace(/(unknown \w+ '[\w-]*)[^']*'/, "$1'")),
    hint: 'See --help. Secrets are never arguments: they come from a prompt, stdin or a file.',
  });
}

async function run(cli: Cli, argv: string[]): Promise<number> {
  const chosen = parseCommandLine(await loadCommands(argv[0]), argv);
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
  const code = await run(cli, argv).catch((thrown: unknown) => {
    if (!(thrown instanceof CommanderError)) return fail(thrown);
    if (thrown.exitCode === 0) return EXIT.done;
    return thrown.code === 'commander.help' ? EXIT.usage : fail(usageError(thrown));
  });
  await cli.close();
  return code;
}
