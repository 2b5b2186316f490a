import { WaybillError } from '../../core/errors.js';
import { fingerprint, type Intent } from '../../core/intent.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import type { Engine } from '../engine.js';
import { hasGivenUpKey, isOfPastEpoch } from '../state/apply-opening.js';
import type { Request } from '../state/archive.js';
import { trimKey, unreportedLink } from '../state/links.js';
import { holdersOf } from '../state/lookup.js';
import { mayBePaidOutside } from '../state/outside.js';
import { laneRefOf, type State } from '../state/state.js';
import { isLapsed } from './expiry.js';
import { keyRetired } from './refusals.js';

const UNREPORTED_MS = 10 * 60_000;

const LONGEST_FINALITY_MS = 20 * 60_000;

/** If no process was running, the journal records an ending late, so the block's time bounds it. */
const endedAt = ({ updatedAt, inclusion }: Request) =>
  Math.min(Date.parse(updatedAt), (inclusion?.block.timestamp ?? Infinity) * 1000 + LONGEST_FINALITY_MS);

export type Asked = Pick<
  Intent,
  'accountId' | 'chain' | 'operation' | 'maxFee' | 'memo' | 'idempotencyKey' | 'owner'
>;

/** The request that was last made under this key or, with no key, with these fields. */
export function earlierRequest(state: State, asked: Asked): Request | undefined {
  const { idempotencyKey } = asked;
  return idempotencyKey === undefined
    ? state.request(state.archive.resolve(unreportedLink(fingerprint(asked))))
    : holdersOf(state, idempotencyKey, asked.owner)[0];
}

/** A CLI request that was cancelled unsigned frees its key for corrected fields. An agent's does not. */
export const isWithdrawn = (request: Request): boolean =>
  request.askedBy.kind === 'cli' && request.state === 'cancelled' && !isCommitted(request);

/** The memo is left out: it only describes a payment, and a model that retries may reword it. */
function fieldsOf({ accountId, chain, maxFee, operation }: Asked): Record<string, string | undefined> {
  return { ...operation, accountId, chain, maxFee };
}

export function differingFields(earlier: Asked, asked: Asked): string[] {
  const [a, b] = [fieldsOf(earlier), fieldsOf(asked)];
  const differing = Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);
  return [...new Set(differing.map((name) => name.replace(/BaseUnits$/, '')))];
}

function conflictHint(earlier: Request, isKeyFree: boolean): string {
  if (isKeyFree)
    return 'That request ended with nothing signed, and can never pay. Repeat its fields or, to correct them, use a new key.';
  if (earlier.askedBy.kind === 'cli' && earlier.state === 'simulated')
    return `It is not signed yet. If it is wrong, \`waybill requests cancel ${earlier.id}\` frees the key for the correction.`;
  return 'Check that request first: if it was this payment, a new key would be a second one.';
}

/** The earlier request that this call is a retry of, or undefined if a new one may be opened. */
export function duplicateOf(state: State, asked: Asked, nowMs: number): Request | undefined {
  if (asked.idempotencyKey !== undefined && state.retiredKeys.has(trimKey(asked.idempotencyKey)))
    throw keyRetired();
  const earlier = earlierRequest(state, asked);
  if (!earlier || isOfPastEpoch(state, earlier)) return undefined;
  const isKeyFree = hasGivenUpKey(state, earlier) || isLapsed(state, earlier, nowMs);
  if (asked.idempotencyKey === undefined) {
    const longAgo = earlier.settled && nowMs - endedAt(earlier) > UNREPORTED_MS;
    return isKeyFree || longAgo ? undefined : earlier;
  }
  const syncedAt = state.lane(laneRefOf(earlier.intent))?.syncedAt ?? 0;
  if (!isCommitted(earlier) && earlier.seq < syncedAt) throw keyRetired(earlier.id);
  const isInDoubt = !isCommitted(earlier) && mayBePaidOutside(state, earlier);
  if (isWithdrawn(earlier) && !isInDoubt) return undefined;
  // If the earlier request ended unsigned, a retry may change `maxFee`, which may be why it failed.
  const maxFee = isKeyFree ? earlier.intent.maxFee : asked.maxFee;
  // It may also move from one session key to another.
  const inSessions = [earlier.intent, asked].every(
    ({ accountId }) => state.accounts.get(accountId)?.binding?.role === 'session',
  );
  const { accountId } = isKeyFree && inSessions ? earlier.intent : asked;
  const fields = differingFields(earlier.intent, { ...asked, maxFee, accountId });
  if (fields.length > 0) {
    throw new WaybillError('idempotency_conflict', {
      message: `This key already belongs to request ${earlier.id}, which differs in: ${fields.join(', ')}.`,
      fields,
      hint: isInDoubt
        ? 'A transaction that the journal lacks may have paid that request. Repeat its fields, and use no new key.'
        : conflictHint(earlier, isKeyFree),
      requestId: earlier.id,
      state: earlier.state,
    });
  }
  return isKeyFree ? undefined : earlier;
}

/** From now on the same call with no key is a deliberate repeat. Call it after the caller has been told. */
export async function outcomeReported(engine: Engine, actor: Actor, request: Request): Promise<void> {
  if (request.intent.idempotencyKey !== undefined || !(request.settled || request.state === 'confirmed'))
    return;
  const print = fingerprint(request.intent);
  await engine.ledger.commit(actor, (commit) => {
    if (commit.state.archive.resolve(unreportedLink(print)) === request.id)
      commit.act({ type: 'OutcomeReported', fingerprint: print });
  });
}
