import { min, parsePositiveAmount } from '../../core/amounts.js';
import type { Simulation } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Operation } from '../../core/intent.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import { judgeAsked } from '../../policy/evaluate.js';
import type { Verdict } from '../../policy/policy.js';
import { withOutsideNamed } from '../checks/duplicates.js';
import { priceOf } from '../checks/fee-ceiling.js';
import { assertReady } from '../checks/gate.js';
import { type Asked, duplicateOf, earlierRequest } from '../checks/idempotency.js';
import { normalised } from '../checks/operation.js';
import { denial } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import { refresh } from '../lanes/advance.js';
import { type LaneOptions, laneOptionsOf, onLane } from '../lanes/lanes.js';
import { onReadLane } from '../lanes/look-back.js';
import type { Commit } from '../ledger/commit.js';
import { preparedAssets } from '../signing/steps.js';
import type { Request } from '../state/archive.js';
import { accountOf, addressOn } from '../state/lookup.js';
import { assertMayAsk } from '../state/owners.js';
import { type LaneRef, laneRefOf, type State } from '../state/state.js';
import { type Opened, openRequest, wasPartial } from './open.js';

const UNWATCHED_MS = 60 * 60_000;

export interface SimulateInput {
  accountId: string;
  chain: string;
  operation: Operation;
  /** In the chain's native units. */
  maxFee?: string;
  idempotencyKey?: string;
  memo?: string;
  /** The node to use, where the caller can choose. */
  route?: string;
  /** Content too large for the operation, which must hold its hash. */
  attachment?: string;
  /** An account of ours that is to be paid, and so must not have been deleted meanwhile. */
  paidAccountId?: string;
  /** The operator must approve it and the deploy gate applies, as for a connect token's request. */
  proposed?: boolean;
  /** Somebody else is to carry it out. */
  isHandedOver?: boolean;
}

/** Runs before the simulation, or an unfunded account would be told to get funds for a call that policy forbids. */
export async function denyOutright(
  engine: Engine,
  actor: Actor,
  { accountId, chain, operation, idempotencyKey }: Asked,
  verdict: Verdict,
): Promise<never> {
  await engine.ledger.commit(actor, (commit) =>
    commit.act({ type: 'CallDenied', accountId, chain, operation, idempotencyKey, verdict }),
  );
  throw denial(verdict);
}

/**
 * Whether the lane needs a pass because no watcher seems to be running. Until a pass, old requests still count against
 * the daily limit, and an expired one that was signed by hand still blocks the lane.
 */
function looksUnwatched(state: State, ref: LaneRef, now: number): boolean {
  const lane = state.lane(ref);
  const [oldest, held] = [state.request(lane?.signed.keys().next().value), state.request(lane?.held)];
  if (held && state.isExpired(held, now)) return true;
  return oldest !== undefined && now - Date.parse(oldest.updatedAt) > UNWATCHED_MS;
}

/** All that a simulation needs of the journal, in one read, since on a database each is a round trip. */
function prepare(engine: Engine, state: State, asked: Asked, initcodeHash?: string, route?: string) {
  const { chain } = asked;
  const account = accountOf(state, asked.accountId);
  const ref = { chain, signer: addressOn(account, engine.driver(chain).info) };
  if (initcodeHash) assertReady(engine, state, { chain, initcodeHash });
  return {
    ref,
    laneOptions: laneOptionsOf(state, ref, route),
    policyFee: state.policy.chains[chain]?.maxFee,
    publicKey: account.binding?.publicKey,
    refusal: judgeAsked(state.policy, state.kindOf(asked.operation), asked, state.operators.size > 0),
    unwatched: looksUnwatched(state, ref, engine.clock.now()),
    prepared: preparedAssets(state, ref),
  };
}

/** What a caller adds to the commit that opens a new request. */
interface FollowUp {
  /** Runs before the chain is read. */
  prepare(): Promise<void>;
  /** An ended request that keeps its key, although a new one could be opened. */
  standing(state: State, nowMs: number): Request | undefined;
  opened(commit: Commit, request: Request, simulation: Simulation): Request;
}

