import { REGISTRY } from '../../src/app/product.js';
import { AUTHORIZATION_FIELDS, fieldsIn } from '../../src/chains/evm/messages.js';
import { signInOpening, signInText } from '../../src/chains/evm/sign-in.js';
import { ALL_ROWS, raiseDigest } from '../../src/core/intent.js';
import { isDelivered, suspectsOf } from '../../src/machines/context.js';
import { applyEvent, begin, signsMessage, statusOf } from '../../src/machines/request.js';

export const [EARLY, EXPIRY] = ['2030-01-01T00:00:00.000Z', '2030-01-01T00:05:00.000Z'];
export const [digest, otherDigest] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const block = { number: 1, hash: 'block', timestamp: 1 };
const verdict = (decision) => ({ decision, rule: 'rule' });
const APPROVALS = [{ by: 'caller' }, { by: 'operator', operator: 'one' }];

const transfer = (paid) => ({
  kind: 'transfer',
  from: 'payer',
  to: 'payee',
  asset: 'native',
  amountBaseUnits: paid,
});
const deposit = { kind: 'storage_deposit', to: 'storage', amountBaseUnits: '5' };

const inToken = (kind) => ({ ...transfer('5'), kind, asset: 'token' });

function typed(primaryType, fields, message) {
  const types = {
    EIP712Domain: fieldsIn('uint256 chainId,address verifyingContract'),
    [primaryType]: fields,
  };
  const typedData = {
    domain: { chainId: '1', verifyingContract: 'token' },
    types,
    primaryType,
    message: { value: '5', ...message },
  };
  return {
    chain: 'eip155:1',
    call: { typedData },
    operation: { origin: 'seller', typedData: JSON.stringify(typedData) },
  };
}
const authorization = typed('TransferWithAuthorization', AUTHORIZATION_FIELDS, {
  from: 'payer',
  to: 'payee',
});
const permit = typed(
  'Permit',
  fieldsIn('address owner,address spender,uint256 value,uint256 nonce,uint256 deadline'),
  { owner: 'payer', spender: 'payee' },
);
const worded = (text) => ({ call: { text }, operation: { domain: 'seller', text } });
const signIn = {
  domain: 'seller',
  address: `0x${'1'.repeat(40)}`,
  uri: 'https://seller',
  chainId: '1',
  nonce: '12345678',
  issuedAt: EARLY,
};

const row = {
  operation: { type: 'transfer' },
  simulated: { outflows: [transfer('5'), { kind: 'network_fee', amountBaseUnits: '50' }] },
};

/** For each kind of write, outflows that fit it. */
const OUTFLOWS = {
  transfer: [transfer('5')],
  approve: [{ ...transfer('5'), kind: 'allowance', decimals: 0 }],
  contract_call: [transfer('5')],
  deploy: [transfer('5')],
  gno_call: [transfer('5'), deposit],
  gno_run: [deposit],
  gno_addpkg: [deposit],
  gno_send: [transfer('5')],
  gno_sweep: [transfer('5')],
  swap: [transfer('5')],
  payout: [{ ...transfer('10'), to: ALL_ROWS }],
  purchase: [inToken('transfer')],
  sign_payment: [inToken('transfer')],
  sign_allowance: [inToken('allowance')],
};

/** What else some kinds need in their intent. */
const MORE = {
  approve: { operation: { type: 'approve', spender: 'payee', asset: 'native', amount: '5' } },
  swap: {
    inflows: [{ asset: 'bought' }],
    steps: ['prepare', 'main', 'cleanup'].map((role) => ({ role, ceiling: '30' })),
  },
  swap_step: { step: { index: 0 } },
  change: { call: { act: { type: 'OperatorRemoved', name: 'one' } } },
  payout: { rows: [row, row] },
  purchase: authorization,
  sign_payment: authorization,
  sign_allowance: permit,
  sign_typed_data: typed('Order', [], {}),
  sign_in: worded(signInText(signIn)),
  sign_message: worded('Hello.'),
  seller_sign_in: worded(signInOpening('seller', 'payer')),
  gno_run: { trialFees: {} },
  gno_addpkg: { trialFees: {} },
  swap_plan: { accountId: 'none', chain: 'eip155:1', call: { transactions: [{}, {}] } },
};

