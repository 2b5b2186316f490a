/** Something to do that an agent, a terminal and the console each do in their own way. */
type Action =
  | 'execute'
  | 'executeAgain'
  | 'askAgain'
  | 'approve'
  | 'tellOperator'
  | 'follow'
  | 'readStatus'
  | 'raiseFee'
  | 'cancel'
  | 'showLimits'
  | 'listAccounts'
  | 'listRequests';

export type Advice =
  /** A sentence that suits every reader. */
  | string
  | { do: Action }
  /** For a feature's own tools. An agent that lacks one of `tools` is told so. */
  | { agent: string; person: string; tools?: readonly string[] };

/** What to do next, as data. MCP, the CLI and the console each turn it into words with their own `Wording`. */
export type NextStep = readonly Advice[];

export interface Wording {
  reader: 'agent' | 'person';
  /** An empty text leaves the action out. */
  actions(requestId: string): Record<Action, string>;
}

/** Tool results, the library and `--json` use this one. */
export const FOR_AGENTS: Wording = {
  reader: 'agent',
  actions: () => ({
    execute:
      'Check the preflight, then call execute_transaction with its simulationId and intentDigest before expiresAt.',
    executeAgain: 'Then call execute_transaction again.',
    askAgain: 'To try again, simulate it with the same idempotency key.',
    approve: 'Tell the operator, who runs `waybill requests approve` with the requestId.',
    tellOperator: 'Tell the operator.',
    follow: 'Call get_transaction_status with waitSeconds. Do not pay again under a new key.',
    readStatus: 'Read it with get_transaction_status.',
    raiseFee:
      'Wait for fees to fall, or call speed_up_transaction or cancel_transaction with a higher maxFee.',
    cancel: 'If this lasts, use cancel_transaction.',
    showLimits: 'get_wallet_capabilities shows the chains, their assets and the limits.',
    listAccounts: 'See list_accounts.',
    listRequests: 'list_transactions shows the requests.',
  }),
};

export const TELL_OPERATOR = { do: 'tellOperator' } as const;
export const ASK_AGAIN = { do: 'askAgain' } as const;
export const SHOW_LIMITS = { do: 'showLimits' } as const;
export const NOTHING_SIGNED = 'Nothing was signed.';

export function word(next: NextStep, { reader, actions } = FOR_AGENTS, requestId = '<request-id>'): string {
  const textOf = (advice: Advice) => {
    if (typeof advice === 'string') return advice;
    return 'do' in advice ? actions(requestId)[advice.do] : advice[reader];
  };
  return next.map(textOf).filter(Boolean).join(' ');
}
