import * as z from 'zod';
import { invariant } from '../../../core/errors.js';
import type { Resource } from '../../../tools/resource.js';
import { type Context, parseInput, type Tool } from '../../../tools/tool.js';
import { verifiedContract } from '../services/explorer.js';
import { precompileTable } from './citrate.js';
import { Address, chainIfAny } from './fields.js';
import { chainHead, nodeStatus } from './reads.js';
import { addressBook, walletInfo } from './wallet.js';

const mirror = (path: string, { name, description, isOffered, run }: Tool): Resource => ({
  uri: `citrate://${path}`,
  name,
  description,
  isOffered,
  read: (context) => run(context, {}),
});

const explorerOf = async (context: Context) =>
  context.node?.get((await chainIfAny(context)) ?? '')?.explorerApi;

export const CHAIN_RESOURCES: readonly Resource[] = [
  mirror('node/status', nodeStatus),
  mirror('chain/head', chainHead),
  mirror('wallet', walletInfo),
  mirror('addresses', addressBook),
  mirror('precompiles', precompileTable),
  {
    uri: 'citrate://contract/{address}/abi',
    name: 'contract_abi',
    description: "A contract's ABI from the explorer, with how well its source was verified.",
    isOffered: async (context) => (await explorerOf(context)) !== undefined,
    async read(context, parts) {
      const { address } = parseInput(z.object({ address: Address }), parts);
      const explorer = await explorerOf(context);
      invariant(explorer, 'a resource is read only where it is offered');
      const contract = await verifiedContract(explorer, address, context.signal);
      return { address, ...contract, untrustedFields: ['contractName', 'compilerVersion', 'abi'] };
    },
  },
];
