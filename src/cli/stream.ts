import type { Result } from '../tools/commands/command.js';
import type { Terminal } from '../tools/commands/terminal.js';

type Piece = Pick<Result, 'value' | 'lines'>;

/** Prints rows as they come. In JSON they are a list named `name` in one document, with the last piece's fields. */
export async function streamResult(
  terminal: Terminal,
  name: string,
  pieces: () => AsyncGenerator<Piece, Piece>,
): Promise<void> {
  const rows = pieces();
  // The first is awaited before anything is printed, so that an early error leaves stdout empty.
  let next = await rows.next();
  if (terminal.json) await terminal.out([`{${JSON.stringify(name)}:[`]);
  for (let comma = ''; !next.done; next = await rows.next(), comma = ',') {
    await terminal.out(terminal.json ? [comma + JSON.stringify(next.value.value)] : next.value.lines);
  }
  const closing = JSON.stringify(next.value.value).slice(1);
  await terminal.out(terminal.json ? [`]${closing === '}' ? '' : ','}${closing}`] : next.value.lines);
}