export function start(type, decision, outflows = OUTFLOWS[type] ?? []) {
  const kind = REGISTRY.kinds.get(type);
  const { flow, uses = 'account' } = kind;
  const operation = { type, to: 'payee', asset: 'native', forAsset: 'bought', amountBaseUnits: '5' };
  const fee = { kind: 'network_fee', amountBaseUnits: '100' };
  const intent = {
    lane: { signer: 'payer' },
    operation,
    outflows: signsMessage(kind) ? outflows : [...outflows, fee],
    expiresAt: EXPIRY,
    ...MORE[type],
    ...(uses === 'nothing' && {
      chain: 'none',
      call: MORE[type]?.call ?? {},
      ...(outflows.length === 0 && { outflows }),
    }),
  };
  return begin(flow, {
    intent,
    digest,
    uses,
    isSound: kind.isSound(intent),
    verdict: decision === 'duplicate' ? { ...verdict('ask'), duplicateOf: ['outside'] } : verdict(decision),
  });
}

export const raise = { intentDigest: digest, ceiling: '200', purpose: 'bump', expiresAt: EXPIRY };
const attempt = (purpose, worstCaseFee) => ({ hash: purpose, purpose, worstCaseFee });
const inclusions = [
  ['original', 'succeeded'],
  ['original', 'reverted'],
  ['original', 'unknown'],
  ['bump', 'succeeded'],
  ['cancel', 'succeeded'],
  ['stranger', 'foreign'],
  ['', 'void'],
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
  Approved: [...approvalsOf(digest), { approval: APPROVALS[0], digest, byHand: true }],
  ApprovalAdded: [{ digest }, { digest, at: EXPIRY }, { digest: otherDigest }].map((form) => ({
    ...form,
    signature: { operator: 'one' },
  })),
  Applied: [{}],
  Rejected: [{ reason: 'no' }],
  Expired: [{}],
  Cancelled: [{}],
  Refused: [
    { code: 'insufficient_funds', message: '' },
    { code: 'possible_duplicate', message: '', mayHavePaid: true },
  ],
  Matched: [{ hash: 'outside', block }],
  Unmatched: [{ hashes: ['outside'] }],
  Signed: [
    signed,
    { ...signed, held: true },
    { ...signed, at: EXPIRY },
    { ...signed, verdict: verdict('ask') },
    { ...signed, verdict: verdict('deny') },
    { ...signed, attempt: attempt('original', '101') },
  ],
  Released: [{}, { at: EXPIRY }],
  Tried: [{ transfers: [] }],
  TrialFailed: [{ code: 'realm_panic', message: '' }],
  Broadcast: [
    ['original', 'accepted'],
    ['original', 'known'],
    ['stranger', 'accepted'],
  ].map(([hash, kind]) => ({ hash, reply: { kind } })),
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
  HandedOver: [{ until: EXPIRY }, { until: EXPIRY, at: EXPIRY }],
  Answered: [{ answer: { kind: 'unknown' } }],
  Declined: [{ code: 'faucet_refused', message: '' }],
  Accepted: [{ ticket: {}, until: EXPIRY }],
  Completed: [{ result: {} }],
  Witnessed: [{ sighting: { block } }],
  Tracked: [
    { step: 0, stage: 'pending' },
    { step: 1, stage: 'pending' },
    ...['included', 'confirmed', 'final'].flatMap((stage) =>
      ['succeeded', 'reverted'].map((outcome) => ({ step: 1, stage, inclusion: { outcome } })),
    ),
  ].map((sent) => ({ sent: [sent] })),
  MessageSigned: [
    signed,
    { ...signed, at: EXPIRY },
    { ...signed, verdict: verdict('ask') },
    { ...signed, verdict: verdict('deny') },
  ],
  PaymentSent: [{ until: EXPIRY }],
  SellerReplied: [{ reply: { status: 200 } }, { reply: { status: 402 } }],
  MessageEnded: ['used', 'cancelled', 'expired', 'unknown'].map((outcome) => ({
    outcome,
    sighting: { block },
  })),
  Lapsed: [{}],
  CleanupDropped: [{ code: 'insufficient_funds', message: '' }],
  Concluded: [{}],
  RowsOpened: [{ requestIds: ['row'] }],
  RowsConfirmed: [{}],
  RowsEnded: [
    [2, 0],
    [1, 0],
    [1, 1],
    [0, 0],
  ].map(([paid, unknown]) => ({ paid, unknown })),
};

