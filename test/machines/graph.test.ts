import { expect, test } from 'vitest';
import { REGISTRY } from '../../src/app/product.js';
import { raiseDigest } from '../../src/core/intent.js';
import { isCommitted } from '../../src/machines/context.js';
import { REQUEST_EVENTS } from '../../src/machines/events.js';
import { stagesOf } from '../../src/machines/graph.js';
import { applyEvent, hasTag, machines, statusOf } from '../../src/machines/request.js';
import { STATES } from '../../src/machines/states.js';
import {
  digest,
  distinct,
  EARLY,
  identity,
  nodesOf,
  raise,
  start,
  untakenTransitions,
  walk,
  walkKind,
} from '../support/graph.js';

const KINDS = [...REGISTRY.kinds.keys()];
const walks = new Map(KINDS.map((kind) => [kind, walkKind(kind)]));
const { situations, edges } = walks.get('transfer');
const ofType = (type) => edges.filter(({ event }) => event.type === type);

test('the walks cover every stored event and every state', () => {
  const all = [...walks.values()];
  expect(
    distinct(
      all.flatMap((each) => each.edges).filter(({ event }) => event.type !== 'StepChanged'),
      ({ event }) => event.type,
    ),
  ).toEqual(distinct(REQUEST_EVENTS, ({ shape }) => shape.type.value));
  expect(
    distinct(
      all.flatMap((each) => each.situations),
      (running) => statusOf(running).state,
    ),
  ).toEqual([...STATES].sort());
});

test.for(Object.keys(machines))(
  'the %s machine reaches each of its stages, takes each of its transitions, and has no timer or effect',
  (flow) => {
    const machine = machines[flow];
    const walked = KINDS.filter((kind) => REGISTRY.kinds.get(kind).flow === flow).map((kind) =>
      walks.get(kind),
    );
    expect(
      distinct(
        walked.flatMap((each) => each.situations),
        (running) => statusOf(running).stage,
      ),
    ).toEqual([...stagesOf(machine).keys()].sort());
    expect(
      untakenTransitions(
        machine,
        walked.flatMap((each) => each.edges),
      ),
    ).toEqual([]);
    expect(nodesOf(machine.root).flatMap(({ after, invoke }) => [...after, ...invoke])).toEqual([]);
  },
);

test.for(Object.keys(machines))('every stage of the %s machine is settled, or says why it waits', (flow) => {
  for (const [path, { tags, wait }] of stagesOf(machines[flow]))
    expect(tags.has('settled'), path).toBe(wait === undefined);
});

test.for(KINDS)('%s ends at once if policy denies it', (kind) => {
  expect(statusOf(start(kind, 'deny'))).toMatchObject({
    state: 'failed',
    failure: { code: 'policy_denied' },
  });
});

// What a step moves is held against its parent, which its own machine cannot see. What gno.land code moves is for policy.
test.for(KINDS.filter((kind) => !['swap_step', 'gno_run', 'gno_addpkg'].includes(kind)))(
  '%s cannot be approved if it pays a stranger',
  (kind) => {
    const astray = [
      { kind: 'transfer', from: 'payer', to: 'stranger' },
      { kind: 'storage_deposit', amountBaseUnits: '5' },
    ];
    expect(
      applyEvent(start(kind, 'allow', astray), {
        type: 'Approved',
        at: EARLY,
        digest,
        approval: { by: 'caller' },
      }),
    ).toBeUndefined();
  },
);

test('code that needs a trial is signed for broadcast only once that has gone well', () => {
  const bumps = walks.get('gno_run').edges.filter(({ event }) => event.attempt?.purpose === 'bump');
  expect(distinct(bumps, ({ from }) => JSON.stringify(from.trial))).toEqual(['{"transfers":[]}']);
});

// A crash or a repair can leave a request in any of its states, and repairs and revocations end all such requests.
test.for(KINDS)('%s can be ended in every way until it is signed or handed over', (kind) => {
  const { situations, edges } = walks.get(kind);
  const undecided = situations.filter((each) => !statusOf(each).settled && !isCommitted(statusOf(each)));
  // A payout's approval commits it.
  expect(distinct(undecided, (each) => statusOf(each).state)).toEqual(
    kind === 'payout' ? ['simulated'] : ['approved', 'simulated'],
  );
  for (const each of undecided) {
    const endings = edges.filter(({ running, to }) => running === each && to.settled);
    expect(endings.map(({ event }) => event.type)).toEqual(
      expect.arrayContaining(['Cancelled', 'Expired', 'Refused', 'Rejected']),
    );
  }
});

