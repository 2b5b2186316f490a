import { linkSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { systemClock } from '../core/clock.js';
import { hasCode, WaybillError } from '../core/errors.js';
import { type Operator, operatorKeys } from '../custody/operator-keys.js';
import { Scan, type Source } from '../engine/audit/scan.js';
import { authorised } from '../engine/authority.js';
import type { Tx } from '../engine/draft.js';
import { keyRetired } from '../engine/refusals.js';
import { mayYetBeSigned } from '../engine/steps.js';
import type { Home } from '../home.js';
import { DamageMarker } from '../journal/damage-marker.js';
import type { Actor } from '../journal/line.js';

import { existingVault } from './backup.js';
import { assessLoss, type Loss } from './loss.js';
import { sequel } from './sequel.js';
import { firstLines, writeLines } from './staging.js';

const KEYS_PER_LINE = 1000;

const NO_LINES: Source = { end: 0, tornBytes: 0, async *lines() {} };

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

const inodeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.ino;

const inspect = <T>(home: Home, read: (source: Source) => Promise<T>, progress?: Source['progress']) =>
  sizeOf(home.places.journalFile) > 0 ? home.inspect(read, { progress }) : read(NO_LINES);

/** Undefined if the journal is sound. Finding damage stops every process. */
export async function planRepair(home: Home, progress: Source['progress']) {
  const vault = await existingVault(home);
  const inode = inodeOf(home.places.journalFile);
  const fault = await home.verify({ publicKey: vault.journalSigner().publicKey }, { progress }).then(
    () => undefined,
    (error: unknown) => {
      if (hasCode(error, 'journal_damaged', 'journal_missing')) return error;
      throw error;
    },
  );
  if (!fault) return undefined;
  const linesKept = Number(fault.details.line ?? 1) - 1;
  return inspect(
    home,
    async (source) => {
      const scan = new Scan(source, { seq: linesKept });
      const known = (await scan.finish()).operators;
      const keys = operatorKeys(vault);
      const operators =
        known.size > 0 || !keys.recoveryKey()
          ? known
          : new Map(keys.all().map(({ name, publicKey }) => [name, publicKey]));
      return {
        fault: fault.message,
        planned: { inode, end: source.end },
        vault,
        scan,
        operators,
        loss: await assessLoss(source, linesKept),
      };
    },
    progress,
  );
}

/** Whatever the lost lines began, or could have signed, may have been paid. Its key must never pay again. */
function retire(tx: Tx, loss: Loss): void {
  const unsigned = tx.state.openRequests().filter(mayYetBeSigned);
  const keys = [...loss.requests, ...unsigned.map(({ intent }) => intent)].flatMap(
    ({ idempotencyKey }) => idempotencyKey ?? [],
  );
  for (const { id } of unsigned)
    tx.record(id, { type: 'Refused', code: 'idempotency_key_retired', message: keyRetired().message });
  for (let start = 0; start < keys.length; start += KEYS_PER_LINE) {
    tx.act({ type: 'KeysRetired', idempotencyKeys: keys.slice(start, start + KEYS_PER_LINE) });
  }
}

/** Returns where the damaged file is kept. */
export async function repair(
  home: Home,
  actor: Actor,
  plan: NonNullable<Awaited<ReturnType<typeof planRepair>>>,
  operator?: Operator,
) {
  const { journalFile } = home.places;
  const { vault, scan, loss } = plan;
  const damagedFile = sizeOf(journalFile) > 0 ? `${journalFile}.damaged-${systemClock.now()}` : undefined;
  const mending = sequel(scan, vault, actor, (tx) => {
    const repaired = {
      type: 'JournalRepaired',
      damagedFile: damagedFile && basename(damagedFile),
      linesLost: loss.linesLost,
    } as const;
    tx.act(authorised(tx.state, repaired, operator));
    tx.act({ type: 'Frozen', cause: 'repaired' });
    retire(tx, loss);
  });
  const store = home.store();
  try {
    await store.withLock(async ({ end, damage }) => {
      // The plan was made before the operator was asked, and the journal may have been mended since.
      const { planned } = plan;
      if (end !== planned.end || (end > 0 && (!damage || inodeOf(journalFile) !== planned.inode))) {
        throw new WaybillError('journal_mismatch', {
          message: 'The journal has changed since this repair looked at it. Nothing was done.',
          hint: 'Run the command again.',
        });
      }
      if (damagedFile) linkSync(journalFile, damagedFile);
      const lines = async function* () {
        yield* firstLines(store.read(0, end), loss.linesKept);
        yield mending;
      };
      await writeLines(journalFile, lines(), 'replace');
      await vault.setAnchor(scan.state.authority);
      new DamageMarker(journalFile).clear();
    });
  } finally {
    await store.close();
  }
  return damagedFile;
}
