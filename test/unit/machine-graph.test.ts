import { expect, test } from 'vitest';
import { raiseDigest } from '../../src/core/intent.js';
import { REQUEST_EVENTS } from '../../src/machines/events.js';
import { STATES } from '../../src/machines/lifecycle.js';
import { begin, MACHINES, statusOf, step } from '../../src/machines/request.js';

const [EARLY, EXPIRY] = ['2030-01-01T00:00:00.000Z', '2030-01-01T00:05:00.000Z'];
const [digest, otherDigest] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const block = { number: 1, hash: 'block', timestamp: 1 };
const verdict = (decision) => ({ decision, rule: 'rule' });
const APPROVALS = [{ by: 'caller' }, { by: 'operator', operator: 'one' }];

function simulation(decision, paid = '5') {
  const outflows = [
    { kind: 'transfer', from: 'payer', to: 'payee', asset: 'native', amountBaseUnits: paid },
    { kind: 'network_fee', amountBaseUnits: '100' },
  ];
  const operation = { type: 'transfer', to: 'payee', asset: 'native', amountBaseUnits: '5' };
  const intent = { lane: { signer: 'payer' }, operation, outflows, expiresAt: EXPIRY };
  return { type: 'Simulated', intent, digest, verdict: verdict(decision) };
}

const raise = { intentDigest: digest, ceiling: '200', purpose: 'bump', expiresAt: EXPIRY };
const attempt = (purpose, worstCaseFee) => ({ hash: purpose, purpose, worstCaseFee });
const inclusions = [
  ['original', 'succeeded'],
  ['original', 'reverted'],
  ['bump', 'succeeded'],
  ['cancel', 'succeeded'],
  ['stranger', 'foreign'],
].map(([hash, outcome]) => ({ inclusion: { hash, outcome, block } }));
const approvalsOf = (right) =>
  APPROVALS.flatMap((approval) => [
    { approval, digest: right },
    { approval, digest: right, at: EXPIRY },
    { approval, digest: otherDigest },
  ]);
const signed = { nonce: 0, block, attempt: attempt('original', '100'), verdict: verdict('allow') };

/** Each event, in forms that should pass its guard and forms that should not. */
const FORMS = {
  OperatorAsked: [{ verdict: verdict('ask') }],
  Approved: approvalsOf(digest),
  Rejected: [{ reason: 'no' }],
  Expired: [{}],
  Cancelled: [{}],
  Refused: [{ code: 'insufficient_funds', message: '' }],
  Signed: [
    signed,
    { ...signed, held: true },
    { ...signed, at: EXPIRY },
    { ...signed, verdict: verdict('ask') },
    { ...signed, verdict: verdict('deny') },
    { ...signed, attempt: attempt('original', '101') },
  ],
  Released: [{}, { at: EXPIRY }],
  Broadcast: ['original', 'stranger'].map((hash) => ({ hash, reply: { kind: 'accepted' } })),
  Dropped: [{ hash: 'original' }],
  CeilingProposed: ['allow', 'ask'].map((decision) => ({ raise, verdict: verdict(decision) })),
  CeilingApproved: approvalsOf(raiseDigest(raise)),
  CeilingRejected: [{ reason: 'no' }],
  Resigned: [{ attempt: attempt('bump', '200') }, { attempt: attempt('cancel', '100') }],
  Abandoned: [{}],
  Included: inclusions,
  Confirmed: inclusions,
  Finalized: inclusions,
  Reorged: [{}],
  ChainReset: [{}],
};
const EVENTS = Object.entries(FORMS).flatMap(([type, forms]) =>
  forms.map((form) => ({ type, at: EARLY, ...form })),
);

/** All that a guard reads. The rest, such as a count of drops, would make the graph endless. */
function identity({ snapshot: { value, context: facts } }) {
  const { approver, approval, ceiling, proposal, attempts, held, abandoned, inclusion } = facts;
  const hashes = attempts.map(({ hash }) => hash).sort();
  return JSON.stringify([value, approver, approval, ceiling, proposal, hashes, held, abandoned, inclusion]);
}

