import type { Resource } from '../../../tools/resource.js';
import type { Tool } from '../../../tools/tool.js';
import { dagStats, ed25519Verify, precompileCall, precompileTable } from './citrate.js';
import { deployPropose, requestStatus, txPropose } from './proposals.js';
import { chainCall, chainHead, estimateGas, getLogs, nodeStatus } from './reads.js';
import { CHAIN_RESOURCES } from './resources.js';
import { SERVICE_RESOURCES, SERVICE_TOOLS } from './service-tools.js';
import { addressBook, getAnyBalance, walletInfo } from './wallet.js';

/** In the order in which they are listed. */
export const NODE_TOOLS: readonly Tool[] = [
  nodeStatus,
  chainHead,
  getAnyBalance,
  chainCall,
  estimateGas,
  getLogs,
  walletInfo,
  addressBook,
  dagStats,
  precompileTable,
  precompileCall,
  ed25519Verify,
  txPropose,
  deployPropose,
  requestStatus,
  ...SERVICE_TOOLS,
];

export const NODE_RESOURCES: readonly Resource[] = [...CHAIN_RESOURCES, ...SERVICE_RESOURCES];
