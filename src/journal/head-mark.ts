import { closeSync, constants, openSync, readFileSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { makePrivateFolder } from '../core/files.js';
import { parseJson } from '../core/json.js';

const Seen = z.object({ publicKey: z.string(), seq: z.number(), hash: z.string(), time: z.number() });
type Seen = z.infer<typeof Seen>;

// Each write covers the whole of the one before.
const WIDTH = 256;

/** The last line that was written from this machine. It is kept outside the home, so an older copy does not bring its own. */
export interface HeadMark {
  read(): Seen | undefined;
  write(seen: Seen): void;
}

/** It is only evidence: it is not synced, and a machine on which it cannot be kept does without. */
export function headMarkIn(path: string): HeadMark {
  return {
    read() {
      try {
        return Seen.safeParse(parseJson(readFileSync(path, 'utf8'))).data;
      } catch {
        return undefined;
      }
    },
    write(seen) {
      try {
        makePrivateFolder(dirname(path));
        const fd = openSync(path, constants.O_WRONLY | constants.O_CREAT, 0o600);
        try {
          writeSync(fd, JSON.stringify(seen).padEnd(WIDTH), 0);
        } finally {
          closeSync(fd);
        }
      } catch {}
    },
  };
}
