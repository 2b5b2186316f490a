import { join } from 'node:path';
import { sha256 } from '../core/digest.js';
import { systemCode } from '../core/errors.js';
import type { Leases } from '../core/store.js';
import { makePrivateFolder } from '../util/files.js';

const STALE_MS = 4000;

/** Unlike the journal's lock, a lease passes from a paused holder to another process. */
export class FileLeases implements Leases {
  readonly #folder: string;
  readonly #held = new Map<string, () => Promise<void>>();

  constructor(journalPath: string) {
    this.#folder = `${journalPath}.leases`;
  }

  async acquire(name: string): Promise<boolean> {
    if (this.#held.has(name)) return true;
    const { default: lockfile } = await import('proper-lockfile');
    try {
      makePrivateFolder(this.#folder);
      const release = await lockfile.lock(join(this.#folder, sha256(name).slice(0, 32)), {
        realpath: false,
        stale: STALE_MS,
        onCompromised: () => this.#held.delete(name),
      });
      this.#held.set(name, release);
      return true;
    } catch (error) {
      // Any other failure, such as a full disk, counts as acquired, so that requests are still watched.
      return systemCode(error) !== 'ELOCKED';
    }
  }

  async release(name: string): Promise<void> {
    const release = this.#held.get(name);
    this.#held.delete(name);
    await release?.().catch(() => undefined);
  }
}