test('a service is asked once, and after that only its answer or the chain ends the request', () => {
  const asked = walks.get('gno_faucet').edges.filter(({ from }) => from.handover);
  expect(distinct(asked, ({ event, to }) => `${event.type}: ${to.state}`)).toEqual([
    'Answered: broadcast',
    'ChainReset: failed',
    'Declined: failed',
    'Lapsed: unknown',
    'Witnessed: confirmed',
  ]);
});

test('once a request is signed, only the chain ends it, and in the way that the chain says', () => {
  const endings = edges.filter(({ from, to }) => from.nonce !== undefined && to.settled);
  const describe = ({ event: { type, inclusion }, to }) =>
    `${inclusion ? `${type} ${inclusion.hash} ${inclusion.outcome}` : type}: ${to.state}`;
  expect(distinct(endings, describe)).toEqual([
    'ChainReset: failed',
    'Finalized  void: failed',
    'Finalized bump succeeded: confirmed',
    'Finalized cancel succeeded: cancelled',
    'Finalized original reverted: failed',
    'Finalized original succeeded: confirmed',
    'Finalized original unknown: unknown',
    'Finalized stranger foreign: replaced',
  ]);
});

test('a purchase is signed once, and no reply of its seller ends it unpaid or makes it paid', () => {
  const after = walks.get('purchase').edges.filter(({ from }) => from.signature);
  const moves = after.filter(({ from, to }) => from.state !== to.state);

  expect(distinct(after, ({ event }) => event.type)).not.toContain('MessageSigned');
  expect(distinct(moves, ({ event, to }) => `${event.outcome ?? event.type}: ${to.state}`)).toEqual([
    'ChainReset: failed',
    'Reorged: signed',
    'Witnessed: confirmed',
    'cancelled: failed',
    'expired: failed',
    'unknown: unknown',
    'used: confirmed',
  ]);
});

test('a settled request takes no event, and any other can be settled', () => {
  expect(edges.filter(({ from }) => from.settled)).toEqual([]);
  const open = situations.filter((running) => !statusOf(running).settled);
  const settling = edges.filter(({ event, to }) => to.settled && event.type !== 'ChainReset');
  expect(distinct(settling, ({ running }) => identity(running))).toEqual(distinct(open, identity));
});

test('an approval needs the right digest, in time, from whoever must give it', () => {
  for (const { from, event } of [...ofType('Approved'), ...ofType('CeilingApproved')]) {
    expect(event).toMatchObject({ at: EARLY, digest: from.pendingRaise ? raiseDigest(raise) : digest });
    expect([from.approver, 'operator']).toContain(event.approval.by);
  }
  // An operator signs that one event, and policy is asked again before signing.
  const handedBack = edges.filter(
    ({ from, to }) => from.approver === 'operator' && to.approver !== 'operator',
  );
  expect(distinct(handedBack, ({ event }) => event.type)).toEqual(['Unmatched']);
});

test('a request whose outflows are not what was asked for cannot be approved', () => {
  expect(
    distinct(
      walk([
        start('transfer', 'allow', [
          { kind: 'transfer', from: 'payer', to: 'payee', asset: 'native', amountBaseUnits: '6' },
        ]),
      ]).edges,
      ({ event }) => event.type,
    ),
  ).toEqual([
    'Cancelled',
    'ChainReset',
    'Expired',
    'Matched',
    'OperatorAsked',
    'Refused',
    'Rejected',
    'Unmatched',
  ]);
});

