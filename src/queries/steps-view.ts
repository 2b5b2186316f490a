import { formatAmount, sum } from '../core/amounts.js';
import { feeOf, type Intent } from '../core/intent.js';
import type { Request } from '../engine/index.js';
import { isHalted, needsCleanup, outlookOf, stepWithRole } from '../machines/steps.js';
import { movedView } from './amounts-view.js';

export const plannedSteps = ({ steps }: Intent) =>
  steps?.map(({ role, operation, summary }) => ({
    action: operation.action,
    summary,
    onlyIfUnpaid: role === 'cleanup' || undefined,
  }));

/** The allowance that a swap was granted and did not use. */
export function leftoverOf(request: Request) {
  // A swap that is being cancelled may still win, and use it.
  const isUndecided = stepWithRole(request, 'main')?.settled === false;
  if (isUndecided || !isHalted(request) || !needsCleanup(request)) return undefined;
  const granted = request.intent.steps?.[stepWithRole(request, 'prepare')?.index ?? 0]?.operation;
  const cleanup = stepWithRole(request, 'cleanup');
  const gaveUp =
    request.cleanupFailure ?? (cleanup?.settled && { code: cleanup.failure?.code ?? cleanup.state });
  const status = cleanup?.state === 'confirmed' ? 'revoked' : gaveUp ? 'remains' : 'revoking';
  return {
    asset: granted?.asset,
    spender: granted?.spender,
    amount: granted?.amount,
    status,
    cause: status === 'remains' && gaveUp ? gaveUp.code : undefined,
  };
}

/** What has become of the steps that were signed. Each is also a request, whose own view has the details. */
export function stepsView(request: Request) {
  const { intent, signedSteps } = request;
  if (!signedSteps) return undefined;
  const fee = (baseUnits: bigint | string) => formatAmount(baseUnits, feeOf(intent).decimals);
  const main = stepWithRole(request, 'main');
  const { block, moved, outcome, hash } = main?.inclusion ?? {};
  const outlook = request.settled || request.state === 'confirmed' ? undefined : outlookOf(request)?.state;
  return {
    provisionalState: outlook,
    steps: signedSteps.map(({ index, requestId, state, settled, hash, inclusion }) => ({
      action: intent.steps?.[index]?.operation.action,
      requestId,
      // Only a reset of the chain ends a request before its steps, and it ends them too.
      state: request.settled && !settled ? request.state : state,
      final: settled || request.settled,
      transactionId: hash,
      feePaid: inclusion?.feePaid && fee(inclusion.feePaid),
    })),
    transactionId: main?.hash,
    blockReference: block && `${block.number}`,
    moved: moved && movedView(intent, moved),
    replacedBy: outcome === 'foreign' ? hash : undefined,
    totalFeePaid: fee(sum(signedSteps.map(({ inclusion }) => inclusion?.feePaid ?? 0n))),
    leftoverAllowance: leftoverOf(request),
  };
}
