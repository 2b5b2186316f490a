// The only way into the engine. Outside it, nothing takes the journal's lock or records an event of its own.

// Commands on the home: accounts, operators, policy, connect tokens, freezing and recovery.
export {
  addAccount,
  addRemoteAccount,
  assertKeyHeld,
  exportAccount,
  readBalance,
  retireAccount,
  storeAccount,
} from './admin/accounts.js';
export { assertPasskeyExists, assertReachable } from './admin/change-checks.js';
export { quorumPending } from './admin/changes.js';
export {
  assertIssuable,
  authenticate,
  type ConnectTokenTerms,
  createConnectToken,
  liveConnectTokens,
  proofKeys,
  revokeConnectToken,
} from './admin/connect-tokens.js';
export { freeze, unfreeze } from './admin/freeze.js';
export { giveGrant, lastUseOf, revokeGrants } from './admin/grants.js';
export {
  addOperator,
  addPasskey,
  assertNameFree,
  assertNotFounded,
  assertRecoveryCode,
  assertRemovable,
  changePassphrase,
  changeRecoveryCode,
  chooseOperator,
  initOperators,
  recoverOperator,
  removeOperator,
  removePasskey,
  sealedKeyIn,
  sealedKeyOf,
} from './admin/operators.js';
export { addPayees, payeesToAdd, removePayee } from './admin/payees.js';
export {
  adoptPolicy,
  applyPolicy,
  assertNamesKnown,
  pinTokens,
  policyAtStart,
  wholePolicy,
} from './admin/policies.js';
export { checkNothingIncoming, deleteAccount, removeAccount } from './admin/remove-account.js';
export { recordMove, rotateMasterKey } from './admin/storage.js';
// Reading the journal again.
export { describeOutside, readLaneCounts, reconcile, type Tally } from './audit/reconcile.js';
export { replayUnderPolicy } from './audit/replay-under-policy.js';
export { type Point, Scan, type ScannedLine, type Source } from './audit/scan.js';
export { type Expectations, verifyJournal } from './audit/verify.js';
// The state, and questions about it. None of these writes.
export { callerOf } from './checks/admission.js';
export { cautionsNow, cautionsOn, recipientHistory } from './checks/cautions.js';
export { howToResolve } from './checks/duplicates.js';
export { expireDue } from './checks/expiry.js';
export { recordGate } from './checks/gate.js';
export {
  differingFields,
  duplicateOf,
  earlierRequest,
  isWithdrawn,
  outcomeReported,
} from './checks/idempotency.js';
export { expectedDenial } from './checks/precheck.js';
export { assertNotEnded, assertNotFrozen, refuseAsRetired } from './checks/refusals.js';
// Commands on requests. Each is safe to repeat.
export {
  approve,
  digestToApprove,
  inbox,
  isApprovableWhileFrozen,
  isAskedFor,
  reject,
} from './commands/approve.js';
export { abandon, cancel } from './commands/cancel.js';
export { recordReply, takeSending } from './commands/delivery.js';
export { approveByHand, awaitsOperator, broadcastByHand, execute, signByHand } from './commands/execute.js';
export { type Handover, handOver } from './commands/hand-over.js';
export type { Opened } from './commands/open.js';
export { laterWarnings, pay } from './commands/pay.js';
export { preview } from './commands/preview.js';
export { propose } from './commands/propose.js';
export { askedOfCall, type CallDraft, queueCall } from './commands/queue-call.js';
export { assertSuspected, chooseSuspect, finalPayment, markPaid, payAgain } from './commands/resolve.js';
export {
  type AskedMessage,
  type Drafting,
  earlierMessage,
  type MessageDraft,
  signedMessageOf,
  signMessage,
} from './commands/sign-message.js';
export { type SimulateInput, simulate } from './commands/simulate.js';
export { speedUp } from './commands/speed-up.js';
export { current, hasOutcome, NO_WAIT, status, type WaitOptions, waitFor } from './commands/status.js';
// Opening an engine, and what it is told of kinds and chains.
export { Engine, type EngineParts } from './engine.js';
export type { Wait, WaitReason } from './flows/flow.js';
export { waitOf } from './flows/index.js';
export { DELIVERY_MS } from './flows/message.js';
export { handOverPlan } from './flows/open-plan.js';
export { type Tracking, trackPlan } from './flows/plan.js';
export { secretOf, serviceCallsEnded } from './flows/service.js';
export { refresh } from './lanes/advance.js';
export { depthOf } from './lanes/depth.js';
export { laneOptionsOf } from './lanes/lanes.js';
export { readLostAuthorizations } from './lanes/lost-authorizations.js';
export { adoptDrift, closeGap, confirmReset, inspectLane, readUnknown } from './lanes/sync.js';
export { INDEX_EDITION } from './ledger/checkpoint.js';
export type { Commit } from './ledger/commit.js';
export { type Line, linesAfter, linesOf, pageOf, requestAt, search } from './ledger/history.js';
export { offlineLines } from './ledger/offline.js';
export { journalMismatch } from './ledger/vault-link.js';
export { type AskedRow, invalidRows, noting, type Problem } from './payouts/check-rows.js';
export { simulatePayout } from './payouts/simulate.js';
export type { Kind, Registry } from './registry.js';
export { isCancelling } from './signing/re-sign.js';
export { transactionOf } from './signing/steps.js';
export type { Act, Transition } from './state/acts.js';
export type { JournalEntry } from './state/apply.js';
export { isOfPastEpoch } from './state/apply-opening.js';
export { isOperator, type Quorum, quorumOf } from './state/approvals.js';
export type { Request, RequestSummary } from './state/archive.js';
export { actDigest, authorised, type Change } from './state/authority.js';
export { CHANGE, changeIn } from './state/changes.js';
export { gateFailures } from './state/gate.js';
export { callLink, hashLink, LATEST_PAYOUT, latestLink, trimKey } from './state/links.js';
export {
  accountIdOf,
  accountNotFound,
  accountOf,
  addressOn,
  holdersOf,
  type RequestRef,
  requestNotFound,
  requestOf,
} from './state/lookup.js';
export { assertMayAsk, liveConnectToken, pendingOf } from './state/owners.js';
export { type RowState, type RowStatus, rowStates, rowsUnderway } from './state/rows.js';
export { type Lane, laneRefOf, State } from './state/state.js';
export { Watcher } from './watcher.js';
