import assert from 'node:assert/strict';
import { REGISTRY } from '../../../src/app/product.js';
import { max } from '../../../src/core/amounts.js';
import { MAX_READING_AGE_MS } from '../../../src/core/freshness.js';
import { memoryArchive } from '../../../src/engine/state/archive.js';
import { Replayer } from '../../../src/engine/state/replayer.js';
import { isCommitted } from '../../../src/machines/context.js';
import { assertWithin } from './daily-limit.js';
import { assertNoSecret, assertOutsideTextIsData } from './leaks.js';
import { paymentOf, SILENT, SOLD } from './market.js';
import { MessageAudit } from './message-audit.js';
import { auditPayout } from './payout-steps.js';
import { SwapAudit } from './swap-audit.js';

/** Errors that no fault of the outside world excuses. */
const OUR_FAULT = /internal_error|approval_invalid|journal_(damaged|mismatch|missing)|vault_/;

const text = (bytes) => Buffer.from(bytes).toString();

const plain = (_name, value) => {
  if (value instanceof Map || value instanceof Set) return [...value];
  return typeof value === 'bigint' ? `${value}` : value;
};

const printed = new WeakMap();

/** All of a state, in a form that can be kept and compared. */
export function snapshotOf(state) {
  const briefs = [...state.newestFirst()];
  const requests = briefs.map(({ id }) => {
    const request = state.request(id);
    if (!printed.has(request)) printed.set(request, JSON.stringify(request));
    return printed.get(request);
  });
  const spent = [...state.lanes.values()].map(({ chain, signer }) =>
    state.spending.spent({ chain, address: signer, asset: 'native' }, 0),
  );
  const links = [...state.archive.linked('')];
  const rest = JSON.stringify({ ...state, open: [...state.open.keys()], spent, briefs, links }, plain);
  return { seq: state.head.seq, parts: [rest, ...requests] };
}

const stageOf = (id, state, final, attempts = []) => `${id} ${state} ${final} ${attempts.length}`;

/**
 * Holds the engine to its promises. It goes by what the agents approved, what is durable on the disk and what
 * the chain really did, and never by what a process believes.
 */
export class Audit {
  /** The requests that have been signed, by idempotency key. */
  signed = new Map();
  #world;
  #replayer = new Replayer(REGISTRY, memoryArchive());
  #snapshots = [];
  #stages = new Set();
  #owners = new Map();
  #nonces = new Map();
  /** Every hash that was ever signed, in this journal or in lines that a restore has lost. */
  #everSigned = new Set();
  /** The worst case of each transaction that has left, cancels apart. */
  #offers = new Map();
  #sinceLifted = new Set();
  #simulatedAt = new Map();
  #simulations = new Map();
  #secrets;
  #swaps;

  constructor(world) {
    this.#swaps = new SwapAudit(world);
    this.messages = new MessageAudit(world);
    this.#world = world;
    this.#secrets = new Set(world.chain.secrets);
  }

  /** What the durable lines imply. */
  get state() {
    return this.#replayer.state;
  }

  ownerOf(hash) {
    return this.#owners.get(hash);
  }

  /** The request that a caller's retry must find. Another owner's is not its own. */
  signedFor(key, owner) {
    const id = this.signed.get(key);
    return this.state.request(id)?.intent.owner === owner ? id : undefined;
  }

  isLost(hash) {
    return this.#everSigned.has(hash) && !this.#owners.has(hash);
  }

  keepSecret(secret) {
    this.#secrets.add(secret);
  }

  /** The journal is put back to its first lines. */
  rewind(lines) {
    this.#replayer = new Replayer(REGISTRY, memoryArchive());
    for (const line of lines) this.#replayer.take(line);
    const attempts = (id) => this.state.request(id)?.attempts ?? [];
    const kept = (map, isKept) => new Map([...map].filter(([key, id]) => isKept(id, key)));
    this.#owners = kept(this.#owners, (id, hash) => attempts(id).some((each) => each.hash === hash));
    this.signed = kept(this.signed, (id) => this.state.request(id) && isCommitted(this.state.request(id)));
    const requests = [...this.state.newestFirst()].map(({ id }) => this.state.request(id));
    const signed = requests
      .filter(({ nonce }) => nonce !== undefined)
      .sort((a, b) => Number(!a.abandoned) - Number(!b.abandoned));
    this.#nonces = new Map(signed.map(({ nonce, id }) => [nonce, id]));
    this.#snapshots.length = lines.length + 1;
  }

