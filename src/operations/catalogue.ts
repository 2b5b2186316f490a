import { createWallet, getAccount, getAddresses, getBalance, listAccounts } from './accounts.js';
import { getWalletCapabilities } from './capabilities.js';
import { cancelTransaction, listTransactions, speedUpTransaction } from './requests.js';
import { executeTransaction, getTransactionStatus, simulateTransaction } from './transactions.js';

/** Every tool, by its name in the library, in the order in which it is listed. */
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

export const TOOLSETS = ['wallet', 'requests'] as const;
