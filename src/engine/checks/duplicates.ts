import type { Counts } from '../../core/chain-view.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { sizeOf } from '../../core/ranges.js';
import { counted } from '../../core/text.js';
import { type RequestContext, suspectsOf } from '../../machines/context.js';
import { isCleaningUp } from '../../machines/steps.js';
import type { Verdict } from '../../policy/policy.js';
import type { Engine } from '../engine.js';
import { enterLane, hasPublicKey } from '../lanes/lanes.js';
import { assertRead, onReadLane } from '../lanes/look-back.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import type { Request } from '../state/archive.js';
import { accountOf } from '../state/lookup.js';
import { sameEffect, sentTo } from '../state/outside.js';
import type { Lane, LaneRef, State } from '../state/state.js';
import type { Asked } from './idempotency.js';

const WARNED_MS = 7 * 24 * 60 * 60_000;
const HASHES_SHOWN = 3;

type Payment = Pick<Intent, 'call' | 'outflows' | 'lane' | 'operation'> & Pick<RequestContext, 'unmatched'>;

/** The outside transactions that may have been this payment, less those that a person has said were not. */
export function suspectsFor(
  engine: Engine,
  state: State,
  lane: Lane,
  { unmatched = [], ...intent }: Payment,
  counts: Counts,
): string[] {
  assertRead(engine, state, lane, counts);
  if (!state.hasOutside || hasPublicKey(state, lane)) return [];
  const callHash = engine.driver(lane.chain).codec.callHash(intent.call);
  return sameEffect(state, lane, intent, callHash).filter((hash) => !unmatched.includes(hash));
}

function describe(hashes: string[]): string {
  const more = hashes.length > HASHES_SHOWN ? ` and ${hashes.length - HASHES_SHOWN} more` : '';
  return `This may be paid already. The account has made the same payment in a transaction that the journal has no request for: ${hashes.slice(0, HASHES_SHOWN).join(', ')}${more}.`;
}

/** Whoever chooses to pay again must also see any other reason to ask. */
export function possibleDuplicate(hashes: string[], byPolicy: Verdict): Verdict {
  const other = byPolicy.decision === 'allow' || byPolicy.duplicateOf ? undefined : byPolicy.reason;
  const reason = describe(hashes) + (other ? ` Policy also says: ${other}` : '');
  return { decision: 'ask', rule: 'possible_duplicate', reason, duplicateOf: hashes };
}

export const howToResolve = (requestId: string): string =>
  `Do not use another key. A person checks that transaction, and runs \`waybill requests resolve ${requestId}\` with --paid or --pay-again.`;

/** Throws for a possible duplicate if no operator exists to decide. It stays open for `waybill requests resolve`. */
export function assertDecidable(state: State, request: Request): void {
  const suspects = suspectsOf(request);
  if (request.settled || suspects.length === 0 || state.operators.size > 0) return;
  throw new WaybillError('possible_duplicate', {
    message: describe(suspects),
    hint: [NOTHING_SIGNED, howToResolve(request.id)],
    requestId: request.id,
    duplicateOf: suspects,
  });
}

/** Makes a possible duplicate wait for a person, or stops a series that has begun. True if it did either. */
export function pauseIfSuspected(
  engine: Engine,
  commit: Commit,
  lane: Lane,
  request: Request,
  counts: Counts,
): boolean {
  if (isCleaningUp(request)) return false;
  const { intent, unmatched } = request;
  return pauseFor(commit, request, suspectsFor(engine, commit.state, lane, { ...intent, unmatched }, counts));
}

export function pauseFor(commit: Commit, request: Request, suspects: string[]): boolean {
  const { id, asked } = request;
  if (suspects.length === 0) return false;
  const message = describe(suspects);
  if (request.signedSteps)
    commit.record(id, { type: 'Refused', code: 'possible_duplicate', message, mayHavePaid: true });
  else if (!asked || `${suspects}` !== `${suspectsOf(request)}`)
    commit.record(id, { type: 'OperatorAsked', verdict: possibleDuplicate(suspects, request.verdict) });
  return true;
}

export function unseenWarnings({ unseen, unseenAt = '' }: Lane, nowMs: number): string[] {
  if (unseen.length === 0 || nowMs - Date.parse(unseenAt) > WARNED_MS) return [];
  return [
    `${counted(sizeOf(unseen), 'earlier transaction')} of this account could not be read from the node, so this was not checked against ${sizeOf(unseen) === 1 ? 'it' : 'them'}. \`waybill account sync\` searches further.`,
  ];
}

/** A simulation can fail because an outside transaction has already paid, so the error names any that may have. */
export async function withOutsideNamed(
  engine: Engine,
  ref: LaneRef & { route?: string },
  { accountId, operation: { to } }: Asked,
  error: WaybillError,
): Promise<WaybillError> {
  if (!to || !hasCode(error, 'insufficient_funds', 'simulation_failed', 'asset_refused')) return error;
  const hashes = await onReadLane(engine, ref, async ({ history, epoch }) => {
    const reading = await engine
      .driver(ref.chain)
      .observe(history, async (view) => ({ genesis: view.genesis, counts: await view.counts(ref.signer) }));
    if (reading.counts.mined === 0) return [];
    return engine.ledger.commit(ENGINE, (commit) => {
      const lane = enterLane(commit, ref, accountOf(commit.state, accountId), epoch, reading);
      assertRead(engine, commit.state, lane, reading.counts);
      return hasPublicKey(commit.state, ref) ? [] : sentTo(commit.state, lane, to);
    });
  });
  if (hashes.length === 0) return error;
  const warning = `This may be paid already: the account has paid that recipient in ${hashes.slice(0, HASHES_SHOWN).join(', ')}, which the journal has no request for. Pay from no other account and under no other key until a person has checked that.`;
  return error.with({ hint: [warning, ...error.next] });
}
