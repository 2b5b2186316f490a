import { operatorRequired } from '../../access/refusals.js';
import { signaturesOf } from '../../core/approval.js';
import { canonicalJson } from '../../core/digest.js';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import { type Intent, NONE } from '../../core/intent.js';
import { counted } from '../../core/text.js';
import { type Operator, operatorKeys, passkeysIn, SealedOperator } from '../../custody/operator-keys.js';
import { highestQuorum } from '../../policy/quorum.js';
import { admitRequest } from '../checks/admission.js';
import { refuse } from '../checks/refusals.js';
import { addApproval } from '../checks/signatures.js';
import { recordOpening } from '../commands/open.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import { hasQuorum, isOperator } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import { authorised, type Change, needsQuorum } from '../state/authority.js';
import { CHANGE, changeIn, openChanges } from '../state/changes.js';
import { assertPossible, basisOf, outdated } from './change-checks.js';

const labelOf = (requestId: string) => `change:${requestId}`;

/** These do more than write a line, so the operator's own command makes them once they are approved. */
const isMadeByCommand = ({ type }: Change) => type === 'AccountExported' || type === 'AccountDeleted';

function summaryOf(act: Change): string {
  switch (act.type) {
    case 'PolicyApplied':
      return 'Loosen the policy.';
    case 'OperatorAdded':
      return `Add operator ${act.name}.`;
    case 'OperatorRemoved':
      return `Remove operator ${act.name}.`;
    case 'PasskeyAdded':
      return `Add a passkey for operator ${act.passkey.operator}.`;
    case 'PasskeyRemoved':
      return 'Remove a passkey.';
    case 'RecoveryCodeChanged':
      return 'Replace the recovery code.';
    case 'PayeesAdded':
      return `Add or change ${counted(act.payees.length, 'payee')}.`;
    case 'TokenCreated':
      return 'Make a connect token that has a budget.';
    case 'AccountExported':
      return `Export the key of account ${act.accountId}.`;
    case 'AccountDeleted':
      return `Delete account ${act.accountId}, whatever it holds.`;
  }
}

/**
 * Writes an act, and keeps the vault in step. `secret` is a new operator's sealed key, or a recovery code's wrapping key.
 * A key is stored before the journal names it, and dropped only once the journal no longer does.
 */
export async function writeChange(
  { vault }: Engine,
  commit: Commit,
  act: Change,
  secret: Uint8Array = Buffer.of(),
): Promise<void> {
  const [keys, passkeys] = [operatorKeys(vault), passkeysIn(vault)];
  if (act.type === 'OperatorAdded')
    await keys.put(SealedOperator.parse(JSON.parse(Buffer.from(secret).toString())));
  if (act.type === 'PasskeyAdded') await passkeys.put(act.passkey);
  commit.act(act);
  // Last, so that after a crash new backups still open with a code that somebody has.
  if (act.type === 'RecoveryCodeChanged') commit.afterCommit(() => vault.setRecoveryKey(secret));
  if (act.type === 'OperatorAdded' || act.type === 'OperatorRemoved' || act.type === 'PasskeyRemoved')
    dropUnusedKeys(vault, commit);
}

export function dropUnusedKeys(vault: Engine['vault'], { state, afterCommit }: Commit): void {
  afterCommit(async () => {
    await vault.load();
    const [keys, passkeys] = [operatorKeys(vault), passkeysIn(vault)];
    for (const { name, publicKey } of keys.all())
      if (!isOperator(state, { operator: name, publicKey })) await keys.remove(publicKey);
    for (const { id } of passkeys.all()) if (!state.passkeys.has(id)) await passkeys.remove(id);
  });
}

