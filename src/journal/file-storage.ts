import { linkSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type {
  Batches,
  Damage,
  LockedStore,
  Maintenance,
  Position,
  Snapshot,
  Storage,
  StorageOptions,
} from '../core/store.js';
import { readTextIfPresent, removeDurably, writePrivateFile } from '../util/files.js';
import { FileLeases } from './file-leases.js';
import { withSnapshot } from './file-snapshot.js';
import { FileStore } from './file-store.js';
import { MoveMarker } from './move-marker.js';
import { assertAtHome } from './refusals.js';
import { firstLines, writeLines } from './staging.js';

const textFile = (name: string) => ({
  name,
  load: async () => readTextIfPresent(name),
  save: async (text: string) => writePrivateFile(name, text),
});

/** A journal's file, with its vault and the files that lie beside it. */
export class FileStorage extends FileStore implements Storage {
  readonly vault: Storage['vault'];
  readonly cursorOf: Storage['cursorOf'] = (receiver) => textFile(`${this.name}.${receiver}`);
  readonly leases: FileLeases;
  readonly #move: MoveMarker;

  constructor(
    readonly name: string,
    vaultFile: string,
    private readonly options: StorageOptions,
  ) {
    super(name, options);
    this.vault = { ...textFile(vaultFile), load: async () => readTextIfPresent(vaultFile) || undefined };

    this.leases = new FileLeases(name);
    this.#move = new MoveMarker(name);
  }

  override async endsAt(position: Position): Promise<boolean> {
    return !this.#move.read() && super.endsAt(position);
  }

  override withLock<T>(work: (locked: LockedStore) => Promise<T>): Promise<T> {
    return super.withLock((locked) => {
      this.#assertAtHome();
      return work(locked);
    });
  }

  withMaintenance<T>(work: (maintenance: Maintenance) => Promise<T>): Promise<T> {
    return super.withLock((locked) =>
      work({
        ...locked,
        move: this.#move.read(),
        setMove: async (move) => this.#move.set(move),
        rewrite: (kept, more, aside) => this.#rewrite(locked.end, kept, more, aside),
        removeVault: async () => removeDurably(this.vault.name),
      }),
    );
  }

  async hasJournal(): Promise<boolean> {
    this.#assertAtHome();
    return Boolean(statSync(this.name, { throwIfNoEntry: false })?.size);
  }

  async withSnapshot<T>(work: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    this.#assertAtHome();
    return withSnapshot(this.name, this.options.clock, work);
  }

  async generation(): Promise<string | undefined> {
    return statSync(this.name, { throwIfNoEntry: false })?.ino.toString();
  }

  nameAside(tag: string): string {
    return `${basename(this.name)}.${tag}`;
  }

  async damage(): Promise<Damage | undefined> {
    return this.marker.read();
  }

  async clearDamage(): Promise<void> {
    this.marker.clear();
  }

  #assertAtHome(): void {
    const move = this.#move.read();
    const anew = move?.id ? '' : ` To begin another journal in this home instead, delete ${this.#move.path}.`;
    assertAtHome(this.name, move, `Set WAYBILL_DATABASE_URL as the servers have it.${anew}`);
  }

  async #rewrite(end: Position, kept: number, more: Batches, aside: string | undefined) {
    const keptIn = aside && join(dirname(this.name), aside);
    if (keptIn) linkSync(this.name, keptIn);
    const first = firstLines(this.read(0, end), kept);
    const lines = async function* () {
      yield* first;
      yield* more;
    };
    await writeLines(this.name, lines(), 'replace');
    return keptIn;
  }
}
