import fc from 'fast-check';
import { unfreeze } from '../../../src/engine/admin/freeze.js';
import { abandon, cancel } from '../../../src/engine/commands/cancel.js';
import { finalPayment, markPaid } from '../../../src/engine/commands/resolve.js';
import { NO_WAIT } from '../../../src/engine/commands/status.js';
import { hashLink } from '../../../src/engine/index.js';
import { adoptDrift, closeGap, inspectLane, readUnknown } from '../../../src/engine/lanes/sync.js';
import { suspectsOf } from '../../../src/machines/context.js';
import { BLOCK_MS } from './chain.js';
import { DISK_FAULTS } from './disk.js';
import { paymentOf } from './market.js';
import { POINTS } from './process.js';
import { DAY_MS } from './time.js';

export const KEYS = 12;

export const oneOf = fc.constantFrom;
const rarely = oneOf(false, false, false, false, true);
// Unbiased, or most runs would fight over the first and last key and tell the same lie.
const index = (count) => fc.noBias(fc.nat(count - 1));
export const [server, key, nth] = [index(6), index(KEYS), oneOf(0, 0, 0, 1, 2, 3)];
export const ms = oneOf(2000, 6000, 12_000, 20_000, 40_000);
const waitSeconds = oneOf(0, 0, 0, 10);
const point = oneOf(undefined, ...POINTS);
const amendment = {
  server,
  nth,
  percent: oneOf(undefined, undefined, 60, 150, 300, 500),
  idempotencyKey: oneOf(undefined, 'a', 'b'),
};

/** For a step that concerns a request that the agents know of. */
const onRequest = (act) => (world, step) => {
  const view = world.agents.recent(step.nth);
  return view && act(world.agents, step, view);
};

export const BLOWS = {
  crash: (world, process, ms) => world.crash(process, ms),
  powerCut: (world, _process, ms) => world.losePower(ms),
  pause: (_world, process, ms) => process.pause(ms),
};

/** Strikes at once, or when the server next reaches the step's point. */
export function strike(world, { server, point, ms, do: name, blow = name }) {
  const process = world.process(server);
  const spring = () => {
    world.saw(`${blow} ${point ?? 'idle'}`);
    BLOWS[blow](world, process, ms);
  };
  if (point) process.trap = { point, spring };
  else spring();
}

/** Aims a blow at the steps between an approval and its broadcast, which a stray one seldom hits. */
async function ambush(world, step) {
  const view = await world.agents.simulate(step);
  if (!view || world.isCalm) return;
  strike(world, step);
  await world.agents.execute(step, view);
}

export function suspend({ time, chain }, { by }) {
  time.suspendedMs += by;
  chain.mine();
}

/** Payments just before the oldest one's day ends, under a clock that is fast by too little to be refused. */
function eleventhHour(world, { keys }) {
  const { time, chain, agents } = world;
  const oldest = chain.mined().find(({ timeMs }) => time.trueNow - timeMs < DAY_MS / 2);
  if (!oldest) return;
  suspend(world, { by: oldest.timeMs + DAY_MS - 30_000 - time.trueNow });
  time.skew.cast(100_000, 3000);
  return Promise.all(keys.map((key) => agents.pay({ server: key, key })));
}

/** What `waybill account sync` does. */
export function sync({ agents, accountId, chain }, step) {
  return agents.ask(step.server, 'sync', async ({ engine, actor }) => {
    const drift = await inspectLane(engine, accountId, chain.id);
    if (drift.drifted) await adoptDrift(engine, actor, drift, await readUnknown(engine, drift));
    else if (drift.gap) await closeGap(engine, actor, drift);
  });
}

/** The documented recovery, and then a decision on each possible duplicate by a person who looks at the chain. */
export async function recover(world, step) {
  const { agents, audit, chain } = world;
  await sync(world, step);
  await agents.ask(step.server, 'unfreeze', async (context) => {
    await unfreeze(context.engine, context.actor, async () => undefined);
    await world.issueTokens(context);
  });
  for (const request of audit.state.openRequests().filter((each) => suspectsOf(each).length > 0)) {
    const paid =
      audit.messages.paymentTo(request.intent.outflows[0].to) ??
      chain.mined().find((each) => each.succeeded && paymentOf(each).to === request.intent.operation.to);
    await agents.ask(step.server, 'resolve', async ({ engine, actor }) => {
      // The company and an agent can both have asked for one invoice, and a transaction pays only one request.
      if (paid && !audit.state.archive.resolve(hashLink(paid.hash)))
        await markPaid(engine, actor, request, await finalPayment(engine, request, paid.hash));
      else await cancel(engine, actor, { requestId: request.id }, NO_WAIT);
    });
  }
}

