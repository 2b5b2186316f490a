import type { Setting } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Concern, Operation } from '../../core/intent.js';
import { approve } from './approve.js';
import { contractCall, deploy } from './calls.js';
import type { Step } from './codec.js';
import type { Effects } from './effects.js';
import type { Network, Node } from './node.js';
import { transfer } from './transfer.js';

interface Draft {
  call: Step;
  description: string;
}

export interface Rehearsal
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
  rehearse(node: Node, signer: string, call: Step, setting: Setting): Promise<Rehearsal>;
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
