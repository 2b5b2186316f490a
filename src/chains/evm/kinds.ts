import type { SimulationOptions } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Concern, Operation } from '../../core/intent.js';
import { approve } from '../../features/wallet/kinds/approve.js';
import { contractCall, deploy } from '../../features/wallet/kinds/contract-call.js';
import { transfer } from '../../features/wallet/kinds/transfer.js';
import type { CallData } from './codec.js';
import type { Effects } from './effects.js';
import type { Network, Node } from './node.js';

interface Draft {
  call: CallData;
  description: string;
}

export interface DryRun
  extends Pick<Effects, 'completeness' | 'outflows' | 'inflows' | 'balances' | 'warnings' | 'rounded'> {
  concerns?: Concern[];
  /** Present if the call was run between balance reads. */
  gasUsed?: Effects['gasUsed'];
  /** For the summary, where the operation does not itself say what moves. */
  consequences?: string;
  /** The node could not show what the call does, and the token's name does not vouch for it either. */
  isBlind?: boolean;
  /** The calldata is the caller's, and not Waybill's own. */
  runsCode?: boolean;
}

/** How one kind of write becomes an EVM transaction. */
export interface EvmKind {
  normalise(operation: Operation, network: Network): Operation;
  draft(node: Node, signer: string, operation: Operation): Promise<Draft>;
  /** Runs the call at the node's head, and throws if it is not fit to sign. */
  dryRun(node: Node, signer: string, call: CallData, options: SimulationOptions): Promise<DryRun>;
}

export const KINDS: ReadonlyMap<string, EvmKind> = new Map([
  ['transfer', transfer],
  ['approve', approve],
  ['contract_call', contractCall],
  ['deploy', deploy],
]);

export function kindOf(operation: Operation): EvmKind {
  const kind = KINDS.get(operation.type);
  if (kind) return kind;
  throw new WaybillError('invalid_arguments', {
    message: 'That type of operation is not offered on this chain.',
    hint: 'See get_wallet_capabilities.',
  });
}
