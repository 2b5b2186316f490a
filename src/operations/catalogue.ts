import { createWallet, getAccount, getAddresses, getBalance, listAccounts } from './accounts.js';
import { getWalletCapabilities } from './capabilities.js';
import { GNO_OPERATIONS } from './gno/catalogue.js';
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

export const TOOLSETS = ['wallet', 'requests', 'gno', 'swap'] as const;
export const DEFAULT_TOOLSETS = ['wallet', 'requests'] as const;

export const ALL_OPERATIONS: readonly Operation[] = [
  ...Object.values<Operation>(OPERATIONS),
  ...GNO_OPERATIONS,
  ...Object.values<Operation>(SWAP_OPERATIONS),
];
