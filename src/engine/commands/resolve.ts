import { invalidArgument, WaybillError } from '../../core/errors.js';
import type { Inclusion } from '../../core/outcomes.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { suspectsOf } from '../../machines/context.js';
import { liveRequest } from '../checks/expiry.js';
import { assertApprovable } from '../checks/precheck.js';
import { assertNotFrozen, notPending } from '../checks/refusals.js';
import type { Engine } from '../engine.js';
import { depthOf } from '../lanes/depth.js';
import { laneOptionsOf } from '../lanes/lanes.js';
import type { Commit } from '../ledger/commit.js';
import { operatorsNeeded } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import { authorised } from '../state/authority.js';
import { hashLink } from '../state/links.js';
import { laneRefOf, type State } from '../state/state.js';
import { assertSuspectsShown, recordApproval, signAndSend } from './approve.js';
import { execute } from './execute.js';
import type { WaitOptions } from './status.js';

// A person's two answers to a possible duplicate.

export function assertSuspected(request: Request): Request {
  if (request.state === 'simulated' && suspectsOf(request).length > 0) return request;
  throw notPending(request, 'it does not wait as a possible duplicate');
}

const suspected = (commit: Commit, { id }: Request) => assertSuspected(liveRequest(commit, id));

/** One transaction pays one request. Among those that are left, any will do, since all have the same effect. */
export function chooseSuspect(state: State, request: Request, wanted: string | undefined): string {
  const free = suspectsOf(request).filter((hash) => !state.archive.resolve(hashLink(hash)));
  const hash = free.find((each) => wanted === undefined || each.toLowerCase() === wanted.toLowerCase());
  if (hash) return hash;
  throw free.length > 0
    ? invalidArgument(
        'That transaction is not one that this request names.',
        `Give one of: ${free.join(', ')}.`,
      )
    : notPending(
        request,
        'each transaction that it names already counts as the payment of another request',
      ).with({ hint: 'If that request was for the same debt, cancel this one. If not, use --pay-again.' });
}

/** Marking a request as paid cannot be undone, so the transaction must be in a final block. */
export async function finalPayment(engine: Engine, request: Request, hash: string): Promise<Inclusion> {
  const { id, intent } = request;
  const [{ history }, depths] = await engine.read(
    (state) => [laneOptionsOf(state, laneRefOf(intent)), state.depthsOn(intent.chain)] as const,
  );
  const paid = await engine.driver(intent.chain).observe(history, async (view) => {
    const finalHeight = depths.finalDepth === undefined ? await view.finalHeight() : undefined;
    const inclusion = await view.inclusion(hash);
    if (inclusion?.outcome !== 'succeeded') return undefined;
    const { deep, final } = depthOf(inclusion.block, view.head, depths, finalHeight);
    const isFinal = deep && final && (await view.blockStatus(inclusion.block, intent.block)) === 'canonical';
    return isFinal ? inclusion : undefined;
  });
  if (paid) return paid;
  throw new WaybillError('request_not_pending', {
    message: `The node does not show ${hash} as a success in a final block.`,
    hint: 'Nothing was recorded, and the request still waits. Repeat the command once that block is final.',
    requestId: id,
  });
}

/** Ends the request as paid by an outside transaction, and so binds its key to that. */
export function markPaid(
  engine: Engine,
  actor: Actor,
  shown: Request,
  { hash, block }: Inclusion,
  operator?: Operator,
): Promise<Request> {
  return engine.ledger.commit(actor, (commit) => {
    const request = suspected(commit, shown);
    chooseSuspect(commit.state, request, hash);
    const matched = authorised(commit.state, { type: 'Matched', hash, block }, operator, request.id);
    return commit.record(request.id, matched);
  });
}

/** With `dismiss`, the transactions that it names hold up no later request either. */
export async function payAgain(
  engine: Engine,
  actor: Actor,
  shown: Request,
  { dismiss, operator }: { dismiss?: boolean; operator?: Operator },
  waitOptions: WaitOptions,
): Promise<Request> {
  const { id, digest } = shown;
  const request = await engine.ledger.commit(actor, (commit) => {
    const hashes = suspectsOf(shown);
    assertSuspectsShown(suspected(commit, shown), hashes);
    assertNotFrozen(commit.state);
    assertApprovable(commit.state, id, commit.now);
    // Under a quorum each operator must see the suspects, so only the last approval sets them aside.
    if (operatorsNeeded(commit.state, shown) > 1) {
      if (dismiss)
        throw invalidArgument(
          'This needs several operators, so one cannot dismiss its suspects.',
          'Leave out --dismiss.',
        );
      return shown;
    }
    const forget = dismiss || undefined;
    return commit.record(id, authorised(commit.state, { type: 'Unmatched', hashes, forget }, operator, id));
  });
  if (!operator) return execute(engine, actor, id, digest, waitOptions);
  const approved = await recordApproval(engine, actor, request, digest, operator);
  return signAndSend(engine, actor, approved, waitOptions);
}
