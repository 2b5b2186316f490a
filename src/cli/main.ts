#!/usr/bin/env node
import { CommanderError } from 'commander';
import { toWaybillError, WaybillError } from '../core/errors.js';
import { scrub } from '../core/text.js';
import { EXIT, exitCodeOf } from './exit.js';
import { Interrupted, Terminal } from './terminal.js';

/** Commander quotes what it did not understand, which may be a key or a mnemonic given in the wrong place. */
function usageError({ code, message }: CommanderError): WaybillError {
  const said = code === 'commander.excessArguments' ? 'too many arguments' : message.replace(/^error: /, '');
  return new WaybillError('invalid_argument', {
    message: scrub(said.replace(/(unknown \w+ '[\w-]*)[^']*'/, "$1'")),
    hint: 'See --help. Secrets are never arguments: they come from a prompt, stdin or a file.',
  });
}

function fail(terminal: Terminal, thrown: unknown): number {
  if (thrown instanceof Interrupted) return EXIT.interrupted;
  if (thrown instanceof CommanderError && thrown.exitCode === 0) return EXIT.done;
  if (thrown instanceof CommanderError && thrown.code === 'commander.help') return EXIT.usage;
  const error = thrown instanceof CommanderError ? usageError(thrown) : toWaybillError(thrown);
  const details = Object.entries(error.details).flatMap(([name, value]) =>
    value === undefined || error.message.includes(`${value}`) ? [] : `  ${name}: ${value}`,
  );
  terminal.err(
    terminal.json
      ? [JSON.stringify(error)]
      : [`error: ${error.code}: ${error.message}`, ...details, `hint: ${error.hint}`],
  );
  return exitCodeOf(error);
}

const argv = process.argv.slice(2);
const terminal = new Terminal(argv.includes('--json'));
const failed = (error: unknown) => fail(terminal, error);
// A reader such as `head` may leave early. What was done is in the journal either way.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
// Each client keeps a relay running, and it needs nothing of the engine that the other commands load.
const code =
  argv.length === 1 && argv[0] === 'relay'
    ? await (await import('./relay.js')).runRelay(process.env).catch(failed)
    : await (await import('./run.js')).runCommand(terminal, argv, failed);
// An unread stdin or a slow node would otherwise keep the process alive.
process.stdout.write('', () => process.stderr.write('', () => process.exit(code)));
