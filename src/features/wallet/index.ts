import type { Feature } from '../feature.js';
import { approve } from './kinds/approve.js';
import { contractCall, deploy } from './kinds/contract-call.js';
import { transfer } from './kinds/transfer.js';

/** The kinds of write on EVM chains. A new one is added to this list. */
const KINDS = [transfer, approve, contractCall, deploy];

const tools = () => import('./tools/index.js');

/** Accounts, balances, and payments and calls on EVM chains. It replaces mcp-wallet. */
export const wallet = {
  kinds: KINDS,
  open: () => ({ evmKinds: () => Object.fromEntries(KINDS.map(({ name, evm }) => [name, evm])) }),
  toolsets: {
    payments: async () => (await tools()).paymentsToolset,
    wallet: async (registry) => (await tools()).walletToolset(registry),
    requests: async () => (await tools()).requestsToolset,
    contracts: async () => (await tools()).contractsToolset,
  },
  methods: async (registry) => (await tools()).methods(registry),
  commands: [
    { words: ['account'], load: async () => (await import('./commands/account.js')).accountCommands },
    {
      words: ['balance', 'capabilities'],
      load: async () => (await import('./commands/balance.js')).balanceCommands,
    },
    { words: ['transfer'], load: async () => (await import('./commands/transfer.js')).transferCommands },
    {
      words: ['contract', 'allowance'],
      load: async () => (await import('./commands/contract.js')).contractCommands,
    },
  ],
  commandGroups: {
    transfer: 'Pay, in one step or stage by stage',
    contract: "Call a contract's functions by name",
    allowance: 'Read and set what a spender may take',
  },
} satisfies Feature;
