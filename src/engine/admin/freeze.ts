import { owns, signerOn } from '../../core/account.js';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import { sizeOf } from '../../core/ranges.js';
import { counted } from '../../core/text.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import { hasPublicKey } from '../lanes/lanes.js';
import { countLostAuthorizations } from '../lanes/lost-authorizations.js';
import { inspectLane } from '../lanes/sync.js';
import { authorised } from '../state/authority.js';

/** Signing always reads the journal under the lock first, so a freeze applies to all processes at once. */
export function freeze(
  engine: Engine,
  actor: Actor,
  reason: string | undefined,
  { lost = false } = {},
): Promise<void> {
  return engine.ledger.commit(actor, (commit) => {
    if (lost || !commit.state.frozen)
      commit.act({ type: 'Frozen', cause: lost ? 'rolled_back' : 'asked', reason });
  });
}

async function faultOf(engine: Engine, accountId: string, chain: string): Promise<string | undefined> {
  const drift = await inspectLane(engine, accountId, chain);
  const { drifted, journalCount, chainCount } = drift;
  if (await engine.read((state) => hasPublicKey(state, drift))) return undefined;
  if (drifted) return `has used ${counted(chainCount, 'nonce')}, and the journal explains ${journalCount}`;
  await countLostAuthorizations(engine, accountId, { chain, signer: drift.signer });
  return engine.read((state) => {
    const { unseen = [], unseenAt = '' } = state.lane(drift) ?? {};
    const isUnseenSinceLoss = unseen.length > 0 && Date.parse(unseenAt) >= state.lostAt;
    if (!isUnseenSinceLoss) return undefined;
    return `has ${counted(sizeOf(unseen), 'transaction')} that the node cannot show, so a retried key could be paid again. Sync it through a node that keeps its history`;
  });
}

/** A journal that has lost lines may have lost payments, so every lane must first agree with its chain. */
async function assertReconciled(engine: Engine): Promise<void> {
  const pairs = await engine.read((state) =>
    [...state.accounts.values()].flatMap((account) => {
      const { accountId } = account;
      const used = [...state.lanes.values()].filter((lane) => owns(account, lane));
      const usable = [...engine.drivers.values()].filter(({ info }) => signerOn(account, info) !== undefined);
      const chains = new Set([...used.map(({ chain }) => chain), ...usable.map(({ info }) => info.id)]);
      return [...chains].map((chain) => ({ accountId, chain }));
    }),
  );
  for (const { accountId, chain } of pairs) {
    const fault = await faultOf(engine, accountId, chain).catch(
      (error: unknown) => `could not be checked (${toWaybillError(error).code})`,
    );
    if (!fault) continue;
    throw new WaybillError('not_reconciled', {
      message: `On ${chain}, account ${accountId} ${fault}.`,
      hint: `Run \`waybill account sync ${accountId} --chain ${chain}\`. \`waybill audit reconcile\` names every such account, and --force skips this check.`,
    });
  }
}

/** A home that has lost lines must first agree with its chains, unless that is forced. False if it was not frozen. */
export async function unfreeze(
  engine: Engine,
  actor: Actor,
  unlock: () => Promise<Operator | undefined>,
  { force = false } = {},
): Promise<boolean> {
  const seen = await engine.read(({ frozen, isRecovering, lostAt }) => ({ frozen, isRecovering, lostAt }));
  if (!seen.frozen) return false;
  if (seen.isRecovering && !force) await assertReconciled(engine);
  const operator = await unlock();
  const isDone = await engine.ledger.commit(actor, ({ state, act }) => {
    // Lines may have been found missing since the check.
    if (state.lostAt !== seen.lostAt) return false;
    if (state.frozen) act(authorised(state, { type: 'Unfrozen' }, operator));
    return true;
  });
  return isDone || unfreeze(engine, actor, async () => operator, { force });
}
