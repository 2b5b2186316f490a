import { existsSync, rmSync } from 'node:fs';
import * as z from 'zod';
import { parseJson } from '../core/json.js';
import type { Damage } from '../core/store.js';
import { readTextIfPresent, writePrivateFile } from '../util/files.js';

const Marker = z.object({
  line: z.int(),
  reason: z.string(),
  seen: z.object({ seq: z.int(), hash: z.string() }).optional(),
});

/** A file beside the journal, by which one process tells all others that it found damage. */
export class DamageMarker {
  readonly #path: string;

  constructor(journalPath: string) {
    this.#path = `${journalPath}.damaged`;
  }

  read(): Damage | undefined {
    if (!existsSync(this.#path)) return undefined;
    const marker = Marker.safeParse(parseJson(readTextIfPresent(this.#path) ?? ''));
    return marker.data ?? { line: 0, reason: 'was marked as damaged' };
  }

  /** The earliest damaged line is kept: a process that had already read past the damage reports a later one. */
  set(found: Damage): void {
    const known = this.read();
    const { line, reason, seen } =
      known && known.line > 0 && known.line < found.line ? { ...found, ...known } : found;
    writePrivateFile(this.#path, `${JSON.stringify({ version: 1, line, reason, seen })}\n`);
  }

  clear(): void {
    rmSync(this.#path, { force: true });
  }
}
