import { verifySignature } from './ed25519.js';
import type { Approval, OperatorSignature } from './intent.js';
import { challengeOf, verifyAssertion } from './passkey.js';

/** The operators' signatures in an approval, in the order in which they were given. */
export function signaturesOf(approval: Approval | undefined): OperatorSignature[] {
  if (approval?.by !== 'operator') return [];
  const { by: _by, cosigners = [], ...last } = approval;
  return [...cosigners, last];
}

/** Whether the key that a signature names made it, for this digest. It does not say that the key is an operator's. */
export const isAuthentic = (
  { publicKey, signature, passkey }: OperatorSignature,
  digest: string,
  journal: string | undefined,
): boolean =>
  passkey
    ? verifyAssertion(passkey, challengeOf(journal, digest), Buffer.from(signature, 'hex'))
    : verifySignature(publicKey, digest, signature);

/** The names of the operators who gave an approval, or `caller`. */
export const approversOf = (approval: Approval): string =>
  signaturesOf(approval)
    .map(({ operator }) => operator)
    .join(', ') || 'caller';
