import type { Counts } from '../../core/chain-view.js';
import { WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import { sizeOf } from '../../core/ranges.js';
import { counted } from '../../core/text.js';
import { type Facts, suspectsOf } from '../../machines/context.js';
import type { Verdict } from '../../policy/policy.js';
import type { Engine } from '../engine.js';
import { hasPublicKey } from '../lanes/lanes.js';
import { assertRead } from '../lanes/look-back.js';
import type { Tx } from '../ledger/draft.js';
import type { Request } from '../replay/archive.js';
import { sameEffect } from '../replay/outside.js';
import type { Lane, State } from '../replay/state.js';
import { isCleaningUp } from './steps.js';

const WARNED_MS = 7 * 24 * 60 * 60_000;
const NAMED = 3;

/** The outside transactions that may have been this payment, less those that a person has said were not. */
export function suspectsFor(
  engine: Engine,
  state: State,
  lane: Lane,
  { call, outflows, unmatched = [] }: Pick<Intent, 'call' | 'outflows'> & Pick<Facts, 'unmatched'>,
  counts: Counts,
): string[] {
  assertRead(engine, state, lane, counts);
  if (!lane.hasOutside || hasPublicKey(state, lane)) return [];
  const callHash = engine.driver(lane.chain).codec.callHash(call);
  return sameEffect(state, lane, { outflows }, callHash).filter((hash) => !unmatched.includes(hash));
}

function describe(hashes: string[]): string {
  const more = hashes.length > NAMED ? ` and ${hashes.length - NAMED} more` : '';
  return `This may be paid already. The account has made the same payment in a transaction that the journal has no request for: ${hashes.slice(0, NAMED).join(', ')}${more}.`;
}

export const possibleDuplicate = (hashes: string[]): Verdict => ({
  decision: 'ask',
  rule: 'possible_duplicate',
  reason: describe(hashes),
  duplicateOf: hashes,
});

export const RESOLVE =
  'Do not use another key. A person checks that transaction, and runs `waybill requests resolve <request-id>` with --paid or --pay-again.';

/** With no operator to wait for, its caller is told so. The request stays open for `waybill requests resolve`. */
export function assertDecidable(state: State, request: Request): void {
  const suspects = suspectsOf(request);
  if (request.settled || suspects.length === 0 || state.operators.size > 0) return;
  throw new WaybillError('possible_duplicate', {
    message: describe(suspects),
    hint: `Nothing was signed. ${RESOLVE.replace('<request-id>', request.id)}`,
    requestId: request.id,
    duplicateOf: suspects,
  });
}

/** Before signing. True if the request now waits for a person. Of a series under way, it ends what is left. */
export function holdIfSuspected(
  engine: Engine,
  tx: Tx,
  lane: Lane,
  request: Request,
  counts: Counts,
): boolean {
  if (isCleaningUp(request)) return false;
  const { id, intent, unmatched, asked } = request;
  const suspects = suspectsFor(engine, tx.state, lane, { ...intent, unmatched }, counts);
  if (suspects.length === 0) return false;
  if (request.runs)
    tx.record(id, {
      type: 'Refused',
      code: 'possible_duplicate',
      message: describe(suspects),
      mayHavePaid: true,
    });
  else if (!asked || `${suspects}` !== `${suspectsOf(request)}`)
    tx.record(id, { type: 'OperatorAsked', verdict: possibleDuplicate(suspects) });
  return true;
}

export function unseenWarnings({ unseen, unseenAt = '' }: Lane, nowMs: number): string[] {
  if (unseen.length === 0 || nowMs - Date.parse(unseenAt) > WARNED_MS) return [];
  return [
    `The node cannot show what ${counted(sizeOf(unseen), 'earlier transaction')} of this account did, so this was not checked against ${sizeOf(unseen) === 1 ? 'it' : 'them'}.`,
  ];
}