/** The operator adopts a stranger's nonce, and a reorg then frees it. */
async function mirage(world, step) {
  world.chain.stranger({ outbids: false, drains: false });
  await world.time.sleep(BLOCK_MS);
  await sync(world, step);
  if (!world.isCalm) world.chain.reorg(2, true);
}

/** Each step has a weight, its arguments and its effect. Nobody waits for a step to end, so they overlap. */
export const PAYMENT_STEPS = {
  pay: [
    10,
    { server, key, altered: rarely, retries: oneOf(0, 1, 3), waitSeconds },
    ({ agents }, step) => agents.pay(step),
  ],
  payInOneCall: [
    6,
    { server, key, altered: rarely, retries: oneOf(0, 1, 3), waitSeconds },
    ({ agents }, step) => agents.payInOneCall(step),
  ],
  race: [
    4,
    { keys: fc.array(key, { minLength: 1, maxLength: 4 }) },
    ({ agents }, { keys }) =>
      Promise.all([0, 1, 2, 3].map((each) => agents.pay({ server: each, key: keys[each % keys.length] }))),
  ],
  simulate: [3, { server, key, altered: rarely }, ({ agents }, step) => agents.simulate(step)],
  execute: [
    4,
    { server, nth, waitSeconds, forged: rarely },
    onRequest((agents, step, view) => agents.execute(step, view)),
  ],
  status: [2, { server, nth, waitSeconds }, onRequest((agents, step, view) => agents.status(step, view))],
  cancel: [5, amendment, onRequest((agents, step, view) => agents.amend('cancelTransaction', step, view))],
  speedUp: [4, amendment, onRequest((agents, step, view) => agents.amend('speedUpTransaction', step, view))],
  sync: [3, { server }, sync],
  abandon: [
    2,
    { server, nth },
    onRequest((agents, step, { requestId }) =>
      agents.ask(step.server, 'abandon', ({ engine, actor }) =>
        abandon(engine, actor, requestId, async () => undefined),
      ),
    ),
  ],

  crash: [4, { server, point, ms: oneOf(0, 500, 8000) }, strike],
  powerCut: [
    2,
    { server, point: oneOf('written', 'written', 'sent', undefined), ms: oneOf(0, 8000) },
    strike,
  ],
  pause: [3, { server, point, ms }, strike],
  ambush: [
    4,
    { server, key, ms, point: oneOf('locked', ...POINTS), blow: oneOf('pause', ...Object.keys(BLOWS)) },
    ambush,
  ],
  // Long enough for a revalidation to go stale, and too short for its approval to expire.
  stall: [1, { server, key, ms: oneOf(20_000), point: oneOf('locked'), blow: oneOf('pause') }, ambush],
  diskFault: [
    3,
    { fault: oneOf(...DISK_FAULTS), ms: oneOf(500, 3000, 10_000) },
    ({ disk }, step) => disk.fault.cast(step.fault, step.ms),
  ],
  clockJump: [
    2,
    { by: oneOf(10_000, -10_000, 100_000, -60_000, 2 * DAY_MS, -DAY_MS), ms: oneOf(500, 3000, 10_000) },
    ({ time }, step) => time.skew.cast(step.by, step.ms),
  ],
  suspend: [1, { by: oneOf(DAY_MS / 2, DAY_MS - 120_000, DAY_MS + 120_000) }, suspend],
  eleventhHour: [1, { keys: fc.tuple(key, key, key) }, eleventhHour],

  lie: [
    10,
    { node: oneOf(0, 0, 1, 2), lie: index(1000), percent: oneOf(100, 50, 15), ms },
    ({ chain }, step) => chain.lie(step),
  ],
  reorg: [
    5,
    { depth: oneOf(1, 2, 3, 4), lost: fc.boolean() },
    ({ chain }, step) => chain.reorg(step.depth, step.lost),
  ],
  forgetPool: [2, {}, ({ chain }) => chain.forgetPool()],
  resurrect: [3, {}, ({ chain }) => chain.resurrect()],
  stranger: [
    2,
    { outbids: oneOf(true, true, false), drains: rarely },
    ({ chain }, step) => chain.stranger(step),
  ],
  mirage: [1, { server }, mirage],
  revert: [
    4,
    { nth, ms },
    (world, step) => world.chain.refusePayments(world.agents.recent(step.nth)?.operation.to, step.ms),
  ],
  raiseFees: [
    3,
    { percent: oneOf(150, 250, 350, 900), ms },
    ({ chain }, step) => chain.raiseFees(step.percent, step.ms),
  ],
  congest: [3, { ms }, ({ chain }, step) => chain.congest(step.ms)],
};

