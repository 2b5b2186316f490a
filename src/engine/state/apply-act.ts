import { owns } from '../../core/account.js';
import { dropPayee, putPayee } from '../../core/payees.js';
import { joined, type Range, rangeOf } from '../../core/ranges.js';
import type { Entry } from '../../journal/line.js';
import { isReachable } from '../../policy/quorum.js';
import type { Act } from './acts.js';
import { applyConnectTokenAct, revokeAll } from './apply-connect-token.js';
import { assertLegal } from './illegal.js';
import { trimKey, unreportedLink } from './links.js';
import { applyAuthorizationsRead, applyRead, markExplained } from './outside.js';
import { gateKey, type Lane, type LaneRef, laneKey, type State } from './state.js';

function laneOf(state: State, ref: LaneRef): Lane {
  const lane = state.lane(ref);
  assertLegal(lane, 'names a lane that was never opened');
  return lane;
}

function beginLane(
  state: State,
  { chain, signer, genesis, nextNonce }: LaneRef & Pick<Lane, 'genesis' | 'nextNonce'>,
  epoch: number,
): void {
  const lane: Lane = {
    chain,
    signer,
    genesis,
    nextNonce,
    epoch,
    syncedAt: 0,
    unread: joined([[0, nextNonce]]),
    unseen: [],
    latestOutside: [],
    signed: new Map(),
    abandoned: new Set(),
    vacated: new Set(),
    route: state.lane({ chain, signer })?.route,
    finalBelow: 0,
    recent: [],
  };
  state.lanes.set(laneKey(lane), lane);
}

export function isShared(state: State, ref: LaneRef): boolean {
  return [...state.accounts.values()].some((account) => account.shared && owns(account, ref));
}

function dropPasskeys({ passkeys }: State, name: string): void {
  for (const { id, operator } of passkeys.values()) if (operator === name) passkeys.delete(id);
}

