import { closeSync, constants, openSync, readdirSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../core/digest.js';
import { parseJson } from '../core/json.js';
import { ifPresent, makePrivateFolder } from '../util/files.js';

const Seen = z.object({ seq: z.number(), hash: z.string(), time: z.number() });
type Seen = z.infer<typeof Seen>;

// Marks are padded to this width, so that each overwrites the whole of the last.
const WIDTH = 256;

/** The last line that this machine wrote to a journal. It is kept outside the home, so restoring an older copy does not roll it back. */
export interface HeadMark {
  read(publicKey: string): Seen[];
  write(publicKey: string, seen: Seen): void;
}

/**
 * A journal has a mark for each place where it was written, so that a trial restore elsewhere does not freeze the live
 * home. In a new place it is checked against them all. Marks are only evidence: a machine that cannot keep them does without.
 */
export function headMarkIn(folder: string, place: string): HeadMark {
  const own = sha256(place);
  return {
    read(publicKey) {
      try {
        const names = readdirSync(join(folder, publicKey));
        return (names.includes(own) ? [own] : names).flatMap(
          (name) => Seen.safeParse(parseJson(readFileSync(join(folder, publicKey, name), 'utf8'))).data ?? [],
        );
      } catch {
        return [];
      }
    },
    write(publicKey, seen) {
      try {
        const open = () =>
          openSync(join(folder, publicKey, own), constants.O_WRONLY | constants.O_CREAT, 0o600);
        let fd = ifPresent(open);
        if (fd === undefined) {
          makePrivateFolder(join(folder, publicKey));
          fd = open();
        }
        try {
          writeSync(fd, JSON.stringify(seen).padEnd(WIDTH), 0);
        } finally {
          closeSync(fd);
        }
      } catch {}
    },
  };
}