test('a nonce is given once, after approval and before expiry, and no attempt passes the ceiling', () => {
  const describe = ({ from, event }) => `${from.state} by ${from.approval.by}, ${event.verdict.decision}`;
  expect(distinct(ofType('Signed'), describe)).toEqual([
    'approved by caller, allow',
    'approved by operator, allow',
    'approved by operator, ask',
  ]);
  expect(distinct([...ofType('Signed'), ...ofType('Released')], ({ event }) => event.at)).toEqual([EARLY]);
  expect(
    distinct(
      edges.filter(({ from }) => from.nonce !== undefined),
      ({ to }) => to.state,
    ),
  ).not.toContain('approved');
  const overspent = ({ attempts, ceiling }) => attempts.some(({ worstCaseFee }) => +worstCaseFee > +ceiling);
  expect(edges.filter(({ to }) => overspent(to))).toEqual([]);
});

test('bytes that are held do not leave, and only our own are recorded as sent', () => {
  expect(
    distinct(
      ofType('Broadcast'),
      ({ from, event }) => `${event.hash} ${event.reply.kind}, held: ${hasTag(from, 'held')}`,
    ),
  ).toEqual(['original accepted, held: false', 'original known, held: false', 'original known, held: true']);
});

test("a swap's steps are signed in order, each after the one before is confirmed, and the first before expiry", () => {
  const begun = walks
    .get('swap')
    .edges.filter(({ from, to }) => to.signedSteps?.length > (from.signedSteps?.length ?? 0));
  const describe = ({ from: { signedSteps = [] }, event }) =>
    `${signedSteps.map(({ state }) => state).join(' ') || event.at} > ${event.step.index}`;
  expect(distinct(begun, describe)).toEqual([
    `${EARLY} > 0`,
    'confirmed > 1',
    'confirmed > 2',
    'confirmed cancelled > 2',
    'confirmed failed > 2',
    'confirmed replaced > 2',
    'confirmed unknown > 2',
    'unknown > 2',
    // A reorg can take back an allowance after the swap was signed.
    ...['cancelled', 'failed', 'replaced', 'unknown'].map((main) => `unknown ${main} > 2`),
  ]);
  expect(begun.filter(({ from, event }) => from.stop && event.step.index !== 2)).toEqual([]);
});

test('a swap ends only after all its steps, as its main step did, and never with a clean-up untried', () => {
  const ended = walks
    .get('swap')
    .edges.filter(({ event, to }) => to.signedSteps && to.settled && event.type !== 'ChainReset')
    .map(({ to }) => to);
  expect(distinct(ended, ({ state }) => state)).toEqual([
    'cancelled',
    'confirmed',
    'failed',
    'replaced',
    'unknown',
  ]);
  for (const { state, signedSteps, cleanupFailure, stop } of ended) {
    const [approve, main, cleanup] = [0, 1, 2].map((step) => signedSteps.find(({ index }) => index === step));
    expect(signedSteps.every(({ settled }) => settled)).toBe(true);
    expect(main ? [main.state] : stop?.mayHavePaid ? ['unknown'] : ['failed', 'cancelled']).toContain(state);
    if (state !== 'confirmed' && approve.state === 'confirmed')
      expect(cleanup ?? cleanupFailure).toBeDefined();
  }
});

test('a payout opens no row once it is stopped, and is called failed or cancelled only if no row can have paid', () => {
  const { edges } = walks.get('payout');
  expect(
    edges.filter(({ from, event }) => event.type === 'RowsOpened' && (from.stop || !from.approval)),
  ).toEqual([]);
  const endings = edges.filter(({ event }) => event.type === 'RowsEnded');
  expect(
    distinct(endings, ({ event, to }) => `${event.paid} paid, ${event.unknown} unknown: ${to.state}`),
  ).toEqual([
    '0 paid, 0 unknown: cancelled',
    '0 paid, 0 unknown: failed',
    '1 paid, 0 unknown: partial',
    '1 paid, 1 unknown: unknown',
    '2 paid, 0 unknown: confirmed',
  ]);
});

test("a transaction's stage says that it is in a block only if an inclusion is on record", () => {
  const open = situations.map(statusOf).filter(({ settled }) => !settled);
  const isInBlock = ({ stage }) => /included|nonceTaken|confirmed/.test(stage);
  expect(
    distinct(
      open.filter((each) => isInBlock(each) !== (each.inclusion !== undefined)),
      ({ stage }) => stage,
    ),
  ).toEqual([]);
});
