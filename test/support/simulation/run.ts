import assert from 'node:assert/strict';
import { REGISTRY } from '../../../src/app/product.js';
import { verifyJournal } from '../../../src/engine/audit/verify.js';
import { waitOf } from '../../../src/engine/flows/index.js';
import { laneRefOf } from '../../../src/engine/state/state.js';
import { suspectsOf } from '../../../src/machines/context.js';
import { transactionView } from '../../../src/queries/transaction-view.js';
import { QUORUM_STEPS, SIGNER_STEPS } from './approval-steps.js';
import { snapshotOf } from './audit.js';
import { assertNoSecret } from './leaks.js';
import { paymentOf } from './market.js';
import { buy, MESSAGE_STEPS } from './message-steps.js';
import { PAYOUT_STEPS } from './payout-steps.js';
import { KEYS, recover, suspend, sync, TRANSACTION_STEPS } from './steps.js';
import { DAY_MS } from './time.js';
import { RESTORE_MS, World } from './world.js';

// Ten minutes in all, well above the longest pause, back-off and expiry put together.
const [ROUNDS, ROUND_MS] = [30, 20_000];
const FIRST_SPARE_KEY = 100;
const STEPS = { ...TRANSACTION_STEPS, ...MESSAGE_STEPS, ...PAYOUT_STEPS, ...QUORUM_STEPS, ...SIGNER_STEPS };

/** Reads one server's state as any caller would, and compares it with a replay of the disk. */
async function look({ agents, audit, check }, server) {
  const { result } = await agents.ask(server, 'look', ({ engine }) =>
    engine.read((state) => ({
      snapshot: snapshotOf(state),
      views: state
        .openRequests()
        .map((request) => transactionView(engine, request, waitOf(engine, state, request))),
    })),
  );
  if (!result) return;
  check(() => {
    audit.liveState(result.snapshot);
    for (const view of result.views) audit.view(view);
  });
}

function inspect(world) {
  world.audit.payments();
  for (const server of world.processes.keys()) void look(world, server);
}

/** Whether a request waits for a nonce that nothing is offering: one that was abandoned, or a stranger's. */
function hasGap({ audit, chain }) {
  const next = chain.mined().length;
  const waiting = audit.state.openRequests().filter(({ nonce }) => nonce >= next);
  return waiting.length > 0 && !waiting.some(({ nonce, abandoned }) => nonce === next && !abandoned);
}

const hasDriftedMidway = ({ audit: { state } }) =>
  state
    .openRequests()
    .some(
      (request) =>
        (request.signedSteps ?? request.rowRequests) &&
        state.lane(laneRefOf(request.intent)).drift !== undefined,
    );

const awaitsOnlyDelivery = ({ audit: { state } }) =>
  state.open.size > 0 && state.openRequests().every(({ stage }) => stage.endsWith('undelivered'));

const needsRecovery = ({ audit: { state } }) =>
  state.frozen || state.openRequests().some((request) => suspectsOf(request).length > 0);

/** The amounts leave room for it, but the fees of those behind the gap may not, nor what a restore has counted. */
async function fill(world, filler) {
  if (world.mayLiftLimits && !world.limits.areLifted)
    await world.agents.ask(0, 'lift', (context) => world.liftLimits(context));
  await world.agents.pay(filler);
}

/** Nobody asks after any request, so the watchers must finish them. Only a gap, drift in a swap or a payout, or a restore needs a person. */
async function finish(world) {
  const { agents, audit, disk } = world;
  const isOver = () => agents.busy === 0 && audit.state.open.size === 0 && disk.durable === disk.lines.length;
  for (let round = 0; round < ROUNDS && !isOver(); round++) {
    await world.run(ROUND_MS, isOver);
    inspect(world);
    const filler = { server: 0, key: FIRST_SPARE_KEY + round, amount: '0.001' };
    if (hasDriftedMidway(world)) void sync(world, filler);
    if (needsRecovery(world)) void recover(world, filler);
    if (awaitsOnlyDelivery(world)) suspend(world, { by: DAY_MS });

    if (hasGap(world)) void sync(world, filler).then(() => fill(world, filler));
    await world.run(ROUND_MS, () => agents.busy === 0);
  }
  const open = audit.state.openRequests().map(({ id, state, nonce }) => `${id}, ${state} at nonce ${nonce}`);
  assert(open.length === 0, `Never stuck: ${open.join('; ')}. The chain wants ${world.chain.mined().length}`);
  assert.equal(agents.busy, 0, 'Never stuck: a call got no reply');
}

/** Agents ask again for all that was ever paid, whether or not the operator has recovered the home first. */
async function retryAfterRestore(world, step) {
  const { agents, chain } = world;
  await world.run(RESTORE_MS + 1000);
  if (step.recovers) void recover(world, { server: 0 });
  await world.run(3000);
  const paid = new Set(chain.mined().map((each) => paymentOf(each).to));
  for (let key = 0; key < KEYS; key++)
    if (paid.has(chain.recipient(key))) void agents.pay({ server: key, key, retries: 1 });
  const bought = Array.from({ length: KEYS }, (_, key) => key).filter((key) =>
    world.audit.messages.paymentTo(world.seller.payee(key)),
  );
  // MPP waits until whatever the lost lines signed is dead.
  if (bought.length > 0 && step.back > 1) suspend(world, { by: 400_000 });
  for (const key of bought) void buy(world, { server: key, key, retries: 1 });
  await world.run(2000);
}

/** Resolves to the world as the scenario left it, or rejects with the broken promise and what led to it. */
export async function runScenario(simulatedChain, { setup, steps }) {
  const world = new World(simulatedChain, setup);
  const { disk, chain } = world;
  const onStray = (error) => world.check(() => assert.ifError(error));
  process.on('unhandledRejection', onStray);
  try {
    await world.open();
    for (const step of steps) {
      const [, , act] = STEPS[step.do];
      world.record(JSON.stringify(step));
      world.keepCopy();
      void act(world, step);
      await world.run(step.thenMs);
      if (step.do === 'restore') await retryAfterRestore(world, step);
      inspect(world);
    }
    world.calm();
    await finish(world);
    world.audit.ended();
    await verifyJournal(
      { registry: REGISTRY, end: disk.durable, tornBytes: 0, lines: () => disk.batches() },
      {},
    );
    assertNoSecret(disk.vault, chain.secrets);
    return world;
  } catch (cause) {
    throw new Error(`${cause.message}\n\n${world.history.join('\n')}`, { cause });
  } finally {
    process.off('unhandledRejection', onStray);
  }
}
