import { randomBytes } from 'node:crypto';
import { getAddress, parseEther, toHex } from 'viem/utils';
import { onTestFinished } from 'vitest';
import { startAnvil } from '../../src/chains/evm/anvil.js';
import { tempFolder } from './folders.js';

export const newAddress = () => getAddress(toHex(randomBytes(20)));

/** Real anvil on loopback, stopped when the test ends. */
export async function startChain({ chainId = 31337, args = [] } = {}) {
  const anvil = await startAnvil(['--chain-id', `${chainId}`, ...args], { HOME: tempFolder() });
  onTestFinished(() => anvil.stop());
  const { rpc } = anvil;
  return {
    ...anvil,
    chainId,
    id: `eip155:${chainId}`,
    async fund(address, ether = '10') {
      await rpc('anvil_setBalance', address, toHex(parseEther(ether)));
      await rpc('evm_mine');
    },
    mine: (blocks = 1) => rpc('anvil_mine', toHex(blocks), '0x0'),
    automine: (on) => rpc('evm_setAutomine', on),
    balance: async (address) => BigInt(await rpc('eth_getBalance', address, 'latest')),
    count: async (address, block = 'latest') => Number(await rpc('eth_getTransactionCount', address, block)),
  };
}
