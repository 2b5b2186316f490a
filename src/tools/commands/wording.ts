/** Advice is written once, for agents. These are its phrases for a person at a terminal, longest first. */
const PHRASES: readonly (readonly [forAgents: string, forPeople: string])[] = [
  [
    'Check the preflight, then call execute_transaction with its simulationId and intentDigest before expiresAt.',
    'To go ahead, send it with the same idempotency key before it expires.',
  ],
  [
    'Tell the operator, who runs `waybill requests approve` with the requestId.',
    'An operator runs `waybill requests approve <request-id>`.',
  ],
  [
    'Call get_transaction_status with waitSeconds.',
    'Follow it with `waybill transfer status <request-id> --wait 60`.',
  ],
  [
    'call speed_up_transaction or cancel_transaction with a higher maxFee',
    'give `waybill requests speed-up` or `waybill requests cancel` a higher --max-fee',
  ],
  [', or call execute_transaction,', ''],
  ['call execute_transaction again', 'send it again with the same idempotency key'],
  ['list_accounts, or ', ''],
  ['before expiresAt', 'before it expires'],
  ['Call track_swap', 'Run `waybill swap track`'],
  ['call track_swap', 'run `waybill swap track`'],
  ['track_swap', '`waybill swap track`'],
  ['wait_seconds', '--wait'],
  ['cancel_transaction', '`waybill requests cancel`'],
  ['get_transaction_status', '`waybill transfer status`'],
  ['get_wallet_capabilities', '`waybill capabilities`'],
];

export function forPeople(advice: string, requestId = '<request-id>'): string {
  return PHRASES.reduce((text, [from, to]) => text.replaceAll(from, to), advice).replaceAll(
    '<request-id>',
    requestId,
  );
}

export const NO_IDEMPOTENCY_KEY =
  'No --idempotency-key was given, so once this has ended, running the command again will do it again.';