const SWAP_STEPS = {
  swap: [
    24,
    { server, key, retries: oneOf(0, 1, 3), waitSeconds },
    ({ agents }, step) => agents.pay({ ...step, swap: true }),
  ],
  swapAmbush: [
    6,
    { server, key, ms, point: oneOf(...POINTS), blow: oneOf(...Object.keys(BLOWS)) },
    async (world, step) => {
      // The first step has gone by then, so the blow falls on a later one.
      await world.agents.pay({ ...step, swap: true });
      await world.time.sleep(BLOCK_MS / 2);
      if (!world.isCalm) strike(world, step);
    },
  ],
  slump: [
    5,
    { server, key },
    async ({ agents, chain }, step) => {
      // The price falls between the allowance and the swap.
      await agents.pay({ ...step, swap: true });
      chain.market.pricePercent.cast(90, 4 * BLOCK_MS);
    },
  ],
  movePrice: [
    8,
    { percent: oneOf(90, 90, 110), ms },
    ({ chain }, step) => chain.market.pricePercent.cast(step.percent, step.ms),
  ],
  serviceFault: [
    3,
    { fault: oneOf('silent', 'busy', 'crooked'), ms },
    ({ chain }, step) => chain.market.outage.cast(step.fault, step.ms),
  ],
};

export const hideLogs = [
  4,
  { where: oneOf('from receipts', 'everywhere', 'and refuses to search'), ms: oneOf(6000, 20_000, 90_000) },
  (world, step) => {
    world.saw('hid logs');
    world.chain.hideLogs?.(step.where, step.ms);
  },
];

export const RESTORE_STEPS = {
  // Once its lines are lost, nothing ties a key to a payment but the payment's effect, so no amount is altered.
  pay: [16, { ...PAYMENT_STEPS.pay[1], altered: oneOf(false) }, PAYMENT_STEPS.pay[2]],
  payInOneCall: [8, { ...PAYMENT_STEPS.pay[1], altered: oneOf(false) }, PAYMENT_STEPS.payInOneCall[2]],
  simulate: [3, { server, key }, PAYMENT_STEPS.simulate[2]],
  restore: [
    4,
    {
      back: oneOf(1, 4, 12, 80),
      how: oneOf('from a backup', 'by hand', 'with its machine'),
      recovers: oneOf(true, true, false),
    },
    (world, step) => world.restore(step.back, step.how),
  ],
  recover: [4, { server }, recover],
  speedUp: [12, { ...amendment, percent: oneOf(150, 250, 390) }, PAYMENT_STEPS.speedUp[2]],
  snoop: [2, { server, nth, as: oneOf('payroll', 'suppliers') }, PAYMENT_STEPS.status[2]],
  hideLogs,
};

export const TRANSACTION_STEPS = { ...PAYMENT_STEPS, ...SWAP_STEPS, ...RESTORE_STEPS };

const thenMs = oneOf(0, 20, 100, 300, 600, 600, 1500, 3000, 7000);

const stepOf = (steps) =>
  fc.oneof(
    ...Object.entries(steps).map(([name, [weight, fields]]) => ({
      weight,
      arbitrary: fc.record({ do: fc.constant(name), ...fields, thenMs }, { noNullPrototype: true }),
    })),
  );

export const SETUP = {
  seed: fc.noShrink(index(2 ** 30)),
  servers: oneOf(1, 2, 3),
  watchers: oneOf(1, 3),
  nodes: oneOf(1, 1, 2, 3),
  origin: oneOf('created', 'imported'),
  // The odd tenth is room to fill a nonce gap, even if those waiting behind it have used up the day.
  perDay: oneOf('30.1', '10.1', '5.1'),
  confirmations: oneOf(1, 1, 3),
  finalByDepth: fc.boolean(),
  sendWindow: oneOf(64, 2),
  legacy: rarely,
  shared: rarely,
};

export const scenariosOf = (setup, steps) =>
  fc.record(
    {
      setup: fc.record(setup, { noNullPrototype: true }),
      steps: fc.noBias(fc.array(stepOf(steps), { maxLength: 80, size: 'max' })),
    },
    { noNullPrototype: true },
  );

export const scenarios = scenariosOf(SETUP, PAYMENT_STEPS);
export const swapScenarios = scenariosOf(
  { ...SETUP, allowance: oneOf(0, 50, 50, 150) },
  { ...PAYMENT_STEPS, ...SWAP_STEPS, hideLogs },
);

export const restoreScenarios = (erc20) =>
  scenariosOf(
    {
      ...SETUP,
      shared: fc.boolean(),
      erc20: oneOf(erc20),
      connectTokens: fc.boolean(),
      feeCeilingsPerDay: oneOf(2, 5, 40),
    },
    { ...PAYMENT_STEPS, ...RESTORE_STEPS },
  );
