import type { ChainView } from '../../core/chain-view.js';
import { moment } from '../../core/clock.js';
import { canonicalJson } from '../../core/digest.js';
import type { Reading } from '../../core/driver.js';
import { invariant, WaybillError } from '../../core/errors.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Concern, Intent, Outflow } from '../../core/intent.js';
import { parseJson } from '../../core/json.js';
import { type Blanks, completed, contractOf, type Message, messageIn, originOf } from '../../core/message.js';
import { ASK_AGAIN, NOTHING_SIGNED } from '../../core/next-step.js';
import type { Actor } from '../../journal/line.js';
import { awaitsCaller } from '../../machines/request.js';
import { judgeAsked, strictest } from '../../policy/evaluate.js';
import type { Verdict } from '../../policy/policy.js';
import { admitRequest } from '../checks/admission.js';
import { pauseFor, possibleDuplicate } from '../checks/duplicates.js';
import { type Asked, duplicateOf } from '../checks/idempotency.js';
import { judge } from '../checks/policy.js';
import { assertNotFrozen, refuse } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import { enterLane, type LaneOptions, onLane } from '../lanes/lanes.js';
import { judgeUnread } from '../lanes/lost-authorizations.js';
import type { Commit } from '../ledger/commit.js';
import { isApproved } from '../signing/sign.js';
import { commitSigning } from '../signing/two-phases.js';
import type { Request } from '../state/archive.js';
import { shortfall } from '../state/commitments.js';
import { authorizationLink } from '../state/links.js';
import { accountOf, addressOn, requestOf } from '../state/lookup.js';
import { sameEffect } from '../state/outside.js';
import { assertMayAsk } from '../state/owners.js';
import { type Lane, type LaneRef, laneRefOf, type State } from '../state/state.js';
import { recordSending } from './delivery.js';
import { noPolicyWarnings, type Opened, recordOpening } from './open.js';
import { denyOutright } from './simulate.js';

export type AskedMessage = Pick<Intent, 'accountId' | 'chain' | 'operation' | 'idempotencyKey' | 'memo'>;

/** A message as its kind drafts it, on one reading of the chain. */
export interface MessageDraft {
  message: Message;
  summary: string;
  outflows?: Outflow[];
  /** Base units by asset, for each asset that leaves. */
  balances?: Record<string, bigint>;
  warnings?: string[];
  blanks?: Omit<Blanks, 'nonce'>;
  /** What must be sent with the signature each time. It is stored sealed. */
  envelope?: object;
  /** Policy's doubts about it, as for a transaction. */
  concerns?: Concern[];
  /** The one-time nonce that it spends, if its standard has unordered ones. */
  nonce?: {
    value: string;
    /** Runs under the lock, and throws to refuse. `holder` is the request or the transaction that already has it. */
    check(holder: string | undefined): void;
  };
  /** When it is signed, its first sending is recorded with it, and lasts this long. */
  sendingMs?: number;
}

export interface Drafting extends Pick<LaneOptions, 'isListed'> {
  signer: string;
  /** The request that has been approved, if it is asked for again. */
  earlier?: Request;
}

const envelopeLabel = (requestId: string) => `envelope:${requestId}`;

/** The signature and the envelope of a request that the journal has as signed. */
export function signedMessageOf({ custody, vault }: Engine, { id, intent, signature }: Request) {
  invariant(signature, 'the message is signed');
  const envelope = signature.envelope && Buffer.from(vault.unseal(envelopeLabel(id), signature.envelope));
  return {
    signature: custody.messageSignature(id, signature),
    envelope: envelope && parseJson(envelope.toString()),
    message: () => completed(messageIn(intent), signature),
  };
}

/** With no key, a message that has been signed is not asked for again: a repeat is a new one. */
function earlierOf(state: State, asked: Asked, nowMs: number): Request | undefined {
  const earlier = duplicateOf(state, asked, nowMs);
  return earlier?.settled && asked.idempotencyKey === undefined ? undefined : earlier;
}

/** The request that this call is a retry of. A development chain that has been reset frees its key first. */
export async function earlierMessage(
  engine: Engine,
  actor: Actor,
  input: AskedMessage,
): Promise<Request | undefined> {
  const asked = { ...input, owner: actor.token };
  const find = () =>
    engine.read((state) => {
      assertMayAsk(state, asked.owner, asked, engine.clock.now());
      return earlierOf(state, asked, engine.clock.now());
    });
  const earlier = await find();
  if (!earlier || !engine.isDevelopment(asked.chain)) return earlier;
  const look = ({ history }: LaneOptions) =>
    engine.driver(asked.chain).observe(history, async () => undefined);
  await onLane(engine, laneRefOf(earlier.intent), look).catch(() => undefined);
  return find();
}

interface Findings {
  asked: Asked;
  ref: LaneRef;
  epoch: number;
  reading: Reading;
  draft: MessageDraft;
}

/** Policy's verdict, with any reason to think that lost lines have already paid. */
function judgeMessage(
  commit: Commit,
  lane: Lane,
  { asked, ref, reading, draft }: Findings,
  earlier?: Request,
) {
  const { outflows = [], concerns } = draft;
  const effects = {
    ...asked,
    lane: { signer: ref.signer, epoch: lane.epoch },
    outflows,
    completeness: 'complete',
    concerns,
  } as const;
  const byPolicy = judge(commit, effects, reading.block);
  // Any other message is given whole by its caller, so signing it again makes nothing new.
  if (originOf(asked.operation) === undefined) return { effects, verdict: byPolicy, suspects: [] };
  const suspects = sameEffect(commit.state, lane, effects).filter(
    (hash) => !earlier?.unmatched?.includes(hash),
  );
  const verdict = strictest([byPolicy, judgeUnread(commit, lane, outflows)], byPolicy);
  return { effects, verdict, suspects };
}

