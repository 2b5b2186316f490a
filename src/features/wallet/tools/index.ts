import type { Registry } from '../../../engine/index.js';
import { getBalance, oldWalletNotice } from '../../../tools/accounts.js';
import { cancelTransaction, listTransactions, speedUpTransaction } from '../../../tools/requests.js';
import type { Tool } from '../../../tools/tool.js';
import type { Toolset } from '../../../tools/toolset.js';
import { createWallet, getAccount, getAddresses, listAccounts } from './accounts.js';
import { getWalletCapabilities } from './capabilities.js';
import { walletKinds } from './operation.js';
import { executeTransaction, getTransactionStatus, simulateTransaction } from './transactions.js';

const GUIDE = [
  'Pay in three steps: simulate_transaction, execute_transaction, get_transaction_status.',
  'Give each payment one idempotencyKey that names what is paid. After any error, time-out or restart, retry with that same key: a new key is a second payment.',
];

/** mcp-wallet's nine tools, by their names in the library. */
const walletTools = (registry: Registry) => ({
  createWallet,
  listAccounts,
  getAccount,
  getAddresses,
  getWalletCapabilities,
  getBalance,
  simulateTransaction: simulateTransaction(walletKinds(registry)),
  executeTransaction: executeTransaction(walletKinds(registry)),
  getTransactionStatus,
});

const REQUEST_TOOLS = { listTransactions, speedUpTransaction, cancelTransaction };

export const methods = (registry: Registry) => ({ ...walletTools(registry), ...REQUEST_TOOLS });

export const walletToolset = (registry: Registry): Toolset => ({
  tools: Object.values<Tool>(walletTools(registry)),
  guide: () => GUIDE,
  async notes(context) {
    // A caller with a connect token is not told about the user's files.
    const notice = context.token ? undefined : await oldWalletNotice(context);
    if (notice) context.engine.parts.report(notice);
    return notice ? [notice] : [];
  },
});

export const requestsToolset: Toolset = { tools: Object.values<Tool>(REQUEST_TOOLS) };
