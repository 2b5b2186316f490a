import assert from 'node:assert/strict';
import { MAX_READING_AGE_MS } from '../../../src/core/freshness.js';
import { memoryArchive } from '../../../src/engine/replay/archive.js';
import { Replayer } from '../../../src/engine/replay/replayer.js';
import { assertNoSecret, assertOutsideTextIsData } from './leaks.js';
import { SwapAudit } from './swap-audit.js';
import { DAY_MS } from './time.js';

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
  #replayer = new Replayer(memoryArchive());
  #snapshots = [];
  #stages = new Set();
  #owners = new Map();
  #nonces = new Map();
  #simulatedAt = new Map();
  #rehearsals = new Map();
  #secrets;
  #swaps;

  constructor(world) {
    this.#swaps = new SwapAudit(world);
    this.#world = world;
    this.#secrets = new Set(world.chain.secrets);
  }

  /** What the durable lines imply. */
  get state() {
    return this.#replayer.state;
  }

  rehearsed(process, recipient) {
    const times = this.#rehearsals.get(process) ?? new Map();
    this.#rehearsals.set(process, times.set(recipient, this.#world.time.elapsed));
  }

  appending(process, lines) {
    const { elapsed } = this.#world.time;
    const steps = new Map();
    for (const { request: id, event } of lines.map((line) => JSON.parse(text(line)))) {
      if (event.intent?.step) steps.set(id, event.intent);
      if (event.type === 'Simulated') this.#simulatedAt.set(id, elapsed);
      if (event.type !== 'Signed') continue;
      const { call, step } = steps.get(id) ?? {};
      const at = this.#rehearsals.get(process)?.get(call?.data ?? this.state.request(id).intent.operation.to);
      assert(
        at > this.#simulatedAt.get(step?.of ?? id) && elapsed - at <= MAX_READING_AGE_MS,
        `As approved: ${id} was signed without a fresh revalidation`,
      );
    }
  }

  durable(line) {
    assertNoSecret(text(line), this.#secrets);
    const { request: id, event, time, seq } = this.#replayer.take(line);
    this.#snapshots[seq] = snapshotOf(this.state);
    this.#world.saw(event.type);
    if (event.type === 'Refused') this.#world.saw(event.code);
    this.#world.record(
      `line ${seq}: ${event.type} ${id ?? ''} ${event.reply?.kind ?? event.attempt?.purpose ?? ''}`,
    );
    const request = this.state.request(id);
    if (!request) return;
    for (const each of [request, this.state.request(request.intent.step?.of) ?? request])
      this.#stages.add(stageOf(each.id, each.state, each.settled, each.attempts));
    if (event.type === 'Concluded') this.#swaps.ended(request);
    if (event.attempt) {
      this.#owners.set(event.attempt.hash, id);
      this.#world.saw(`signed ${event.attempt.purpose}`);
    }
    if (event.type === 'Signed') this.#firstSignature(request, time);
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
    const { idempotencyKey: key } = intent;
    const approval = this.#world.agents.approvals.get(id);
    assert(!this.signed.has(key), `At most once: ${key} was signed under two requests`);
    this.signed.set(key, id);
    assert(approval, `As approved: nobody approved ${id}`);
    assert(time < approval.expiresAt, `As approved: ${id} was signed after its expiry`);
  }

  /** A signed request may end only as a final block has it, after which nothing else at its nonce can land. */
  #ending({ id, state, nonce, inclusion, attempts }) {
    const { chain, saw } = this.#world;
    const mined = chain.mined()[nonce];
    assert(mined?.final, `Honest status: ${id} ended as ${state}, and no final block has used its nonce`);
    let truth = mined.succeeded ? 'confirmed' : 'failed';
    if (mined.to === chain.account.address) truth = 'cancelled';
    if (!attempts.some(({ hash }) => hash === (mined.twinOf ?? mined.hash))) truth = 'replaced';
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
    const { hash, nonce, to, amount, worstCaseFee, secrets } = transaction;
    const { agents, chain, limits } = this.#world;
    for (const secret of secrets) this.#secrets.add(secret);
    const id = this.#owners.get(hash);
    assert(id, `Written first: ${hash} left before its signature was durable`);
    const parent = this.state.request(this.state.request(id).intent.step?.of);
    const approval = agents.approvals.get(parent?.id ?? id);
    const pays = parent
      ? this.#swaps.isApproved(approval, transaction, parent)
      : to === approval.to && amount === approval.amount;
    const cancels = approval.mayCancel && to === chain.account.address && amount === 0n;
    assert(pays || cancels, `As approved: ${id} sends ${amount} to ${to}`);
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
    if (waiting) this.#world.saw(`waits for ${waiting.reason}`);
  }

  liveState(snapshot) {
    const replayed = this.#snapshots[snapshot.seq];
    assert(replayed, `Written first: line ${snapshot.seq} was read before it was durable`);
    assert.deepEqual(snapshot, replayed, 'The journal is the state: a process differs from a replay');
  }

  /** Each key has its own recipient, so the chain alone shows whether one was paid twice. */
  payments() {
    this.#swaps.payments();
    const { chain, limits } = this.#world;
    const paid = chain
      .mined()
      .filter(
        ({ hash, twinOf = hash, succeeded, amount }) => this.#owners.has(twinOf) && succeeded && amount > 0n,
      );
    assert.equal(new Set(paid.map(({ to }) => to)).size, paid.length, 'At most once: a key was paid twice');
    for (const { timeMs: start } of paid) {
      const day = paid.filter(({ timeMs }) => timeMs >= start && timeMs < start + DAY_MS);
      const total = day.reduce((sum, { amount }) => sum + amount, 0n);
      assert(total <= limits.perDay, `The daily limit: ${total} was paid within 24 hours`);
    }
  }
}
