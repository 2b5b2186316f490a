import { CommanderError } from 'commander';
import { classOf, newHome, otherDrivers } from '../app/product.js';
import { openSession } from '../app/session.js';
import { toWaybillError, WaybillError } from '../core/errors.js';
import { word } from '../core/next-step.js';
import { scrub } from '../core/text.js';
import { Cli } from '../tools/commands/cli.js';
import type { Command } from '../tools/commands/command.js';
import { EXIT } from '../tools/commands/exit.js';
import { Declined, Interrupted, type Process, Terminal } from '../tools/commands/terminal.js';
import { FOR_TERMINAL } from '../tools/commands/wording.js';
import { loadCommands } from './commands/index.js';
import { runWithIds } from './names.js';
import { namedBy, parseCommandLine } from './program.js';
import { serve } from './serve.js';

/** Commander quotes what it did not understand, which may be a key or a mnemonic given in the wrong place. */
function usageError({ code, message }: CommanderError, command: Command | undefined): WaybillError {
  const problem =
    code === 'commander.excessArguments' ? 'too many arguments' : message.replace(/^error: /, '');
  return new WaybillError('invalid_arguments', {
    message: scrub(problem.replace(/(unknown \w+ '[\w-]*)[^']*'/, "$1'")),
    hint: `${command ? `Write it as in \`${command.example}\`, or see` : 'See'} --help. Secrets are never arguments: they come from a prompt, stdin or a file.`,
  });
}

/** The command with its input, or the exit code if commander has already answered. */
function choose(commands: readonly Command[], argv: string[], process: Process) {
  try {
    return parseCommandLine(commands, argv, process) ?? EXIT.usage;
  } catch (thrown) {
    if (!(thrown instanceof CommanderError)) throw thrown;
    if (thrown.exitCode === 0) return EXIT.done;
    if (thrown.code === 'commander.help') return EXIT.usage;
    throw usageError(thrown, namedBy(commands, argv));
  }
}

async function run(cli: Cli, argv: string[]): Promise<number> {
  const chosen = choose(await loadCommands(argv[0]), argv, cli.terminal.process);
  if (typeof chosen === 'number') return chosen;
  const result = await runWithIds(cli, chosen.command, chosen.input);
  if (typeof result === 'number') return result;
  await cli.terminal.out(
    cli.terminal.json ? JSON.stringify(result.value, null, 2).split('\n') : result.lines,
  );
  await result.afterwards?.();
  return result.exit ?? EXIT.done;
}

function fail(terminal: Terminal, thrown: unknown): number {
  if (thrown instanceof Interrupted) return EXIT.interrupted;
  if (thrown instanceof Declined) return EXIT.failed;
  const error = toWaybillError(thrown);
  const { problems, ...others } = error.details;
  const details = Object.entries(others).flatMap(([name, value]) =>
    value === undefined || error.message.includes(`${value}`) ? [] : `  ${name}: ${value}`,
  );
  terminal.err(
    terminal.json
      ? [JSON.stringify(error)]
      : [
          `error: ${error.code}: ${error.message}`,
          ...(typeof problems === 'object' ? problems : []).map((problem) => `  ${problem}`),
          ...details,
          `hint: ${word(error.next, FOR_TERMINAL)}`,
        ],
  );
  return EXIT[classOf(error)];
}

/** Runs one command line, and gives its exit code. */
export async function runCommand(argv: string[], process: Process): Promise<number> {
  const terminal = new Terminal(argv.includes('--json'), process);
  const cli = new Cli({ newHome, openSession, otherDrivers, serve }, terminal, process.env);
  const code = await run(cli, argv).catch((error: unknown) => fail(terminal, error));
  await cli.close();
  return code;
}
