import type { Registry } from '../../../engine/index.js';
import { briefOf } from '../../../queries/brief-view.js';
import { getBalance, oldWalletNotice } from '../../../tools/accounts.js';
import { withBrief } from '../../../tools/brief.js';
import {
  cancelTransaction,
  listInBrief,
  listTransactions,
  speedUpTransaction,
} from '../../../tools/requests.js';
import type { Tool } from '../../../tools/tool.js';
import type { Toolset } from '../../../tools/toolset.js';
import { payingTool } from '../../../tools/wallet-kind.js';
import { createWallet, getAccount, getAddresses, listAccounts } from './accounts.js';
import { getWalletCapabilities } from './capabilities.js';
import { walletKinds } from './operation.js';
import { pay } from './pay.js';
import { readContract } from './read-contract.js';
import { executeTransaction, getTransactionStatus, simulateTransaction } from './transactions.js';

const ONE_KEY =
  'Give each payment one idempotencyKey that names what is paid. After any error, time-out or restart, retry with that same key: a new key is a second payment.';

const IN_STEPS = 'Pay in three steps: simulate_transaction, execute_transaction, get_transaction_status.';

const IN_ONE_CALL = 'To send a coin or token, call pay with waitSeconds, and repeat that call to poll.';

const BESIDE_PAY =
  'Use simulate_transaction and execute_transaction only for a preview or another kind of write. Read statuses and lists with brief: true.';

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

export const methods = (registry: Registry) => ({
  pay,
  ...walletTools(registry),
  ...REQUEST_TOOLS,
  readContract,
});

export const walletToolset = (registry: Registry): Toolset => ({
  tools: Object.values<Tool>({
    ...walletTools(registry),
    getTransactionStatus: withBrief(getTransactionStatus, briefOf),
  }),
  guide: (context) => [payingTool(context) === 'pay' ? BESIDE_PAY : IN_STEPS, ONE_KEY],
  async notes(context) {
    // A caller with a connect token is not told about the user's files.
    const notice = context.token ? undefined : await oldWalletNotice(context);
    if (notice) context.engine.parts.report(notice);
    return notice ? [notice] : [];
  },
});

export const requestsToolset: Toolset = {
  tools: Object.values<Tool>({ ...REQUEST_TOOLS, listTransactions: listInBrief }),
};

export const paymentsToolset: Toolset = { tools: [pay], guide: () => [IN_ONE_CALL, ONE_KEY] };

export const contractsToolset: Toolset = { tools: [readContract] };
