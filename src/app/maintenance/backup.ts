import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Home } from '../../config/home.js';
import { systemClock } from '../../core/clock.js';
import type { Source } from '../../engine/audit/scan.js';
import { verifyJournal } from '../../engine/audit/verify.js';
import { fileExists } from '../../journal/refusals.js';
import { firstLines, writeLines } from '../../journal/staging.js';
import { readTextIfPresent } from '../../util/files.js';
import { encodeHeader } from './backup-format.js';

export async function createBackup(home: Home, path: string, progress?: Source['progress']) {
  const file = resolve(path);
  if (existsSync(file)) throw fileExists(file);
  return home.use(async (store) => {
    const vault = await home.existingVault(store);
    // The two are read under one lock, so they agree. Lines before that end never change, so the rest needs none.
    const end = await store.withLock(async (locked) => vault.load().then(() => locked.end));
    const source: Source = { end, tornBytes: 0, lines: () => store.read(0, end), progress };
    const { length, hash } = await verifyJournal(source, { publicKey: vault.journalSigner().publicKey });
    const createdAt = new Date(systemClock.now()).toISOString();
    const header = encodeHeader(vault, vault.file, {
      createdAt,
      length,
      hash,
      config: readTextIfPresent(home.places.configFile),
    });
    const lines = async function* () {
      yield [header];
      yield* firstLines(source.lines(), length);
    };
    await writeLines(file, lines(), 'create');
    return {
      file,
      createdAt,
      length,
      hash,
      opensWithRecoveryCode: vault.file.dataKey.recovery !== undefined,
    };
  });
}
