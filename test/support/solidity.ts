import { compileSolidity, SANDBOX_CONTRACTS } from '../../scripts/solidity.js';

export const CONTRACTS = compileSolidity(...SANDBOX_CONTRACTS, 'test/support/contracts');
