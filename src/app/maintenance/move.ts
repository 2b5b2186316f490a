import { createHash, randomUUID } from 'node:crypto';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import type { Maintenance, Position, Storage } from '../../core/store.js';
import { RECEIVERS } from '../../core/store.js';
import { parseVault, printVault } from '../../custody/vault-file.js';
import { damaged } from '../../journal/line.js';
import { storageNotEmpty } from '../../journal/refusals.js';
import { firstLines } from '../../journal/staging.js';

/** A storage, with its lock held. */
type Side = Maintenance & { storage: Storage };

interface MovePlan {
  source: Storage;
  target: Storage;
  /** The journal's path, as the copied vault will record it. */
  journalFile: string;
}

function withBoth<T>({ source, target }: MovePlan, work: (from: Side, to: Side) => Promise<T>): Promise<T> {
  return source.withMaintenance((from) =>
    target.withMaintenance((to) => work({ ...from, storage: source }, { ...to, storage: target })),
  );
}

async function summarise(storage: Storage, end: Position, most = Infinity) {
  const hash = createHash('sha256');
  let length = 0;
  for await (const lines of firstLines(storage.read(0, end), most)) {
    for (const line of lines) hash.update(line).update('\n');
    length += lines.length;
  }
  return { length, hash: hash.digest('hex') };
}

/** How many lines `part` has, if they are the first of `whole`. */
async function prefixLength(part: Side, whole: Side): Promise<number | undefined> {
  const { length, hash } = await summarise(part.storage, part.end);
  return hash === (await summarise(whole.storage, whole.end, length)).hash ? length : undefined;
}

/** A target is empty, or holds what an earlier move of this journal left there. Gives how many lines it has. */
async function linesAlreadyIn(to: Side, from: Side): Promise<number> {
  const [theirs, ours] = await Promise.all([to, from].map(({ storage }) => storage.vault.load()));
  const keyOf = (vault: string | undefined) => vault && parseVault(vault).journalPublicKey;
  const isFree = to.move ? !theirs || keyOf(theirs) === keyOf(ours) : to.end === 0 && !theirs;
  const length = isFree ? await prefixLength(to, from) : undefined;
  if (length === undefined) throw storageNotEmpty(to.storage.name);
  return length;
}

function notHere({ name }: Storage): WaybillError {
  return new WaybillError('journal_moved', {
    message: `The journal that may sign is not the one in ${name}, so it cannot be moved from there.`,
    hint: 'If a move was cut short, run that same command again, with the same home and WAYBILL_DATABASE_URL.',
  });
}

/** The target is live by now, so a failure here must not read as if the move had been refused. */
function dropVault(from: Side, to: Side): Promise<void> {
  return from.removeVault().catch((error: unknown) => {
    const cause = toWaybillError(error);
    throw cause.with({
      message: `The journal has moved to ${to.storage.name}, but the old vault is not deleted. ${cause.message}`,
      hint: "Restart the servers there. To delete it, run this command again in this home, as the database's owner.",
    });
  });
}

/** The source's vault is deleted last, so that a complete copy of it exists at every moment. */
async function switchOver(from: Side, to: Side, id: string): Promise<void> {
  // Written again even if it is set: an interrupted move's mark may not be synced or replicated yet.
  await from.setMove({ side: 'left', id });
  await to.storage.clearDamage();
  await to.setMove(undefined);
  await dropVault(from, to);
}

/**
 * True if the source has already been retired for this target, in which case what was left undone is now done.
 * Otherwise it checks that the move can be made.
 */
export function resumeMove(plan: MovePlan): Promise<boolean> {
  return withBoth(plan, async (from, to) => {
    if (!from.move) return linesAlreadyIn(to, from).then(() => false);
    if (from.move.side !== 'left') throw notHere(from.storage);
    if (to.move?.side === 'arriving' && to.move.id === from.move.id) await switchOver(from, to, from.move.id);
    else if (!to.move && from.end > 0 && (await prefixLength(from, to)) !== undefined)
      await dropVault(from, to);
    else throw notHere(from.storage);
    return true;
  });
}

/**
 * At most one side may sign at any moment: the target is blocked before it gets a line, and is unblocked only
 * once the source is blocked. A crash in between leaves both blocked, with an id that lets `resumeMove` pair them.
 */
export function moveJournal(plan: MovePlan): Promise<void> {
  const { source, target, journalFile } = plan;
  return withBoth(plan, async (from, to) => {
    const vault = await source.vault.load();
    if (from.move || !vault) throw notHere(source);
    if (from.damage) throw damaged(from.damage);
    let toSkip = await linesAlreadyIn(to, from);
    const id = randomUUID();
    await to.setMove({ side: 'arriving', id });

    let { end } = to;
    for await (const batch of source.read(0, from.end)) {
      const lines = batch.slice(toSkip).map(({ bytes }) => bytes);
      toSkip = Math.max(toSkip - batch.length, 0);
      if (lines.length > 0) end = await to.append(lines, end);
    }
    const copiedVault = printVault({ ...parseVault(vault), journalFile });
    await target.vault.save(copiedVault);
    for (const receiver of RECEIVERS) {
      const cursor = await source.cursorOf(receiver).load();
      if (cursor !== undefined) await target.cursorOf(receiver).save(cursor);
    }

    const [sent, arrived] = [await summarise(source, from.end), await summarise(target, end)];
    if (sent.hash !== arrived.hash || (await target.vault.load()) !== copiedVault) {
      throw new WaybillError('io_error', {
        message: `What was read back from ${target.name} is not what was written there.`,
        hint: `The journal in ${source.name} is still the one in use. Check the disk before trying again.`,
      });
    }
    await switchOver(from, to, id);
  });
}
