import { toWaybillError } from '../core/errors.js';
import { EXIT, exitCodeOf } from '../tools/commands/exit.js';
import { Interrupted, Terminal } from '../tools/commands/terminal.js';
import { forPeople } from '../tools/commands/wording.js';

function fail(terminal: Terminal, thrown: unknown): number {
  if (thrown instanceof Interrupted) return EXIT.interrupted;
  const error = toWaybillError(thrown);
  const details = Object.entries(error.details).flatMap(([name, value]) =>
    value === undefined || error.message.includes(`${value}`) ? [] : `  ${name}: ${value}`,
  );
  terminal.err(
    terminal.json
      ? [JSON.stringify(error)]
      : [`error: ${error.code}: ${error.message}`, ...details, `hint: ${forPeople(error.hint)}`],
  );
  return exitCodeOf(error);
}

/** Runs the command line, and ends the process with the code that `run` gives. */
export async function main(
  run: (terminal: Terminal, argv: string[], failed: (error: unknown) => number) => Promise<number>,
): Promise<void> {
  const argv = process.argv.slice(2);
  const terminal = new Terminal(argv.includes('--json'));
  // A reader such as `head` may leave early. What was done is in the journal either way.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  // A process that runs out of work before its command has ended must not look like a success.
  process.exitCode = EXIT.unknown;
  const code = await run(terminal, argv, (error) => fail(terminal, error));
  // An unread stdin or a slow node would otherwise keep the process alive.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(code)));
}
