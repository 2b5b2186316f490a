import { actionOf, isAction, type Progress, Result, type Service } from '../../core/service.js';
import { expireIfLapsed } from '../checks/expiry.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { ENGINE } from '../ledger/ledger.js';
import { recordUnlessMoved } from '../ledger/record.js';
import type { Request } from '../state/archive.js';
import { isOperator } from '../state/authority.js';
import { requestOf } from '../state/lookup.js';
import type { State } from '../state/state.js';

// Time for the process that made the call to record the answer.
const MARGIN_MS = 30_000;

// A process without the back end cannot take a last look, so it leaves that to others for this long.
const UNATTENDED_MS = 24 * 60 * 60_000;

const secretLabel = (requestId: string) => `result:${requestId}`;

const iso = (ms: number) => new Date(ms).toISOString();

/** The part of an action's result that the journal holds only sealed. */
export function secretOf({ vault }: Engine, { id, completion }: Request): Result | undefined {
  if (!completion?.sealed) return undefined;
  return Result.parse(JSON.parse(Buffer.from(vault.unseal(secretLabel(id), completion.sealed)).toString()));
}

/** True for the one caller that may now make the call. */
function handOver(commit: Commit, id: string, backEnd: Service): boolean {
  const { state, approval, intent, verdict } = expireIfLapsed(commit, requestOf(commit.state, id));
  if (state !== 'approved' || commit.state.frozen) return false;
  if (approval?.by === 'operator' && !isOperator(commit.state, approval)) {
    commit.record(id, { type: 'OperatorAsked', verdict });
    return false;
  }
  const { grant } = actionOf(intent);
  if (grant !== undefined && !commit.state.grants.has(grant)) {
    commit.record(id, { type: 'Rejected', reason: 'Its grant was revoked.' });
    return false;
  }
  commit.record(id, { type: 'HandedOver', until: iso(commit.now + backEnd.longestMs + MARGIN_MS) });
  return true;
}

function record(engine: Engine, commit: Commit, id: string, progress: Progress): void {
  // Another process may have seen the outcome first.
  if (requestOf(commit.state, id).settled) return;
  switch (progress.kind) {
    case 'done': {
      const { result, secret } = progress;
      const sealed = secret && engine.vault.seal(secretLabel(id), Buffer.from(JSON.stringify(secret)));
      commit.record(id, { type: 'Completed', result, sealed });
      return;
    }
    case 'accepted':
      commit.record(id, {
        type: 'Accepted',
        ticket: progress.ticket,
        until: iso(commit.now + progress.timeoutMs),
      });
      return;
    case 'refused': {
      const { code, message, retryAt } = progress;
      commit.record(id, { type: 'Declined', code, message, retryAt });
      return;
    }
    case 'unknown':
      commit.record(id, { type: 'Answered', answer: { kind: 'unknown', text: progress.text } });
      commit.record(id, { type: 'Lapsed' });
  }
}

async function pass(engine: Engine, id: string): Promise<void> {
  const { ledger } = engine;
  const [request, frozen] = await ledger.read((state) => [requestOf(state, id), state.frozen] as const);
  const { intent, state, handover } = request;
  const backEnd = engine.parts.serviceClients?.find((each) => each.id === actionOf(intent).backEnd);
  const learn = (progress: Progress) =>
    ledger.commit(ENGINE, (commit) => record(engine, commit, id, progress));
  if (state === 'approved') {
    if (backEnd && !frozen && (await ledger.commit(ENGINE, (commit) => handOver(commit, id, backEnd))))
      await learn(await backEnd.perform(intent));
    return;
  }
  if (state !== 'broadcast' || !handover) return;
  const isDue = engine.clock.now() >= Date.parse(handover.until) + (backEnd ? 0 : UNATTENDED_MS);
  const progress = await backEnd?.look?.(intent, handover.ticket);
  if (progress) return learn(progress);
  if (isDue) await recordUnlessMoved(engine, request, { type: 'Lapsed' });
}

/**
 * Makes an approved action's call, or asks what became of it. Any number of processes may do this at once:
 * only the one that records the handing over goes on to the service.
 */
export function carryOut(engine: Engine, id: string): Promise<void> {
  const running =
    engine.actionPasses.get(id) ?? pass(engine, id).finally(() => engine.actionPasses.delete(id));
  engine.actionPasses.set(id, running);
  return running;
}

export const actionsUnderway = (state: State): Request[] =>
  state.openRequests().filter(({ intent, approval }) => isAction(intent) && approval);

/** A call that is cut off ends `unknown`, so a process that can afford to waits for its own. */
export const actionsAtRest = (engine: Engine): Promise<unknown> =>
  Promise.allSettled(engine.actionPasses.values());
