import type { Home } from '../../config/home.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import type { Storage } from '../../core/store.js';
import { type Operator, operatorKeys } from '../../custody/operator-keys.js';
import {
  authorised,
  type Commit,
  offlineLines,
  refuseAsRetired,
  Scan,
  type Source,
} from '../../engine/index.js';
import type { Actor } from '../../journal/line.js';
import { mayYetBeSigned } from '../../machines/steps.js';
import { inspectJournal, verifyHome } from '../../queries/inspection.js';
import { systemClock } from '../../util/timers.js';
import { REGISTRY } from '../product.js';
import { assessLoss, type Loss } from './loss.js';

const KEYS_PER_LINE = 1000;

const NO_LINES: Source = { registry: REGISTRY, end: 0, tornBytes: 0, async *lines() {} };

/** Undefined if the journal is sound. Finding damage stops every process. */
export async function planRepair(home: Home, storage: Storage, progress: Source['progress']) {
  const vault = await home.existingVault(storage);
  const hasJournal = await storage.hasJournal();
  const generation = await storage.generation();
  const fault = await verifyHome(home, { publicKey: vault.journalSigner().publicKey }, { progress }).then(
    () => undefined,
    (error: unknown) => {
      if (hasCode(error, 'journal_damaged', 'journal_missing')) return error;
      throw error;
    },
  );
  if (!fault) return undefined;
  const linesKept = Number(fault.details.line ?? 1) - 1;
  const seen = (await storage.damage())?.seen;
  const assess = async (source: Source) => {
    const scan = new Scan(source, { seq: linesKept });
    const known = (await scan.finish()).operators;
    const keys = operatorKeys(vault);
    const operators =
      known.size > 0 || !keys.recoveryKey()
        ? known
        : new Map(keys.all().map(({ name, publicKey }) => [name, publicKey]));
    return {
      fault: fault.message,
      planned: { generation, end: source.end },
      vault,
      scan,
      operators,
      loss: await assessLoss(source, linesKept, seen?.seq),
    };
  };
  return hasJournal ? inspectJournal(home, assess, { progress }) : assess(NO_LINES);
}

/** A request that the lost lines opened, or could have signed, may have paid. Its idempotency key is retired. */
function retire(commit: Commit, loss: Loss): void {
  const unsigned = commit.state.openRequests().filter(mayYetBeSigned);
  const keys = [...loss.requests, ...unsigned.map(({ intent }) => intent)].flatMap(
    ({ idempotencyKey }) => idempotencyKey ?? [],
  );
  for (const request of unsigned) refuseAsRetired(commit, request);
  for (let start = 0; start < keys.length; start += KEYS_PER_LINE) {
    commit.act({ type: 'KeysRetired', idempotencyKeys: keys.slice(start, start + KEYS_PER_LINE) });
  }
}

/** Returns where the damaged lines are kept. */
export async function repair(
  storage: Storage,
  actor: Actor,
  plan: NonNullable<Awaited<ReturnType<typeof planRepair>>>,
  operator?: Operator,
) {
  const { vault, scan, loss, planned } = plan;
  const aside = planned.end > 0 ? storage.nameAside(`damaged-${systemClock.now()}`) : undefined;
  const repairLines = offlineLines(scan, vault, actor, (commit) => {
    const repaired = { type: 'JournalRepaired', damagedFile: aside, linesLost: loss.linesLost } as const;
    commit.act(authorised(commit.state, repaired, operator));
    commit.act({ type: 'Frozen', cause: 'repaired' });
    retire(commit, loss);
  });
  return storage.withMaintenance(async ({ end, damage, move, rewrite }) => {
    // The plan was made before the operator was asked, and the journal may have been repaired since.
    const isRepaired = end > 0 && (!damage || (await storage.generation()) !== planned.generation);
    if (move || end !== planned.end || isRepaired) {
      throw new WaybillError('journal_mismatch', {
        message: 'The journal has changed since this repair looked at it. Nothing was done.',
        hint: 'Run the command again.',
      });
    }
    const keptIn = await rewrite(loss.linesKept, [repairLines], aside);
    await vault.setAnchor(scan.state.authority);
    await storage.clearDamage();
    return keptIn;
  });
}
