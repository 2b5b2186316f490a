import { type Place, reaches } from '../../access/connect-token.js';
import type { Intent } from '../../core/intent.js';
import type { Actor, Entry } from '../../journal/line.js';
import { isFirstSignature, type RequestEvent } from '../../machines/events.js';
import { limitTime } from '../../policy/spending.js';
import type { Act } from './acts.js';
import type { Request } from './archive.js';
import { assertLegal } from './illegal.js';
import { judgeOwned, liveConnectToken } from './owners.js';
import type { State } from './state.js';

type ConnectTokenAct = Extract<Act, { type: 'TokenCreated' | 'TokenRevoked' }>;

export function applyConnectTokenAct(state: State, { event, time, actor }: Entry<ConnectTokenAct>): void {
  assertLegal(actor.token === undefined, 'has a connect token make or revoke a token');
  if (event.type === 'TokenRevoked') {
    const issued = state.connectTokens.get(event.name);
    assertLegal(issued && !issued.revokedAt, 'revokes a connect token that does not exist');
    state.connectTokens.set(event.name, { ...issued, revokedAt: time });
    return;
  }
  const { token, sealedHash } = event;
  const live = liveConnectToken(state, token.name, Date.parse(time));
  assertLegal(!live, 'makes a second live connect token of one name');
  const mayHaveBudget = token.chain && !token.readOnly;
  assertLegal(!token.budget || mayHaveBudget, 'gives a budget to a token that cannot have one');
  state.connectTokens.set(token.name, { token, sealedHash, createdAt: time });
}

/** For a journal that has lost lines, any of which may have been a revocation. */
export function revokeAll(state: State, time: string): void {
  for (const [name, issued] of state.connectTokens)
    state.connectTokens.set(name, { revokedAt: time, ...issued });
}

export function checkOwner(state: State, intent: Intent, place: Place, actor: Actor, time: string): void {
  assertLegal(intent.owner === actor.token, 'has an owner other than the connect token that asked');
  if (intent.owner === undefined) return;
  const token = liveConnectToken(state, intent.owner, Date.parse(time));
  const mayAsk = token && !token.readOnly && reaches(token, place);
  assertLegal(mayAsk, 'opens a request that its connect token may not make');
}

/** Judges the budget again, since whoever wrote the line could have recorded a false verdict. */
export function checkBudget(state: State, request: Request, event: RequestEvent, time: string): void {
  const { intent, approval } = request;
  const { owner } = intent;
  if (owner === undefined) return;
  if (event.type === 'CeilingApproved')
    assertLegal(
      event.approval.by === 'operator',
      "lifts the fee ceiling of a token's request without the operator",
    );
  if (!isFirstSignature(event) || approval?.by === 'operator') return;
  const now = Date.parse(time);
  assertLegal(
    !intent.step &&
      judgeOwned(state, { ...intent, owner }, now, limitTime(now, event.block)).decision === 'allow',
    "signs a token's request outside its budget without the operator",
  );
}