export function applyAct(state: State, { v, event, seq, time, actor }: Entry<Act>): void {
  switch (event.type) {
    case 'JournalOpened':
      state.publicKey = event.publicKey;
      return;
    case 'AccountAdded':
      assertLegal(!state.accounts.has(event.account.accountId), 'adds an account twice');
      state.accounts.set(event.account.accountId, { ...event.account, createdAt: time });
      return;
    case 'AccountDeleted':
      assertLegal(state.accounts.delete(event.accountId), 'deletes an account that does not exist');
      state.deletedAccounts.add(event.accountId);
      return;
    case 'AccountRetired': {
      const account = state.accounts.get(event.accountId);
      assertLegal(account, 'retires an account that does not exist');
      state.accounts.set(event.accountId, { ...account, retired: true });
      return;
    }
    case 'PolicyApplied':
      assertLegal(isReachable(event.policy, state.operators.size), 'sets a quorum that cannot be met');
      state.appliedPolicy = { policy: event.policy, seq, time };
      return;
    case 'LaneOpened':
      assertLegal(!state.lane(event), 'opens a lane twice');
      beginLane(state, event, 0);
      return;
    case 'LaneReset':
      assertLegal(state.openRequests(event).length === 0, 'resets a lane that has open requests');
      beginLane(state, event, laneOf(state, event).epoch + 1);
      return;
    case 'DriftDetected':
      laneOf(state, event).drift = event.count;
      return;
    case 'NoncesAdopted':
    case 'LaneSynced': {
      const lane = laneOf(state, event);
      assertLegal(event.nextNonce >= lane.nextNonce, "lowers a lane's nonce");
      const mayAdopt = event.type === 'LaneSynced' || isShared(state, event);
      assertLegal(mayAdopt, 'adopts nonces for an account that is not shared');
      lane.unread = joined([...lane.unread, [lane.nextNonce, event.nextNonce]]);
      lane.nextNonce = event.nextNonce;
      lane.drift = undefined;
      if (event.type === 'LaneSynced' && (v === 1 || event.retiresKeys)) lane.syncedAt = seq;
      return;
    }
    case 'NoncesRead':
      applyRead(state, laneOf(state, event), event, time);
      return;
    case 'AuthorizationsRead':
      applyAuthorizationsRead(state, laneOf(state, event), event, time);
      return;
    case 'NoncesVacated': {
      const lane = laneOf(state, event);
      const ours = [...lane.signed.values()].map(({ nonce }) => nonce);
      const free = (nonce: number) => nonce >= lane.finalBelow && !ours.includes(nonce);
      assertLegal(
        event.nonces.every(free) && free(event.nextNonce) && ours.every((nonce) => nonce < event.nextNonce),
        'vacates a nonce of ours',
      );
      lane.nextNonce = event.nextNonce;
      lane.vacated = new Set(event.nonces);
      for (const range of [...event.nonces.map(rangeOf), [event.nextNonce, Infinity] as Range])
        markExplained(lane, range);
      return;
    }
    case 'OutcomeReported':
      state.archive.link(unreportedLink(event.fingerprint), undefined);
      return;
    case 'GateChecked':
      state.gate.set(gateKey(event.record), { ...event.record, evaluatedAtMs: Date.parse(time) });
      return;
    case 'Frozen':
      // A plain freeze must not hide that the home still has to be reconciled.
      if (!state.frozen || event.cause !== 'asked')
        state.frozen = { cause: event.cause, reason: event.reason, time };
      if (event.cause !== 'asked') {
        state.lostAt = Date.parse(time);
        revokeAll(state, time);
        state.grants.clear();
      }
      return;
    case 'Unfrozen':
      state.frozen = undefined;
      return;
    case 'OperatorsFounded':
      assertLegal(state.operators.size === 0, 'founds the operators twice');
      for (const { name, publicKey } of event.operators) state.operators.set(name, publicKey);
      state.recoveryKey = event.recoveryKey;
      return;
    case 'OperatorAdded':
      assertLegal(state.operators.size > 0, 'adds an operator before the first');
      state.operators.set(event.name, event.publicKey);
      dropPasskeys(state, event.name);
      return;
    case 'OperatorRemoved':
      assertLegal(
        isReachable(state.policy, state.operators.size - 1),
        'leaves too few operators for a quorum',
      );
      assertLegal(
        state.operators.size > 1 && state.operators.delete(event.name),
        'removes an unknown operator, or the last',
      );
      dropPasskeys(state, event.name);
      return;
    case 'PasskeyAdded': {
      const { passkey, authorization } = event;
      assertLegal(
        state.operators.has(passkey.operator) && !state.passkeys.has(passkey.id),
        'adds a passkey twice, or for no operator',
      );
      assertLegal(
        !authorization || authorization.operator === passkey.operator,
        "adds a passkey in another operator's name",
      );
      state.passkeys.set(passkey.id, passkey);
      return;
    }
    case 'PasskeyRemoved':
      assertLegal(state.passkeys.delete(event.id), 'removes an unknown passkey');
      return;
    case 'RecoveryCodeChanged':
      assertLegal(state.operators.size > 0, 'sets a recovery code before the first operator');
      state.recoveryKey = event.recoveryKey;
      return;
    case 'TokenCreated':
    case 'TokenRevoked':
      applyConnectTokenAct(state, { event, seq, time, actor });
      return;
    case 'GrantGiven':
      state.grants.add(event.grant);
      return;
    case 'GrantRevoked':
      state.grants.delete(event.grant);
      return;
    case 'PayeesAdded':
      for (const payee of event.payees) putPayee(state.payees, payee);
      return;
    case 'PayeeRemoved':
      dropPayee(state.payees, event.name);
      return;
    case 'KeysRetired':
      for (const key of event.idempotencyKeys) state.retiredKeys.add(trimKey(key));
      return;
    case 'AccountExported': {
      const account = state.accounts.get(event.accountId);
      assertLegal(account, 'exports an account that does not exist');
      state.accounts.set(event.accountId, { ...account, onlyCopy: undefined });
      return;
    }
    case 'CallDenied':
    case 'PassphraseChanged':
    case 'MasterKeyRotated':
    case 'JournalRepaired':
    case 'JournalMoved':
      return;
  }
}
