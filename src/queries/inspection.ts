import type { Home } from '../config/home.js';
import { hasCode, toWaybillError, WaybillError } from '../core/errors.js';
import type { Snapshot } from '../core/store.js';
import { counted } from '../core/text.js';
import { parseVault } from '../custody/vault-file.js';
import { type Expectations, type Source, verifyJournal } from '../engine/index.js';
import { withSnapshot } from '../journal/file-snapshot.js';
import { damageIn, type Head, hashLine, linesLost } from '../journal/line.js';
import { systemClock } from '../util/timers.js';

export interface Inspection {
  file?: string;
  progress?: Source['progress'];
  /** For the first of two readings, so that a copy's unfinished line is reported once. */
  quiet?: boolean;
}

export const unfinishedLine = (name: string, bytes: number): string =>
  `${name} ends in an unfinished line of ${counted(bytes, 'byte')}, which was not read.`;

/** Reads the home's journal, or another file, with no key and no writes. */
export async function inspectJournal<T>(
  home: Home,
  read: (source: Source & Snapshot) => Promise<T>,
  { file, progress, quiet }: Inspection = {},
): Promise<T> {
  const work = (snapshot: Snapshot) => read({ ...snapshot, progress, registry: home.product.registry });
  if (file === undefined) return home.use((storage) => storage.withSnapshot(work));
  return withSnapshot(file, systemClock, (snapshot) => {
    if (snapshot.tornBytes > 0 && !quiet)
      home.report(
        `${unfinishedLine(file, snapshot.tornBytes)} If the copy was cut short, later lines are missing too.`,
      );
    return work(snapshot);
  }).catch((error: unknown) => {
    if (file === home.places.journalFile || !hasCode(error, 'journal_damaged')) throw error;
    const hint =
      'Trust nothing from that line on, and ask for a sound copy of journal.jsonl. A backup is not one.';
    throw new WaybillError(error.code, { ...error.details, message: error.message, hint });
  });
}

async function hasLine(snapshot: Snapshot, { seq, hash }: Head): Promise<boolean> {
  let passed = 0;
  for await (const lines of snapshot.lines()) {
    const line = lines[seq - 1 - passed];
    if (line) return hashLine(line.bytes) === hash;
    passed += lines.length;
  }
  return false;
}

/** Verifies the home's journal, or `file`. Damage to the home's own stops every process, until a verification passes. */
export async function verifyHome(home: Home, expected: Expectations, { file, progress }: Inspection = {}) {
  if (file !== undefined)
    return inspectJournal(home, (source) => verifyJournal(source, expected), { file, progress });
  return home.use(async (storage) => {
    const vault = await storage.vault.load();
    const publicKey = expected.publicKey ?? (vault && parseVault(vault).journalPublicKey);
    const marked = await storage.damage();
    const seen = marked?.seen;
    // An auditor may have read-only access, so a failed write is reported and does not hide the result.
    const warn = (consequence: string) => (error: unknown) =>
      home.report(`${consequence} ${toWaybillError(error).message}`);
    const report = await storage
      .withSnapshot((snapshot) =>
        verifyJournal({ ...snapshot, progress, registry: home.product.registry }, { ...expected, publicKey }),
      )
      .catch(async (error: unknown) => {
        if (hasCode(error, 'journal_damaged')) {
          await storage
            .markDamaged({ ...damageIn(error), seen })
            .catch(warn('The journal could not be marked as damaged, so servers may still be signing.'));
        }
        throw error;
      });
    if (seen && !(await storage.withSnapshot((snapshot) => hasLine(snapshot, seen))))
      throw linesLost(seen, report.length);
    if (marked) await storage.clearDamage().catch(warn('The stop on this journal could not be lifted.'));
    return report;
  });
}
