import type { Tool } from '../../../tools/tool.js';
import { onlyFor, type Toolset } from '../../../tools/toolset.js';
import { assertServiceFiles } from '../settings.js';
import { dagStats, ed25519Verify, precompileCall, precompileTable } from './citrate.js';
import { CORE_TOOLS } from './core.js';
import { faucetRequest } from './faucet.js';
import { memoryResource, memorySearch } from './memory.js';
import { pinAdd, pinsList } from './pins.js';
import { deployPropose, requestStatus, txPropose } from './proposals.js';
import { chainCall, chainHead, estimateGas, getLogs, nodeStatus } from './reads.js';
import { CHAIN_RESOURCES } from './resources.js';
import { addressBook, getAnyBalance, walletInfo } from './wallet.js';

const CHAIN_READS = [nodeStatus, chainHead, getAnyBalance, chainCall, estimateGas, getLogs];
const CITRATE_READS = [dagStats, precompileTable, precompileCall, ed25519Verify];
const READS = [...CHAIN_READS, walletInfo, addressBook, ...CITRATE_READS];
const PROPOSALS = [txPropose, deployPropose, requestStatus];
const SERVICES = [memorySearch, pinsList, pinAdd, faucetRequest, ...CORE_TOOLS];

/** In the order in which they are listed. */
export const NODE_TOOLS: readonly Tool[] = [...READS, ...PROPOSALS, ...SERVICES];

const GUIDE = [
  'The node tools read at once. Their writes only queue a request for the operator: follow it with request_status. A transaction has taken effect once its confirmation.state is "included".',
  'Give each write an idempotency_key, and retry with the same one after any error or time-out.',
];

export const nodeToolset: Toolset = {
  tools: onlyFor('eip155', NODE_TOOLS),
  resources: [...CHAIN_RESOURCES, memoryResource],
  guide: () => GUIDE,
  prepare: (home) => void assertServiceFiles(home.settings().services),
};
