import { type Progress, Result, type Service, serviceCallOf } from '../../core/service.js';
import type { Actor } from '../../journal/line.js';
import { accepts } from '../../machines/request.js';
import { expireIfLapsed } from '../checks/expiry.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { isOperator } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import { requestOf } from '../state/lookup.js';
import type { Flow } from './flow.js';
import { manualFlow } from './lane.js';

// Time for the process that made the call to record the answer.
const MARGIN_MS = 30_000;

// A process that lacks the service cannot make the last poll, so it leaves that to other processes for this long.
const UNATTENDED_MS = 24 * 60 * 60_000;

const secretLabel = (requestId: string) => `result:${requestId}`;

const iso = (ms: number) => new Date(ms).toISOString();

/** The part of a service's result that the journal holds only sealed. */
export function secretOf({ vault }: Engine, { id, completion }: Request): Result | undefined {
  if (!completion?.sealed) return undefined;
  return Result.parse(JSON.parse(Buffer.from(vault.unseal(secretLabel(id), completion.sealed)).toString()));
}

/** True for the one caller that may now make the call. */
function handOverTo(service: Service, commit: Commit, id: string): boolean {
  const request = expireIfLapsed(commit, requestOf(commit.state, id));
  const { approval, intent, verdict } = request;
  if (!accepts(request, 'HandedOver') || commit.state.frozen) return false;
  if (approval?.by === 'operator' && !isOperator(commit.state, approval)) {
    commit.record(id, { type: 'OperatorAsked', verdict });
    return false;
  }
  const { grant } = serviceCallOf(intent);
  if (grant !== undefined && !commit.state.grants.has(grant)) {
    commit.record(id, { type: 'Rejected', reason: 'Its grant was revoked.' });
    return false;
  }
  commit.record(id, { type: 'HandedOver', until: iso(commit.now + service.longestMs + MARGIN_MS) });
  return true;
}

function record(engine: Engine, commit: Commit, id: string, progress: Progress): void {
  // Another process may have seen the outcome first.
  const { settled, uses } = requestOf(commit.state, id);
  if (settled) return;
  switch (progress.kind) {
    case 'done': {
      const { result, secret } = progress;
      const sealed = secret && engine.vault.seal(secretLabel(id), Buffer.from(JSON.stringify(secret)));
      commit.record(id, { type: 'Completed', result, sealed });
      return;
    }
    case 'sent':
      commit.record(id, { type: 'Answered', answer: { kind: 'granted', hash: progress.hash } });
      return;
    case 'accepted': {
      const { ticket, timeoutMs } = progress;
      commit.record(id, { type: 'Accepted', ticket, until: iso(commit.now + timeoutMs) });
      return;
    }
    case 'refused': {
      const { code, message, retryAt } = progress;
      commit.record(id, { type: 'Declined', code, message, retryAt });
      return;
    }
    case 'unknown':
      commit.record(id, { type: 'Answered', answer: { kind: 'unknown', text: progress.text } });
      // An effect on chain can still be seen.
      if (uses === 'nothing') commit.record(id, { type: 'Lapsed' });
  }
}

/**
 * The one way in which a service is called. `handOver` runs under the lock, and is true only for the caller that recorded
 * `HandedOver`. That line is on disk before the call, so neither a retry nor another process asks twice.
 */
export async function callOnce(
  engine: Engine,
  actor: Actor,
  id: string,
  handOver: (commit: Commit) => boolean,
  call?: () => Promise<Progress>,
): Promise<void> {
  if (!(await engine.ledger.commit(actor, handOver)) || !call) return;
  const progress = await call();
  await engine.ledger.commit(actor, (commit) => record(engine, commit, id, progress));
}

async function pass(engine: Engine, id: string): Promise<void> {
  const [request, frozen] = await engine.read((state) => [requestOf(state, id), state.frozen] as const);
  const { intent, handover } = request;
  const service = engine.parts.services?.find((each) => each.id === serviceCallOf(intent).backEnd);
  if (service && !frozen && accepts(request, 'HandedOver')) {
    const handOver = (commit: Commit) => handOverTo(service, commit, id);
    return callOnce(engine, ENGINE, id, handOver, () => service.perform(intent));
  }
  if (!handover || request.settled) return;
  const isDue = engine.clock.now() >= Date.parse(handover.until) + (service ? 0 : UNATTENDED_MS);
  const progress = await service?.poll?.(intent, handover.ticket);
  if (progress) await engine.ledger.commit(ENGINE, (commit) => record(engine, commit, id, progress));
  else if (isDue) await engine.ledger.recordIfUnchanged(request, { type: 'Lapsed' });
}

/** Makes an approved request's call, or asks what became of it. */
function callService(engine: Engine, id: string): Promise<void> {
  const running =
    engine.serviceCalls.get(id) ?? pass(engine, id).finally(() => engine.serviceCalls.delete(id));
  engine.serviceCalls.set(id, running);
  return running;
}

/** A call that is cut off ends `unknown`, so a process waits for its own calls before it exits, if it can. */
export const serviceCallsEnded = (engine: Engine): Promise<unknown> =>
  Promise.allSettled(engine.serviceCalls.values());

/** A call with an effect on chain is made by the request's caller. The effect is then looked for as in `manualFlow`. */
export const serviceFlow: Flow = {
  advance: (engine, request, pass) =>
    request.uses === 'account' ? manualFlow.advance(engine, request, pass) : callService(engine, request.id),
  explain(engine, state, request, wait) {
    if (request.uses === 'account') return manualFlow.explain?.(engine, state, request, wait);
    return state.frozen && !request.handover ? { reason: 'frozen' } : undefined;
  },
  watch: {
    backoff: { share: 0, leastMs: 1000, mostMs: 1000 },
    // Not awaited, so that a slow service holds up no other.
    run: async (engine, requests) => {
      for (const { id } of requests) callService(engine, id).catch(() => undefined);
    },
  },
};
