import { listsWhatItPermits } from '../../chains/evm/messages.js';
import { signInOpening } from '../../chains/evm/sign-in.js';
import { messageIn } from '../../core/message.js';
import type { Kind } from '../../engine/index.js';
import { judgeSignIn } from '../../policy/kind-rules.js';

/** One HTTP resource, paid for with an EIP-3009 authorization. */
export const purchaseKind: Kind = {
  name: 'purchase',
  flow: 'purchase',
  risk: 'payment',
  isSound: (intent) => intent.operation.origin !== undefined && listsWhatItPermits(intent, 'transfer'),
};

/** A sign-in for the seller that is being fetched. The end of its text names the URL, so the journal does not hold it. */
export const sellerSignInKind: Kind = {
  name: 'seller_sign_in',
  flow: 'signature',
  risk: 'none',
  judge: ({ domain }, rules, hasOperator) => judgeSignIn(rules, domain, hasOperator),
  isSound: (intent) =>
    intent.outflows.length === 0 &&
    messageIn(intent).text === signInOpening(intent.operation.domain ?? '', intent.lane.signer),
};
