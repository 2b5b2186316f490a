import { operatorRequired } from '../../access/refusals.js';
import { isAuthentic } from '../../core/approval.js';
import type { OperatorSignature } from '../../core/intent.js';
import { type Operator, wrongPasskey } from '../../custody/operator-keys.js';
import type { Commit } from '../ledger/commit.js';
import { isOperator, operatorsNeeded, signaturesOn } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import { signAs } from '../state/authority.js';
import type { State } from '../state/state.js';

export function signatureBy(state: State, operator: Operator, digest: string): OperatorSignature {
  const signature = signAs(operator, digest);
  if (!isOperator(state, signature)) throw operatorRequired();
  if (signature.passkey && !isAuthentic(signature, digest, state.publicKey)) throw wrongPasskey();
  return signature;
}

/** Records one operator's approval. The request is approved once it has as many as it needs. Signing twice counts once. */
export function addApproval(commit: Commit, request: Request, operator: Operator): Request {
  const { id, digest } = request;
  const signature = signatureBy(commit.state, operator, digest);
  const earlier = signaturesOn(commit.state, request);
  const others = earlier.filter(({ publicKey }) => publicKey !== signature.publicKey);
  const needed = operatorsNeeded(commit.state, request);
  if (others.length + 1 < needed)
    return others.length < earlier.length
      ? request
      : commit.record(id, { type: 'ApprovalAdded', digest, signature });
  const cosigners = needed > 1 ? others : undefined;
  return commit.record(id, {
    type: 'Approved',
    digest,
    approval: { by: 'operator', ...signature, cosigners },
  });
}
