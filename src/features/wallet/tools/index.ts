import { createWallet, getAccount, getAddresses, getBalance, listAccounts } from './accounts.js';
import { getWalletCapabilities } from './capabilities.js';
import { cancelTransaction, listTransactions, speedUpTransaction } from './requests.js';
import { executeTransaction, getTransactionStatus, simulateTransaction } from './transactions.js';

/** The default tools, by their names in the library, in the order in which they are listed. */
export const WALLET_TOOLS = {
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
