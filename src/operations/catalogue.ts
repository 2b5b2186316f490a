import { createWallet, getAccount, getAddresses, getBalance, listAccounts } from './accounts.js';
import { getWalletCapabilities } from './capabilities.js';
import { GNO_OPERATIONS } from './gno/catalogue.js';
import { NODE_OPERATIONS, NODE_RESOURCES } from './node/catalogue.js';
import type { Operation } from './operation.js';
import { cancelTransaction, listTransactions, speedUpTransaction } from './requests.js';
import { buildSwapTransaction } from './swap/build.js';
import { trackSwap } from './swap/track.js';
import { executeTransaction, getTransactionStatus, simulateTransaction } from './transactions.js';

/** The default tools, by their names in the library, in the order in which they are listed. */
export const OPERATIONS = {
  createWallet,
  listAccounts,
  getAccount,
  getAddresses,
  getWalletCapabilities,
  getBalance,
  simulateTransaction,
  executeTransaction,
  getTransactionStatus,
  listTransactions,
  speedUpTransaction,
  cancelTransaction,
};

export const SWAP_OPERATIONS = { buildSwapTransaction, trackSwap };

export const TOOLSETS = ['wallet', 'requests', 'gno', 'swap', 'node'] as const;
export const DEFAULT_TOOLSETS = ['wallet', 'requests'] as const;

export const ALL_OPERATIONS: readonly Operation[] = [
  ...Object.values<Operation>(OPERATIONS),
  ...GNO_OPERATIONS,
  ...Object.values<Operation>(SWAP_OPERATIONS),
  ...NODE_OPERATIONS,
];

/** What these toolsets serve. Of two tools with one name, the later stands in for both. */
export function catalogueOf(toolsets: readonly string[]) {
  const chosen = ALL_OPERATIONS.filter(({ toolset }) => toolsets.includes(toolset));
  return {
    operations: [...new Map(chosen.map((operation) => [operation.name, operation])).values()],
    resources: NODE_RESOURCES.filter(({ toolset }) => toolsets.includes(toolset)),
  };
}
