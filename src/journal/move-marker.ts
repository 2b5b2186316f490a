import { existsSync } from 'node:fs';
import * as z from 'zod';
import { WaybillError } from '../core/errors.js';
import { readTextIfPresent, removeDurably, writePrivateFile } from '../core/files.js';
import { parseJson } from '../core/json.js';
import type { Move } from '../core/store.js';

const Marker = z.object({ version: z.literal(1), side: z.enum(['left', 'arriving']), id: z.string() });

/** Refuses a storage that a move has left, or has not yet reached. `hint` is the way to the journal. */
export function assertAtHome(name: string, move: Move | undefined, hint: string): void {
  if (!move) return;
  throw new WaybillError(
    'journal_moved',
    move.side === 'left'
      ? { message: `The journal is kept elsewhere than in ${name}.`, hint }
      : {
          message: `A move of the journal into ${name} was begun and not finished.`,
          hint: 'Run the same `waybill journal move` again.',
        },
  );
}

/** A file beside the journal, which says that this is not the copy that may sign. */
export class MoveMarker {
  readonly path: string;

  constructor(journalPath: string) {
    this.path = `${journalPath}.moved`;
  }

  read(): Move | undefined {
    if (!existsSync(this.path)) return undefined;
    const { data } = Marker.safeParse(parseJson(readTextIfPresent(this.path) ?? ''));
    // One that cannot be read still stops signing, and belongs to no move.
    return { side: data?.side ?? 'left', id: data?.id ?? '' };
  }

  set(move: Move | undefined): void {
    if (move) writePrivateFile(this.path, `${JSON.stringify({ version: 1, ...move })}\n`);
    else removeDurably(this.path);
  }
}
