import { invariant, WaybillError } from '../../core/errors.js';
import { MAX_BLOCK_AGE_MS, MAX_CLOCK_SKEW_MS } from '../../core/freshness.js';
import type { Intent, Outflow } from '../../core/intent.js';
import { chainSeconds, LONGEST_AUTHORIZATION_SECONDS } from '../../core/message.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { consult } from '../../policy/kind-rules.js';
import type { Verdict } from '../../policy/policy.js';
import { limitTime } from '../../policy/spending.js';
import { coalesce } from '../../util/coalesce.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { authorizationLink, readUntilLink, unreadAtLink } from '../state/links.js';
import { accountOf, addressOn } from '../state/lookup.js';
import type { Lane, LaneRef, State } from '../state/state.js';
import { enterLane, onLane } from './lanes.js';

// An authorization uses no nonce of its account, so one that the journal has lost shows as no drift. It is found by
// the token's logs instead.

const DAY_MS = 24 * 60 * 60_000;
const LIFE_MS = LONGEST_AUTHORIZATION_SECONDS * 1000 + MAX_CLOCK_SKEW_MS;
// A reading that finds nothing is journalled only to keep the next one short.
const NOTED_EVERY_MS = 60 * 60_000;
const DOUBTED_MS = 7 * DAY_MS;

const timeAt = ({ archive }: State, link: string) => Number(archive.resolve(link) ?? 0);

/** Whether lines were lost whose authorizations may have been used after the last reading. */
const isBehindLoss = (state: State, readUntil: number) =>
  state.lostAt > 0 && readUntil < state.lostAt + LIFE_MS;

const readUntilOf = (state: State, lane: Lane | undefined, asset: string) =>
  lane ? timeAt(state, readUntilLink(lane, asset)) : 0;

async function read(
  engine: Engine,
  accountId: string,
  ref: LaneRef,
  asset: string,
  onlyIfFound = false,
): Promise<void> {
  const { info, observe } = engine.driver(ref.chain);
  const unknownIn = (state: State, nonces: string[]) => {
    const lane = state.lane(ref);
    return nonces.filter((nonce) => !lane || !state.archive.resolve(authorizationLink(lane, asset, nonce)));
  };
  await onLane(engine, ref, async ({ history, epoch }) => {
    const fromMs = await engine.read((state) => {
      const { createdAt, origin } = accountOf(state, accountId);
      const mayBeOlder = origin === 'imported' || state.lostAt > 0;
      return readUntilOf(state, state.lane(ref), asset) || Date.parse(createdAt) - (mayBeOlder ? DAY_MS : 0);
    });
    const startedAt = engine.clock.now();
    const { head, used, isComplete, ...reading } = await observe(history, async (view) => {
      invariant(view.usedAuthorizations, 'a chain with purchases can list them');
      const query = { signer: ref.signer, asset, sinceMs: fromMs - MAX_BLOCK_AGE_MS };
      const found = await view.usedAuthorizations(query, (nonces) =>
        engine.read((state) => unknownIn(state, nonces)),
      );
      return { ...found, head: view.head, genesis: view.genesis, counts: await view.counts(ref.signer) };
    });
    if (onlyIfFound && used.length === 0) return;
    const untilMs = info.blocksOnDemand ? chainSeconds(head, startedAt) * 1000 : limitTime(startedAt, head);
    await engine.ledger.commit(ENGINE, (commit) => {
      const { state } = commit;
      const lane = enterLane(commit, ref, accountOf(state, accountId), epoch, reading);
      const readUntil = readUntilOf(state, lane, asset);
      const counted = isBehindLoss(state, readUntil) || undefined;
      const unknown = used.filter(({ nonce }) => unknownIn(state, [nonce]).length > 0);
      const isCaughtUp = counted && !isBehindLoss(state, untilMs);
      if (unknown.length === 0 && !isCaughtUp && untilMs - readUntil < NOTED_EVERY_MS) return;
      const until = new Date(Math.max(untilMs, readUntil)).toISOString();
      const incomplete = (counted && !isComplete) || undefined;
      commit.act({ type: 'AuthorizationsRead', ...ref, asset, used: unknown, until, counted, incomplete });
    });
  });
}

/**
 * Journals the token's used authorizations that no request signed. That is due after a loss of lines. Where the seller
 * may choose the nonce it is also due once in each process, since a whole machine can be put back with no trace.
 */
export async function readLostAuthorizations(
  engine: Engine,
  { accountId, chain }: Pick<Intent, 'accountId' | 'chain'>,
  asset: string,
  sellerMayChooseNonce: boolean,
): Promise<void> {
  const { ref, name, isDue } = await engine.read((state) => {
    const ref = { chain, signer: addressOn(accountOf(state, accountId), engine.driver(chain).info) };
    const lane = state.lane(ref);
    return {
      ref,
      name: `${lane?.epoch ?? 0} ${asset}`,
      isDue: isBehindLoss(state, readUntilOf(state, lane, asset)),
    };
  });
  const readings = engine.memory(ref).authorizations;
  const reading = readings.get(name) ?? {
    isDone: false,
    run: coalesce(() => read(engine, accountId, ref, asset)),
  };
  readings.set(name, reading);
  if (!isDue && (reading.isDone || !sellerMayChooseNonce)) return;
  await reading.run();
  reading.isDone = true;
}

/** Puts what lost purchases paid under the daily limits, which ordinary payments share. */
export async function countLostAuthorizations(
  engine: Engine,
  accountId: string,
  ref: LaneRef,
): Promise<void> {
  const assets = await engine.read(({ policy }) => policy.chains[ref.chain]?.assets ?? {});
  for (const [asset, { perDay }] of Object.entries(assets))
    if (asset !== 'native' && perDay !== undefined) await read(engine, accountId, ref, asset, true);
}

/** For a purchase. It throws while an authorization in lost lines could still be used. */
export function judgeUnread({ state, now }: Commit, lane: Lane, [flow]: Outflow[]): Verdict | undefined {
  const asset = flow?.asset ?? '';
  if (isBehindLoss(state, readUntilOf(state, lane, asset))) {
    throw new WaybillError('not_reconciled', {
      message: 'The journal has lost lines, and an authorization in them could still be used.',
      hint: [NOTHING_SIGNED, `Repeat the same call after ${new Date(state.lostAt + LIFE_MS).toISOString()}.`],
    });
  }
  if (now - timeAt(state, unreadAtLink(lane, asset)) > DOUBTED_MS) return undefined;
  const reason =
    'The journal has lost lines, and the node could not show all purchases since then, so this may be paid already.';
  return consult(state.operators.size > 0, 'unread_purchases', reason);
}
