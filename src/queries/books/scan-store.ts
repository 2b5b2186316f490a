import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import type { Activity, Mark } from '../../chains/evm/activity/span.js';
import type { Places } from '../../config/places.js';
import { sha256 } from '../../core/digest.js';
import type { Engine } from '../../engine/index.js';
import { writePrivateFile } from '../../util/files.js';

/** Raise it with any change to what a scan stores. */
const EDITION = 1;

/** All that moved in one account on one chain, after the first mark and up to the last. */
export interface Scanned extends Activity {
  /** In order. Those between the two ends are where a reorg can take the scan back to. */
  marks: Mark[];
}

/** Keeps scans beside the journal. They are only a cache: one that is missing, damaged or not sealed by this vault is made again. */
export class ScanStore {
  readonly #loaded = new Map<string, Scanned | undefined>();
  readonly #folder: string;

  constructor({ journalFile }: Places) {
    this.#folder = `${journalFile}.scans`;
  }

  load({ vault }: Engine, key: string): Scanned | undefined {
    if (this.#loaded.has(key)) return this.#loaded.get(key);
    try {
      this.#loaded.set(key, deserialize(vault.unseal(labelOf(key), readFileSync(this.#path(key), 'utf8'))));
    } catch {
      // It is scanned again.
    }
    return this.#loaded.get(key);
  }

  save({ vault }: Engine, key: string, scanned: Scanned): void {
    this.#loaded.set(key, scanned);
    writePrivateFile(this.#path(key), vault.seal(labelOf(key), serialize(scanned)));
  }

  #path(key: string): string {
    return join(this.#folder, sha256(key).slice(0, 32));
  }
}

const labelOf = (key: string) => `scan:${EDITION}:${sha256(key)}`;
