import { existsSync } from 'node:fs';
import * as z from 'zod';
import { parseJson } from '../core/json.js';
import type { Move } from '../core/store.js';
import { readTextIfPresent, removeDurably, writePrivateFile } from '../util/files.js';

const Marker = z.object({ version: z.literal(1), side: z.enum(['left', 'arriving']), id: z.string() });

/** A file beside the journal, which says that this copy must not sign: the journal has moved away, or is still arriving. */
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
