import type { Operation } from '../operation.js';
import type { Resource } from '../resource.js';
import { dagStats, ed25519Verify, precompileCall, precompileTable } from './citrate.js';
import { deployPropose, requestStatus, txPropose } from './proposals.js';
import { chainCall, chainHead, estimateGas, getLogs, nodeStatus } from './reads.js';
import { CHAIN_RESOURCES } from './resources.js';
import { SERVICE_OPERATIONS, SERVICE_RESOURCES } from './services/catalogue.js';
import { addressBook, getAnyBalance, walletInfo } from './wallet.js';

/** In the order in which they are listed. */
export const NODE_OPERATIONS: readonly Operation[] = [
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
  ...SERVICE_OPERATIONS,
];

export const NODE_RESOURCES: readonly Resource[] = [...CHAIN_RESOURCES, ...SERVICE_RESOURCES];
