import { WaybillError } from '../../core/errors.js';
import type { Operation, Outflow } from '../../core/intent.js';
import type { EvmCall } from './codec.js';
import type { Node } from './node.js';
import type { Rules } from './rules.js';
import { transfer } from './transfer.js';

export interface Draft {
  call: Omit<EvmCall, 'gas'>;
  transfers: Outflow[];
  description: string;
}

/** How one kind of write becomes an EVM transaction. */
export interface EvmKind {
  normalise(operation: Operation, rules: Rules): Operation;
  draft(operation: Operation, signer: string, chain: string): Draft;
  /** Runs the call at the node's head, throws if it is not fit to sign, and returns any warnings. */
  rehearse(
    node: Node,
    signer: string,
    call: Draft['call'] | EvmCall,
    listed: readonly string[],
  ): Promise<string[]>;
}

export const KINDS: ReadonlyMap<string, EvmKind> = new Map([['transfer', transfer]]);

export function kindOf(operation: Operation): EvmKind {
  const kind = KINDS.get(operation.type);
  if (kind) return kind;
  throw new WaybillError('invalid_argument', {
    message: 'That type of operation is not offered on this chain.',
    hint: 'See get_wallet_capabilities.',
  });
}
