import type { NextStep } from '../../core/next-step.js';

/** What a gno.land node's refusals are called. Those that gnomcp has keep its names. */
export const GNO_CHAIN_ERROR_CODES = {
  scope_mismatch: ['policy', 'No usable session covers this write.'],
  session_ended: ['failed', 'The session was revoked or expired before its transaction was included.'],
  cla_unsigned: ['failed', 'The chain wants its contributor agreement signed before a deploy.'],
  realm_panic: ['failed', 'The realm or script panicked.'],
  out_of_gas: ['failed', 'The transaction ran out of gas.'],
  type_check_failed: ['failed', 'The code does not compile.'],
  package_exists: ['failed', 'The path to deploy to is taken.'],
  package_parked: ['failed', 'The package was submitted, and waits for an approver to enable it.'],
  script_not_permitted: ['failed', 'The chain lets only listed addresses run scripts.'],
  deploy_not_permitted: ['failed', 'The chain lets only listed addresses deploy.'],
  deposit_too_low: ['failed', 'The storage deposit is above its cap.'],
  invalid_call: [
    'failed',
    'The chain refused the message: an unknown function, wrong arguments or a bad path.',
  ],
} as const;

declare module '../../core/error-codes.js' {
  interface ErrorTables {
    gnoChain: typeof GNO_CHAIN_ERROR_CODES;
  }
}

/** A hint that names gno tools. At a terminal each is the command of the same name. */
export function gnoHint(text: TemplateStringsArray, ...tools: string[]): NextStep {
  const commands = tools.map((tool) => `\`waybill ${tool.replaceAll('_', ' ')}\``);
  return [
    { agent: String.raw({ raw: text }, ...tools), person: String.raw({ raw: text }, ...commands), tools },
  ];
}