  simulated(process, recipient) {
    const times = this.#simulations.get(process) ?? new Map();
    this.#simulations.set(process, times.set(recipient, this.#world.time.elapsed));
  }

  appending(process, lines) {
    const { elapsed } = this.#world.time;
    const opened = new Map();
    for (const { request: id, event } of lines.map((line) => JSON.parse(text(line)))) {
      if (event.intent) opened.set(id, event.intent);
      if (event.type === 'Simulated') this.#simulatedAt.set(id, elapsed);
      if (event.type !== 'Signed') continue;
      const { call, step, operation } = opened.get(id) ?? this.state.request(id).intent;
      const at = this.#simulations.get(process)?.get((call.data ?? '0x') === '0x' ? operation.to : call.data);
      // A payment that is opened and signed in one append has one reading for both.
      const isOneReading = opened.has(id) && !step;
      assert(
        (isOneReading || at > this.#simulatedAt.get(step?.of ?? id)) && elapsed - at <= MAX_READING_AGE_MS,
        `As approved: ${id} was signed without a fresh revalidation`,
      );
    }
  }

  durable(line) {
    assertNoSecret(text(line), this.#secrets);
    this.#world.board?.audit(JSON.parse(text(line)), this.state);
    const { request: id, event, time, seq } = this.#replayer.take(line);
    this.#snapshots[seq] = snapshotOf(this.state);
    this.#world.saw(event.type);
    if (event.type === 'Refused') this.#world.saw(event.code);
    if (event.verdict) this.#world.saw(`rule ${event.verdict.rule}`);
    if (event.type === 'Frozen') this.#world.saw(`frozen as ${event.cause}`);
    this.#world.record(
      `line ${seq}: ${event.type} ${id ?? ''} ${event.reply?.kind ?? event.attempt?.purpose ?? ''}`,
    );
    const request = this.state.request(id);
    if (!request) return;
    for (const each of [request, this.state.request(request.intent.step?.of) ?? request])
      this.#stages.add(stageOf(each.id, each.state, each.settled, each.attempts));
    if (event.type === 'Matched') this.#matched(request, event.hash);
    if (event.type === 'RowsEnded') auditPayout(this.#world, request);
    if (event.type === 'Reorged' && request.intent.rows) this.#world.saw('a payout was reorged');
    if (event.type === 'Concluded') this.#swaps.ended(request);
    if (event.attempt) {
      this.#owners.set(event.attempt.hash, id);
      this.#everSigned.add(event.attempt.hash);
      if (this.#world.limits.areLifted) this.#sinceLifted.add(event.attempt.hash);
      this.#world.saw(`signed ${event.attempt.purpose}`);
    }
    if (event.type === 'Signed') this.#firstSignature(request, time);
    if (event.type === 'MessageSigned') this.#claimKey(request);
    if (request.settled && request.signature && request.intent.outflows.length > 0)
      this.messages.ended(request);
    if (request.settled && request.nonce !== undefined) this.#ending(request);
  }

  #firstSignature(request, time) {
    const {
      nonce,
      intent: { step },
    } = request;
    const other = this.state.request(this.#nonces.get(nonce));
    assert(!other || other.abandoned, `Nonce ${nonce} was given to two requests`);
    this.#nonces.set(nonce, request.id);
    if (step) this.#swaps.stepSigned(request);
    if (step?.index > 0) return;
    const { id, intent } = this.state.request(step?.of) ?? request;

    const approval = this.#world.agents.approvalOf({ id, intent });
    this.#claimKey({ id, intent });
    assert(approval, `As approved: nobody approved ${id}`);
    assert(time < approval.expiresAt, `As approved: ${id} was signed after its expiry`);
  }

  #claimKey({ id, intent: { idempotencyKey: key, owner } }) {
    // Keys are each owner's own, so an invoice that one has finally failed to pay is open to another.
    const earlier = this.state.request(this.signed.get(key));
    const isFree =
      earlier?.settled && earlier.intent.owner !== owner && !['confirmed', 'unknown'].includes(earlier.state);
    assert(!this.signed.has(key) || isFree, `At most once: ${key} was signed under two requests`);
    this.signed.set(key, id);
  }

  #matched({ id, intent }, hash) {
    const mined = this.#world.chain.mined().find((each) => each.hash === hash);
    const use = this.messages.paymentTo(intent.outflows[0].to);
    const isPaid = use
      ? use.final && use.hash === hash
      : mined?.final && mined.succeeded && paymentOf(mined).to === intent.operation.to;
    assert(isPaid, `Honest status: ${id} counts ${hash} as its payment`);
    this.signed.set(intent.idempotencyKey, id);
  }

  /** A signed request may end only as a final block has it, after which nothing else at its nonce can land. */
  #ending({ id, state, nonce, inclusion, attempts, intent }) {
    const { chain, saw } = this.#world;
    const mined = chain.mined()[nonce];
    assert(mined?.final, `Honest status: ${id} ended as ${state}, and no final block has used its nonce`);
    let truth = mined.succeeded ? 'confirmed' : 'failed';
    if (mined.to === chain.account.address) truth = 'cancelled';
    const isOwn = attempts.some(({ hash }) => hash === (mined.twinOf ?? mined.hash));
    // A faster copy that a restore has lost pays all the same.
    const isLostCopy =
      !isOwn && this.isLost(mined.twinOf ?? mined.hash) && paymentOf(mined).to === intent.operation.to;
    if (!isOwn && !(isLostCopy && inclusion?.twin)) truth = 'replaced';
    const mayBeUnseen = mined.to === SILENT || (this.#world.seen.has('hid logs') && mined.to === SOLD);
    if (state === 'unknown' && truth === 'confirmed' && mayBeUnseen) truth = 'unknown';
    assert.deepEqual(
      [state, inclusion?.hash, inclusion?.block.hash],
      [truth, mined.hash, mined.blockHash],
      `Honest status: ${id} ended as ${state}, and the chain has it as ${truth} in ${mined.blockHash}`,
    );
    if (truth !== 'replaced') assert.equal(inclusion.feePaid, `${mined.feePaid}`, 'Honest status: the fee');
    saw(`ended ${truth}`);
    if (truth !== 'replaced' && mined.twinOf) saw('a twin won');
    else if (truth !== 'replaced' && attempts.at(-1).hash !== mined.hash) saw('an earlier attempt won');
  }

  sending(transaction) {
    const { hash, nonce, worstCaseFee, secrets } = transaction;
    const { to, amount } = paymentOf(transaction);
    const { agents, chain, limits } = this.#world;
    for (const secret of secrets) this.#secrets.add(secret);
    const id = this.#owners.get(hash);
    assert(id, `Written first: ${hash} left before its signature was durable`);
    const parent = this.state.request(this.state.request(id).intent.step?.of);
    const approval = agents.approvals.get(parent?.id ?? id);
    const pays = parent
      ? this.#swaps.isApproved(approval, transaction, parent)
      : to === approval.to && amount === approval.amount;
    const cancels =
      (approval.mayCancel || this.state.request(id).intent.trialFees) &&
      to === chain.account.address &&
      amount === 0n;
    assert(pays || cancels, `As approved: ${id} sends ${amount} to ${to}`);
    if (!cancels) this.#offers.set(hash, { nonce, worstCaseFee });
    assert(worstCaseFee <= approval.ceiling, `As approved: ${id} can cost more than its ceiling`);
    assert(worstCaseFee <= limits.maxFee, `As approved: ${id} can cost more than the policy allows`);
    assert.equal(nonce, this.state.request(id).nonce, `At most once: ${id} is sent at a second nonce`);
  }

  /** Anything that a user is shown: a result, an error or a notice. */
  shown(value) {
    const json = JSON.stringify(value);
    assertNoSecret(json, this.#secrets);
    assertOutsideTextIsData(value);
    assert(!OUR_FAULT.test(json), `The engine tripped over itself: ${json}`);
  }

  view(view) {
    const { requestId, state, final, attempts, waiting, next } = view;
    this.shown(view);
    this.#swaps.view(view);
    assert(
      this.#stages.has(stageOf(requestId, state, final, attempts)),
      `Written first: ${requestId} was shown as ${state} before that was durable`,
    );
    assert(next && (final || waiting?.message), `Never stuck: ${requestId} does not say why it waits`);
    assert(
      state !== 'unknown' || !/new (idempotency )?key/.test(next),
      `Honest status: ${requestId} may have paid, and advises a new key`,
    );
    if (waiting) this.#world.saw(`waits for ${waiting.reason}`);
  }

  brief(view, mayBeLong) {
    const { requestId, state, final, next, preflight } = view;
    this.shown(view);
    assert(
      [...this.#stages].some((stage) => stage.startsWith(`${requestId} ${state} ${final} `)),
      `Written first: ${requestId} was shown as ${state} before that was durable`,
    );
    assert(next && (final || view.waiting), `Never stuck: ${requestId} does not say why it waits`);
    assert(
      preflight || mayBeLong || JSON.stringify(view).length < 900,
      `The result for ${requestId} is not brief`,
    );
  }

  liveState(snapshot) {
    const replayed = this.#snapshots[snapshot.seq];
    assert(replayed, `Written first: line ${snapshot.seq} was read before it was durable`);
    assert.deepEqual(snapshot, replayed, 'The journal is the state: a process differs from a replay');
  }

  /** Each key has its own recipient, so the chain alone shows whether one was paid twice. */
  payments() {
    this.#swaps.payments();
    this.messages.payments();
    const { chain, limits, time } = this.#world;
    const mined = chain
      .mined()
      .map((each) => ({ ...each, ...paymentOf(each), signedAs: each.twinOf ?? each.hash }));
    const paid = mined.filter(
      ({ signedAs, succeeded, amount }) => this.#everSigned.has(signedAs) && succeeded && amount > 0n,
    );
    assert.equal(new Set(paid.map(({ to }) => to)).size, paid.length, 'At most once: a key was paid twice');

    const isLimited = (hash) => this.#owners.has(hash) && !this.#sinceLifted.has(hash);
    // A proposer who includes a script that was only shown for simulating has gone round what policy made of it.
    const isUnjudged = (hash) => {
      const { intent, trial, attempts } = this.state.request(this.ownerOf(hash));
      return intent.trialFees && attempts[0].hash === hash && !(trial && !trial.failure);
    };
    const coins = paid.filter(
      ({ signedAs, asset }) => isLimited(signedAs) && asset === 'native' && !isUnjudged(signedAs),
    );
    assertWithin(limits.perDay, coins, 'The daily limit');
    const ownerOf = ({ signedAs }) => this.state.request(this.ownerOf(signedAs)).intent.owner;
    for (const name of this.state.connectTokens.keys())
      assertWithin(
        limits.budget,
        coins.filter((each) => ownerOf(each) === name),
        `The budget of ${name}`,
      );

    // What has left and is not mined can still cost its worst case, once for each nonce.
    const offered = new Map();
    for (const [hash, { nonce, worstCaseFee }] of this.#offers)
      if (isLimited(hash) && nonce >= mined.length) offered.set(nonce, max(worstCaseFee, offered.get(nonce)));
    const fees = [
      ...mined
        .filter(({ signedAs }) => isLimited(signedAs) && this.#offers.has(signedAs))
        .map(({ timeMs, feePaid }) => ({ timeMs, amount: feePaid })),
      ...Array.from(offered.values(), (amount) => ({ timeMs: time.trueNow, amount })),
    ];
    assertWithin(limits.feesPerDay, fees, 'Bounded loss: the limit on fees');
  }

  ended() {
    this.#swaps.leftover();
  }
}
