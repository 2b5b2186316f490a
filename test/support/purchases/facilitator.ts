import { setTimeout as sleep } from 'node:timers/promises';
import { x402Facilitator } from '@x402/core/facilitator';
import { registerExactEvmScheme } from '@x402/evm/exact/facilitator';
import { createWalletClient, defineChain, http, publicActions } from 'viem';
import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';

const POLL_MS = 5;

/** The official facilitator, with a key of its own for gas. Its `signer` and its methods may be replaced. */
export async function newFacilitator({ id, chainId, url, rpc }) {
  const account = privateKeyToAccount(generatePrivateKey());
  await rpc('anvil_setBalance', account.address, `0x${'f'.repeat(18)}`);
  const chain = defineChain({ id: chainId, name: 'anvil', rpcUrls: { default: { http: [url] } } });
  const transport = http(url, { retryCount: 0 });
  const wallet = createWalletClient({ account, chain, transport }).extend(publicActions);
  let turn = Promise.resolve();
  const signer = {
    ...wallet,
    getAddresses: () => [account.address],
    // One at a time, or two would take the same nonce.
    writeContract(call) {
      turn = turn.catch(() => {}).then(() => wallet.writeContract({ gas: 200_000n, ...call }));
      return turn;
    },
    // viem looks once for each new block, and anvil may show a block before its receipts and then mine no other.
    async waitForTransactionReceipt({ hash }) {
      for (; ; await sleep(POLL_MS)) {
        const receipt = await wallet.getTransactionReceipt({ hash }).catch((error) => {
          if (error.name !== 'TransactionReceiptNotFoundError') throw error;
        });
        if (receipt) return receipt;
      }
    },
  };
  const official = registerExactEvmScheme(new x402Facilitator(), { signer, networks: id });
  return {
    signer,
    verify: (...args) => official.verify(...args),
    settle: (...args) => official.settle(...args),
    getSupported: async () => official.getSupported(),
  };
}
