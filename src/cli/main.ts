import { EXIT } from '../tools/commands/exit.js';
import { runCommand } from './run.js';

// A reader such as `head` may leave early. What was done is in the journal either way.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
// A process that runs out of work before its command has ended must not look like a success.
process.exitCode = EXIT.unknown;
// Taken now, since a stdio server diverts `process.stdout.write`.
const writeOut = process.stdout.write.bind(process.stdout);
void runCommand(process.argv.slice(2), process).then((code) =>
  // An unread stdin or a slow node would otherwise keep the process alive.
  writeOut('', () => process.stderr.write('', () => process.exit(code))),
);
