import type { Feature } from '../feature.js';
import { payoutKind } from './kind.js';

const tools = () => import('./tools.js');

/** Pays a list of invoices under one approval, and keeps the address book. */
export const payouts = {
  kinds: [payoutKind],
  toolsets: { payouts: async () => (await tools()).payoutsToolset },
  methods: async () => (await tools()).methods,
  commands: [
    { words: ['payout'], load: async () => (await import('./commands/payout.js')).payoutCommands },
    { words: ['payee'], load: async () => (await import('./commands/payee.js')).payeeCommands },
  ],
  commandGroups: {
    payout: 'Pay a spreadsheet of invoices under one approval',
    payee: 'Keep the address book',
  },
} satisfies Feature;
