import type { Command } from '../../tools/commands/command.js';

/** Each file with the first words of its commands, in the order in which help lists them. */
const FILES: [words: string[], load: () => Promise<Command | readonly Command[]>][] = [
  [['mcp', 'serve', 'relay', 'demo', 'dev'], async () => (await import('./serve.js')).serveCommands],
  [['setup'], async () => (await import('./setup.js')).setup],
  [['doctor'], async () => (await import('./doctor.js')).doctor],
  [['account'], async () => (await import('../../features/wallet/commands/account.js')).accountCommands],
  [
    ['balance', 'capabilities'],
    async () => (await import('../../features/wallet/commands/balance.js')).balanceCommands,
  ],
  [['account'], async () => (await import('./sync.js')).accountSync],
  [['transfer'], async () => (await import('../../features/wallet/commands/transfer.js')).transferCommands],
  [['swap'], async () => (await import('../../features/swap/commands/send.js')).swapSend],
  [['swap'], async () => (await import('../../features/swap/commands/plans.js')).swapPlanCommands],
  [['requests'], async () => (await import('./requests.js')).requestsCommands],
  [['requests'], async () => (await import('./decisions.js')).decisionCommands],
  [['requests'], async () => [(await import('./resolve.js')).requestsResolve]],
  [['faucet'], async () => (await import('../../features/node/commands/faucet.js')).faucetCommands],
  [['freeze', 'unfreeze'], async () => (await import('./freeze.js')).freezeCommands],
  [['policy'], async () => (await import('./policy.js')).policyCommands],
  [['gate'], async () => (await import('../../features/node/commands/gate.js')).gateCommands],
  [['operator'], async () => (await import('./operator.js')).operatorCommands],
  [['token'], async () => (await import('./token.js')).tokenCommands],
  [['replay'], async () => (await import('./replay.js')).replay],
  [['journal'], async () => (await import('./journal.js')).journalCommands],
  [['journal'], async () => (await import('./move.js')).journalMove],
  [['audit'], async () => (await import('./audit.js')).auditCommands],
  [['audit'], async () => (await import('./audit-export.js')).auditExport],
  [['audit'], async () => (await import('./audit-reconcile.js')).auditReconcile],
  [['audit'], async () => (await import('./audit-spending.js')).auditSpending],
  [['journal', 'backup', 'vault'], async () => (await import('./maintenance.js')).maintenanceCommands],
  [['gno'], async () => (await import('../../features/gno/commands/server.js')).gnoCommands],
  [['gno'], async () => (await import('../../features/gno/commands/profile.js')).gnoProfileCommands],
  [['gno'], async () => (await import('../../features/gno/commands/tools.js')).gnoToolCommands],
  [['completion'], async () => (await import('./completion.js')).completion],
];

/** Loads only the files that have commands beginning with `word`, or all of them if none has. */
export async function loadCommands(word?: string): Promise<Command[]> {
  const named = FILES.filter(([words]) => words.some((each) => each === word));
  return (await Promise.all((named.length > 0 ? named : FILES).map(([, load]) => load()))).flat();
}
