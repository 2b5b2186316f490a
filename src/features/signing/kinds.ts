import { listsWhatItPermits } from '../../chains/evm/messages.js';
import { parseSignIn } from '../../chains/evm/sign-in.js';
import { canonicalJson } from '../../core/digest.js';
import type { Intent } from '../../core/intent.js';
import { parseJson } from '../../core/json.js';
import { messageIn } from '../../core/message.js';
import type { Kind } from '../../engine/index.js';
import { consult, judgeSignIn } from '../../policy/kind-rules.js';

const movesNothing = (intent: Intent) => intent.outflows.length === 0 && !messageIn(intent).hasBlanks;

/** The typed data that the operator is shown is the one that is signed. */
const isAsShown = (intent: Intent) =>
  canonicalJson(intent.call) === canonicalJson({ typedData: parseJson(intent.operation.typedData ?? '') });

const kind = (declared: Omit<Kind, 'flow'>): Kind => ({ ...declared, flow: 'signature' });

export const SIGNING_KINDS = [
  kind({
    name: 'sign_in',
    risk: 'none',
    judge: ({ domain, namesOtherSites }, rules, hasOperator) =>
      namesOtherSites
        ? consult(
            hasOperator,
            'sign_in_domains',
            `Its URI or a resource is not on ${domain}, so it may give rights elsewhere.`,
          )
        : judgeSignIn(rules, domain, hasOperator),
    isSound: (intent) =>
      movesNothing(intent) && parseSignIn(messageIn(intent).text ?? '')?.domain === intent.operation.domain,
  }),
  kind({
    name: 'sign_message',
    risk: 'none',
    isSound: (intent) =>
      movesNothing(intent) && canonicalJson(intent.call) === canonicalJson({ text: intent.operation.text }),
  }),
  kind({
    name: 'sign_payment',
    risk: 'payment',
    isSound: (intent) => isAsShown(intent) && listsWhatItPermits(intent, 'transfer'),
  }),
  kind({
    name: 'sign_allowance',
    risk: 'grant',
    // Whether this spender is allowed is checked with the outflows, as for any kind.
    judge: () => undefined,
    isSound: (intent) => isAsShown(intent) && listsWhatItPermits(intent, 'allowance'),
  }),
  kind({
    name: 'sign_typed_data',
    risk: 'arbitrary',
    judge: (_operation, _rules, hasOperator) =>
      consult(hasOperator, 'typed_data', 'Waybill does not know what this typed data permits.'),
    isSound: (intent) => isAsShown(intent) && movesNothing(intent),
  }),
];
