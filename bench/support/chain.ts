import { randomBytes } from 'node:crypto';
import { getAddress, parseEther, toHex } from 'viem/utils';
import { type Anvil, startAnvil } from '../../src/chains/evm/anvil.js';
import { type Scope, tempFolder } from './scope.js';

export const CHAIN = 'eip155:31337';

export const newAddress = () => getAddress(toHex(randomBytes(20)));

export interface Chain extends Anvil {
  fund(...addresses: string[]): Promise<void>;
  balance(address: string): Promise<bigint>;
  /** Anvil slows down as its blocks pile up, which would favour whoever is timed first. */
  reset(): Promise<unknown>;
}

/** Real anvil on loopback. Unless `args` say otherwise, it mines whenever it has a transaction. */
export async function startChain(scope: Scope, args: readonly string[] = []): Promise<Chain> {
  const anvil = await startAnvil(args, { HOME: tempFolder(scope) });
  scope.defer(() => anvil.stop());
  return {
    ...anvil,
    async fund(...addresses) {
      for (const address of addresses)
        await anvil.rpc('anvil_setBalance', address, toHex(parseEther('1000')));
      await anvil.rpc('evm_mine');
    },
    reset: () => anvil.rpc('anvil_reset'),
    balance: async (address) => BigInt(String(await anvil.rpc('eth_getBalance', address, 'latest'))),
  };
}
