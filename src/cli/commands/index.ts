import { FEATURES } from '../../app/product.js';
import type { Command, CommandFile } from '../../tools/commands/command.js';

/** In the order in which help lists them. */
const FILES: CommandFile[] = [
  { words: ['init'], load: async () => (await import('./init.js')).init },
  {
    words: ['mcp', 'serve', 'relay', 'demo', 'dev'],
    load: async () => (await import('./serve.js')).serveCommands,
  },
  { words: ['setup'], load: async () => (await import('./setup.js')).setup },
  { words: ['doctor'], load: async () => (await import('./doctor.js')).doctor },
  ...FEATURES.flatMap(({ commands = [] }) => commands),
  { words: ['account'], load: async () => (await import('./sync.js')).accountSync },
  { words: ['requests'], load: async () => (await import('./requests.js')).requestsCommands },
  { words: ['requests'], load: async () => (await import('./decisions.js')).decisionCommands },
  { words: ['freeze', 'unfreeze'], load: async () => (await import('./freeze.js')).freezeCommands },
  { words: ['policy'], load: async () => (await import('./policy.js')).policyCommands },
  { words: ['operator'], load: async () => (await import('./operator.js')).operatorCommands },
  { words: ['token'], load: async () => (await import('./token.js')).tokenCommands },
  { words: ['replay'], load: async () => (await import('./replay.js')).replay },
  { words: ['journal'], load: async () => (await import('./journal.js')).journalCommands },
  { words: ['journal'], load: async () => (await import('./move.js')).journalMove },
  { words: ['audit'], load: async () => (await import('./audit.js')).auditCommands },
  { words: ['audit'], load: async () => (await import('./audit-reconcile.js')).auditReconcile },
  { words: ['audit'], load: async () => (await import('./audit-spending.js')).auditSpending },
  {
    words: ['journal', 'backup', 'vault'],
    load: async () => (await import('./maintenance.js')).maintenanceCommands,
  },
  { words: ['completion'], load: async () => (await import('./completion.js')).completion(loadCommands) },
];

/** Loads only the files that have commands beginning with `word`, or all of them if none has. */
export async function loadCommands(word?: string): Promise<Command[]> {
  const named = FILES.filter(({ words }) => words.some((each) => each === word));
  return (await Promise.all((named.length > 0 ? named : FILES).map(({ load }) => load()))).flat();
}