const run = (index, state, settled = false) => ({ index, requestId: `step ${index}`, state, settled });

/** What the steps' own machines can say next: any may be signed, and one that is open may change. */
function stepEvents({ context }) {
  const signedSteps = (context.intent.steps ?? []).flatMap((_, index) => {
    const known = context.signedSteps?.find((each) => each.index === index);
    if (!known) return run(index, 'signed');
    if (known.settled) return [];
    const endings = ['confirmed', 'failed', 'cancelled', 'replaced', 'unknown'].map((state) =>
      run(index, state, true),
    );
    return [run(index, known.state), run(index, 'broadcast'), run(index, 'confirmed'), ...endings].filter(
      ({ state }) => known.state !== 'confirmed' || ['confirmed', 'broadcast'].includes(state),
    );
  });
  return signedSteps.flatMap((run) => [EARLY, EXPIRY].map((at) => ({ type: 'StepChanged', step: run, at })));
}

const EVENTS = Object.entries(FORMS).flatMap(([type, forms]) =>
  forms.map((form) => ({ type, at: EARLY, ...form })),
);

/** All that a guard reads. The rest, such as a count of drops, would make the graph endless. */
export function identity({ value, context: facts }) {
  const { approver, approval, ceiling, pendingRaise, attempts, asked, abandoned, inclusion, handover } =
    facts;
  const hashes = attempts.map(({ hash }) => hash).sort();
  return JSON.stringify([
    value,
    approver,
    approval,
    ceiling,
    pendingRaise,
    hashes,
    asked,
    suspectsOf(facts),
    abandoned,
    inclusion,
    handover,
    facts.signedSteps,
    (facts.signedSteps ?? facts.rowRequests) && facts.stop,
    facts.rowRequests,
    facts.cleanupFailure,
    facts.trial,
    facts.delivery && isDelivered(facts),
  ]);
}

/** Offers every event in every situation that can be reached. */
export function walk(starts) {
  const reached = new Map(starts.map((running) => [identity(running), running]));
  const edges = [];
  for (const from of reached.values()) {
    for (const event of [...EVENTS, ...stepEvents(from)]) {
      const to = applyEvent(from, event);
      if (!to) continue;
      edges.push({ running: from, from: statusOf(from), event, to: statusOf(to) });
      if (!reached.has(identity(to))) reached.set(identity(to), to);
    }
  }
  return { situations: [...reached.values()], edges };
}

export const nodesOf = (node) => Object.values(node.states).flatMap((child) => [child, ...nodesOf(child)]);

export const walkKind = (type) =>
  walk(['allow', 'ask', 'deny', 'duplicate'].map((decision) => start(type, decision)));

export const distinct = (list, describe) => [...new Set(list.map(describe))].sort();

export function untakenTransitions(machine, edges) {
  const taken = new Set(
    edges.flatMap(({ running: snapshot, event }) => machine.getTransitionData(snapshot, event)),
  );
  return [machine.root, ...nodesOf(machine.root)]
    .flatMap(({ transitions }) => [...transitions.values()].flat())
    .filter((transition) => !taken.has(transition))
    .map(({ source, eventType }) => `${source.id} on ${eventType}`);
}