/** Offers every event in every situation that can be reached. */
function walk(starts) {
  const reached = new Map(starts.map((running) => [identity(running), running]));
  const edges = [];
  for (const from of reached.values()) {
    for (const event of EVENTS) {
      const to = step(from, event);
      if (!to) continue;
      edges.push({ running: from, from: statusOf(from), event, to: statusOf(to) });
      if (!reached.has(identity(to))) reached.set(identity(to), to);
    }
  }
  return { situations: [...reached.values()], edges };
}

const nodesOf = (node) => Object.values(node.states).flatMap((child) => [child, ...nodesOf(child)]);

const machine = MACHINES.get('transfer');
const starts = ['allow', 'ask', 'deny'].map((decision) => begin(simulation(decision)));
const { situations, edges } = walk(starts);
const ofType = (type) => edges.filter(({ event }) => event.type === type);
const distinct = (list, describe) => [...new Set(list.map(describe))].sort();

test('the walk covers every machine and every stored event', () => {
  expect([...MACHINES.values()]).toEqual([machine]);
  expect(distinct(edges, ({ event }) => event.type)).toEqual(
    distinct(REQUEST_EVENTS, ({ shape }) => shape.type.value),
  );
});

test('every state is reached and every declared transition is taken', () => {
  expect(distinct(situations, (running) => statusOf(running).state)).toEqual([...STATES].sort());
  const taken = new Set(
    edges.flatMap(({ running: { snapshot }, event }) => machine.getTransitionData(snapshot, event)),
  );
  const untaken = nodesOf(machine.root)
    .flatMap(({ transitions }) => [...transitions.values()].flat())
    .filter((transition) => !taken.has(transition));
  expect(untaken.map(({ source, eventType }) => `${source.id} on ${eventType}`)).toEqual([]);
  // The one transition that needs no event.
  expect(nodesOf(machine.root).flatMap(({ always = [] }) => always)).toHaveLength(1);
  expect(statusOf(starts[2])).toMatchObject({ state: 'failed', failure: { code: 'policy_denied' } });
});

test('no state has a timer or an effect, so replay is pure', () => {
  expect(nodesOf(machine.root).flatMap(({ after, invoke }) => [...after, ...invoke])).toEqual([]);
});

test('once a request is signed, only the chain ends it, and in the way that the chain says', () => {
  const endings = edges.filter(({ from, to }) => from.nonce !== undefined && to.settled);
  const describe = ({ event: { type, inclusion }, to }) =>
    `${inclusion ? `${type} ${inclusion.hash} ${inclusion.outcome}` : type}: ${to.state}`;
  expect(distinct(endings, describe)).toEqual([
    'ChainReset: failed',
    'Finalized bump succeeded: confirmed',
    'Finalized cancel succeeded: cancelled',
    'Finalized original reverted: failed',
    'Finalized original succeeded: confirmed',
    'Finalized stranger foreign: replaced',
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
    expect(event).toMatchObject({ at: EARLY, digest: from.proposal ? raiseDigest(raise) : digest });
    expect([from.approver, 'operator']).toContain(event.approval.by);
  }
  expect(edges.filter(({ from, to }) => from.approver === 'operator' && to.approver !== 'operator')).toEqual(
    [],
  );
});

test('a request whose outflows are not what was asked for cannot be approved', () => {
  expect(distinct(walk([begin(simulation('allow', '6'))]).edges, ({ event }) => event.type)).toEqual([
    'Cancelled',
    'ChainReset',
    'Expired',
    'OperatorAsked',
    'Refused',
    'Rejected',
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
  expect(distinct(ofType('Broadcast'), ({ from, event }) => `${event.hash}, held: ${from.held}`)).toEqual([
    'original, held: undefined',
  ]);
});