function assertSameTerms(commit: Commit, earlier: Request, { message, outflows = [] }: MessageDraft): void {
  const { call, outflows: approved } = earlier.intent;
  if (canonicalJson([call, approved]) === canonicalJson([message, outflows])) return;
  const changed = new WaybillError('terms_changed', {
    message: 'What is to be signed now differs from what was approved.',
    hint: [NOTHING_SIGNED, 'The new terms need an approval of their own.', ASK_AGAIN],
    requestId: earlier.id,
  });
  refuse(commit, earlier, changed);
}

function recordSignature(
  engine: Engine,
  commit: Commit,
  request: Request,
  verdict: Verdict,
  findings: Findings,
): void {
  const { id, digest, intent } = request;
  const { reading, draft } = findings;
  const { envelope, sendingMs } = draft;
  const blanks = { ...draft.blanks, nonce: draft.nonce?.value };
  // Custody signs before anything is recorded, so an error leaves no approval behind.
  const approval = request.approval ?? { by: 'caller' };
  const sealed = engine.custody.signMessage(
    { ...request, approval },
    { blanks, reading },
    engine.driver(intent.chain),
  );
  if (!request.approval) commit.record(id, { type: 'Approved', digest, approval });
  commit.record(id, {
    type: 'MessageSigned',
    sealed,
    envelope: envelope && engine.vault.seal(envelopeLabel(id), Buffer.from(JSON.stringify(envelope))),
    nonce: blanks.nonce,
    validBefore: blanks.validBefore,
    block: reading.block,
    verdict,
  });
  if (sendingMs) recordSending(commit, id, sendingMs);
}

/** Under the lock: opens the request if it is new, and signs it if it has the approval that it needs. */
function decide(engine: Engine, commit: Commit, findings: Findings): Opened {
  const { asked, ref, epoch, reading, draft } = findings;
  const { state } = commit;
  const earlier = earlierOf(state, asked, commit.now);
  if (earlier && !awaitsCaller(earlier)) return { request: earlier, deduplicated: true };
  assertNotFrozen(state);
  const lane = enterLane(commit, ref, accountOf(state, asked.accountId), epoch, reading);
  draft.nonce?.check(
    state.archive.resolve(authorizationLink(lane, contractOf(draft.message), draft.nonce.value)),
  );
  if (earlier) assertSameTerms(commit, earlier, draft);
  const { effects, verdict, suspects } = judgeMessage(commit, lane, findings, earlier);
  const unfunded =
    verdict.decision !== 'deny' && suspects.length === 0 && shortfall(state, lane, effects, reading);
  if (unfunded) throw unfunded;

  const { message, summary, warnings = [] } = draft;
  const intent = () => ({
    ...effects,
    ...admitRequest(engine, commit, asked),
    call: message,
    fees: {},
    warnings: [
      ...warnings,
      ...(effects.outflows.length > 0 ? noPolicyWarnings(engine, asked.chain, verdict) : []),
    ],
    summary,
    block: reading.block,
  });
  const opening = suspects.length > 0 ? possibleDuplicate(suspects, verdict) : verdict;
  const request = earlier ?? recordOpening(engine, commit, intent(), opening);
  if (!pauseFor(commit, request, suspects) && isApproved(commit, request, verdict, { approve: true }))
    recordSignature(engine, commit, request, verdict, findings);
  return { request: requestOf(state, request.id), deduplicated: false };
}

/**
 * Signs a message, or leaves it with the operator. Asking for it is the caller's approval. Repeating the call returns
 * the same request, and signs it once it is approved. `deduplicated` means that this call changed nothing.
 */
export async function signMessage(
  engine: Engine,
  actor: Actor,
  input: AskedMessage,
  draftOn: (view: ChainView, drafting: Drafting) => Promise<MessageDraft>,
): Promise<Opened> {
  const earlier = await earlierMessage(engine, actor, input);
  if (earlier && !awaitsCaller(earlier)) return { request: earlier, deduplicated: true };
  const asked = { ...input, owner: actor.token };
  const driver = engine.driver(asked.chain);
  const [signer, refusal] = await engine.read(
    (state) =>
      [
        addressOn(accountOf(state, asked.accountId), driver.info),
        judgeAsked(state.policy, state.kindOf(asked.operation), asked, state.operators.size > 0),
      ] as const,
  );
  if (refusal) await denyOutright(engine, actor, asked, refusal);
  await engine.custody.unlock(asked.accountId, driver.info);
  const ref = { chain: asked.chain, signer };
  return onLane(engine, ref, async ({ history, epoch, isListed }) => {
    const observedAt = moment(engine.clock);
    const found = await driver.observe(history, async (view) => {
      assertFreshBlock(driver.info, view.head, engine.clock.now());
      const [draft, counts] = await Promise.all([
        draftOn(view, { signer, earlier, isListed }),
        view.counts(signer),
      ]);
      const { head: block, genesis } = view;
      return { draft, reading: { block, genesis, counts, observedAt, balances: draft.balances ?? {} } };
    });
    return commitSigning(engine, actor, (commit) => decide(engine, commit, { ...found, asked, ref, epoch }));
  });
}