function propose(engine: Engine, commit: Commit, act: Change, secret: Uint8Array | undefined): Request {
  const asked = { accountId: NONE, chain: NONE, operation: { type: CHANGE.name, act: act.type } };
  const { requestId } = admitRequest(engine, commit, asked, {});
  const sealed = secret && engine.vault.seal(labelOf(requestId), secret);
  const operators = highestQuorum(commit.state.policy);
  const reason = `It could get round a quorum, so it needs the approval of ${operators} operators.`;
  const verdict = { decision: 'ask', rule: 'quorum', reason, operators } as const;
  const call: Intent['call'] = JSON.parse(canonicalJson({ act, basis: basisOf(commit.state, act), sealed }));
  recordOpening(
    engine,
    commit,
    {
      ...asked,
      requestId,
      lane: { signer: NONE, epoch: 0 },
      call,
      fees: {},
      outflows: [],
      completeness: 'complete',
      warnings: [],
      summary: summaryOf(act),
      block: { number: 0, hash: '', timestamp: 0 },
    },
    verdict,
  );
  return commit.record(requestId, { type: 'OperatorAsked', verdict });
}

/** Its act, once it is found to be still what the operators were asked about. If not, the request ends. */
function checked(commit: Commit, request: Request) {
  try {
    const change = changeIn(request.intent);
    if (!change || change.basis !== basisOf(commit.state, change.act))
      throw outdated('What this was to change has been changed since it was proposed.');
    assertPossible(commit.state, change.act, commit.now);
    return change;
  } catch (error) {
    return refuse(commit, request, toWaybillError(error));
  }
}

async function apply(engine: Engine, commit: Commit, request: Request): Promise<Request> {
  const { act, sealed } = checked(commit, request);
  const secret = sealed === undefined ? undefined : engine.vault.unseal(labelOf(request.id), sealed);
  await writeChange(engine, commit, { ...act, change: request.id }, secret);
  return commit.record(request.id, { type: 'Applied' });
}

/** Under the lock: adds an operator's approval, and makes the change if that completes its quorum. */
export async function approveChange(
  engine: Engine,
  commit: Commit,
  request: Request,
  operator: Operator,
): Promise<Request> {
  const { act } = checked(commit, request);
  const signed = addApproval(commit, request, operator);
  return signed.approval && !isMadeByCommand(act) ? apply(engine, commit, signed) : signed;
}

export function quorumPending({ id, intent }: Request): WaybillError {
  const change = changeIn(intent);
  const afterwards = change && isMadeByCommand(change.act) ? ' Then run this command again.' : '';
  return new WaybillError('quorum_pending', {
    message: `Nothing is changed yet. You have approved it, and it waits for more operators until ${intent.expiresAt}.`,
    hint: `They approve it in the console, or with \`waybill requests approve ${id}\`.${afterwards}`,
    requestId: id,
  });
}

/**
 * Under the lock: makes a change as one operator or, if it needs a quorum, approves it as a request.
 * Returns that request if it still waits. Asking for the same change again goes on with the same request.
 */
export async function askForChange(
  engine: Engine,
  commit: Commit,
  act: Change,
  operator: Operator | undefined,
  secret?: Uint8Array,
): Promise<Request | undefined> {
  const { state, now } = commit;
  assertPossible(state, act, now);
  if (!needsQuorum(state, act)) {
    await writeChange(engine, commit, authorised(state, act, operator), secret);
    return undefined;
  }
  if (!operator) throw operatorRequired();
  const { name, publicKey } = operator;
  if (!isOperator(state, { operator: name, publicKey })) throw operatorRequired();
  const isSame = ({ request, act: other }: ReturnType<typeof openChanges>[number]) =>
    canonicalJson(other) === canonicalJson(act) && changeIn(request.intent)?.basis === basisOf(state, act);
  let request = openChanges(state, now).find(isSame)?.request ?? propose(engine, commit, act, secret);
  if (request.approval && !hasQuorum(state, request))
    request = commit.record(request.id, { type: 'OperatorAsked', verdict: request.verdict });
  if (!request.approval) request = addApproval(commit, request, operator);
  if (!request.approval) return request;
  if (!signaturesOf(request.approval).some((each) => each.publicKey === publicKey))
    throw operatorRequired().with({ hint: 'Only an operator who approved this change may make it.' });
  await apply(engine, commit, request);
  return undefined;
}

/** As `askForChange`, but a change that still waits is an error, so that no script takes it for made. */
export async function makeChange(...change: Parameters<typeof askForChange>): Promise<void> {
  const waiting = await askForChange(...change);
  if (waiting) throw quorumPending(waiting);
}