export async function simulate(
  engine: Engine,
  actor: Actor,
  input: SimulateInput,
  followUp?: FollowUp,
): Promise<Opened> {
  const { chain, idempotencyKey, memo, route, attachment, proposed, isHandedOver } = input;
  const driver = engine.driver(chain);
  const operation = await normalised(engine, driver, input.operation);
  const { decimals } = driver.info.native;
  const maxFee =
    input.maxFee === undefined ? undefined : parsePositiveAmount(input.maxFee, decimals, 'maxFee');
  const asked: Asked = {
    accountId: input.accountId.toLowerCase(),
    chain,
    operation,
    maxFee: maxFee?.toString(),
    memo,
    idempotencyKey,
    owner: actor.token,
  };

  const initcodeHash = proposed || asked.owner !== undefined ? engine.gatedCodeOf(operation) : undefined;
  const look = (state: State) => prepare(engine, state, asked, initcodeHash, route);
  const findDuplicate = () => engine.read((state) => duplicateOf(state, asked, engine.clock.now()));
  const [earlier, fresh] = await engine.read((state) => {
    assertMayAsk(state, asked.owner, asked, engine.clock.now());
    const found = earlierRequest(state, asked);
    return [found, found ? undefined : look(state)] as const;
  });
  if (earlier) {
    const lane = laneRefOf(earlier.intent);
    // Another node with the same chain id may have another history, in which the earlier request never paid.
    if (lane.chain === chain && route !== undefined && route !== earlier.intent.lane.route) {
      await onLane(engine, { ...lane, route }, ({ history }) =>
        driver.observe(history, async () => undefined),
      );
    }
    // Refresh, so that a retry gets the current status, and a reset development chain frees the key.
    const underway = isCommitted(earlier) && !earlier.settled;
    if (underway || engine.isDevelopment(earlier.intent.chain)) await refresh(engine, lane);
    const request = await findDuplicate();
    if (request && !wasPartial(request)) return { request, deduplicated: true };
  }

  const initial = fresh ?? (await engine.read(look));
  if (initial.refusal) await denyOutright(engine, actor, asked, initial.refusal);
  if (initial.unwatched) await refresh(engine, initial.ref);
  const inputs = initial.unwatched ? await engine.read(look) : initial;
  const { ref, policyFee, publicKey, prepared } = inputs;
  const { signer } = ref;
  const budget = policyFee === undefined ? maxFee : min(BigInt(policyFee), maxFee);
  const known = { asked, earlier, proposed, isHandedOver, initcodeHash, signer };
  const open = async (laneOptions: LaneOptions) => {
    const options = { ...laneOptions, attachment, preparedAssets: prepared, publicKey };
    const simulation = await driver.simulate(signer, operation, options, budget);
    const price = priceOf(driver, signer, asked, simulation, budget);
    return engine.ledger.commit(actor, (commit) => {
      if (input.paidAccountId) accountOf(commit.state, input.paidAccountId);
      const standing = followUp?.standing(commit.state, commit.now);
      if (standing) return { request: standing, deduplicated: true };
      const opened = openRequest(engine, commit, { ...known, laneOptions, simulation, price });
      if (!followUp || opened.deduplicated) return opened;
      return { ...opened, request: followUp.opened(commit, opened.request, simulation) };
    });
  };
  await followUp?.prepare();
  try {
    return await onReadLane(engine, { ...ref, route }, open, inputs.laneOptions);
  } catch (error) {
    // A concurrent call with the same key may have paid meanwhile, and "insufficient funds" would then mislead.
    const duplicate = await findDuplicate().catch(() => undefined);
    if (duplicate) return { request: duplicate, deduplicated: true };
    if (!(error instanceof WaybillError)) throw error;
    throw await withOutsideNamed(engine, { ...ref, route }, asked, error);
  }
}
