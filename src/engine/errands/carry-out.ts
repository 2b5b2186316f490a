import { actionOf, type BackEnd, isAction, type Progress, Result } from '../../core/action.js';
import type { Engine } from '../engine.js';
import type { Tx } from '../ledger/draft.js';
import { ENGINE } from '../ledger/ledger.js';
import { requestOf } from '../lookup.js';
import type { Request } from '../replay/archive.js';
import { isOperator } from '../replay/authority.js';
import type { State } from '../replay/state.js';
import { expireIfLapsed } from '../requests/expiry.js';
import { recordUnlessMoved } from './record.js';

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
function handOver(tx: Tx, id: string, backEnd: BackEnd): boolean {
  const { state, approval, intent, verdict } = expireIfLapsed(tx, requestOf(tx.state, id));
  if (state !== 'approved' || tx.state.frozen) return false;
  if (approval?.by === 'operator' && !isOperator(tx.state, approval)) {
    tx.record(id, { type: 'OperatorAsked', verdict });
    return false;
  }
  const { grant } = actionOf(intent);
  if (grant !== undefined && !tx.state.grants.has(grant)) {
    tx.record(id, { type: 'Rejected', reason: 'Its grant was revoked.' });
    return false;
  }
  tx.record(id, { type: 'HandedOver', until: iso(tx.now + backEnd.longestMs + MARGIN_MS) });
  return true;
}

function record(engine: Engine, tx: Tx, id: string, progress: Progress): void {
  // Another process may have seen the outcome first.
  if (requestOf(tx.state, id).settled) return;
  switch (progress.kind) {
    case 'done': {
      const { result, secret } = progress;
      const sealed = secret && engine.vault.seal(secretLabel(id), Buffer.from(JSON.stringify(secret)));
      tx.record(id, { type: 'Completed', result, sealed });
      return;
    }
    case 'accepted':
      tx.record(id, { type: 'Accepted', ticket: progress.ticket, until: iso(tx.now + progress.patienceMs) });
      return;
    case 'refused': {
      const { code, message, retryAt } = progress;
      tx.record(id, { type: 'Declined', code, message, retryAt });
      return;
    }
    case 'unknown':
      tx.record(id, { type: 'Answered', answer: { kind: 'unknown', text: progress.text } });
      tx.record(id, { type: 'Lapsed' });
  }
}

async function pass(engine: Engine, id: string): Promise<void> {
  const { ledger } = engine;
  const [request, frozen] = await ledger.read((state) => [requestOf(state, id), state.frozen] as const);
  const { intent, state, errand } = request;
  const backEnd = engine.parts.backEnds?.find((each) => each.id === actionOf(intent).backEnd);
  const learn = (progress: Progress) => ledger.commit(ENGINE, (tx) => record(engine, tx, id, progress));
  if (state === 'approved') {
    if (backEnd && !frozen && (await ledger.commit(ENGINE, (tx) => handOver(tx, id, backEnd))))
      await learn(await backEnd.perform(intent));
    return;
  }
  if (state !== 'broadcast' || !errand) return;
  const isDue = engine.clock.now() >= Date.parse(errand.until) + (backEnd ? 0 : UNATTENDED_MS);
  const progress = await backEnd?.look?.(intent, errand.ticket);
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
