import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Home } from '../../config/home.js';
import { Custody } from '../../custody/custody.js';
import { type Source, verifyJournal } from '../../engine/index.js';
import { fileExists } from '../../journal/refusals.js';
import { firstLines, writeLines } from '../../journal/staging.js';
import { readTextIfPresent } from '../../util/files.js';
import { systemClock } from '../../util/timers.js';
import { REGISTRY } from '../product.js';
import { encodeHeader } from './backup-format.js';

export async function createBackup(home: Home, path: string, progress?: Source['progress']) {
  const file = resolve(path);
  if (existsSync(file)) throw fileExists(file);
  return home.use(async (store) => {
    const vault = await home.existingVault(store);
    // The vault and the journal's end are read under one lock, so they agree. Earlier lines never change.
    const end = await store.withLock(async (locked) => vault.load().then(() => locked.end));
    const read = () => store.read(0, end);
    const source: Source = { registry: REGISTRY, end, tornBytes: 0, lines: read, progress };
    const { length, hash } = await verifyJournal(source, { publicKey: vault.journalSigner().publicKey });
    const createdAt = new Date(systemClock.now()).toISOString();
    const config = readTextIfPresent(home.places.configFile);
    const header = encodeHeader(vault, vault.file, { createdAt, length, hash, config });
    const lines = async function* () {
      yield [header];
      yield* firstLines(source.lines(), length);
    };
    await writeLines(file, lines(), 'create');
    const opensWithRecoveryCode = vault.file.dataKey.recovery !== undefined;
    const custody = new Custody(vault, systemClock);
    const keysNotHeld = custody.accountIds().filter((accountId) => custody.record(accountId).signer);
    return { file, createdAt, length, hash, opensWithRecoveryCode, keysNotHeld };
  });
}
