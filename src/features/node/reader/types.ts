import type { Block } from '../../../core/intent.js';
import type { NodeReads } from './node-reads.js';

/** Citrate's chain, whose nodes have methods and precompiles of their own. */
export const CITRATE = 'eip155:40204';

/** Why a node's answers are not to be preferred. */
export type NodeProblem = 'unreachable' | 'syncing' | 'behind' | 'other_chain' | 'other_genesis';

/** Where a read came from. A chain's first URL is the local node, and any others are its fallback. */
export interface Source {
  source: 'local-node' | 'public-rpc';
  /** What is wrong with the local node. */
  sourceReason?: NodeProblem;
  /** The node that answered is not up to date, and no better one was found. */
  stale?: true;
}

export interface NodeHealth {
  problem?: NodeProblem;
  head?: Block;
  genesis?: string;
  peers?: number;
  /** Null while the node is behind and does not say by how much. */
  syncPct: number | null;
}

/** One EVM chain, as the `node` toolset reads it. */
export interface NodeReader {
  /** Contracts that the operator has named. */
  readonly addresses: Readonly<Record<string, string>>;
  readonly explorerApi: URL | undefined;
  /** Of the local node alone. `genesis` is the first block that the journal knows the chain by. */
  health(genesis: string | undefined): Promise<NodeHealth>;
  /** `work` may be run again on another node. A node's own error is `rpc_error`, and is not tried elsewhere. */
  read<T extends object>(
    genesis: string | undefined,
    work: (reads: NodeReads) => Promise<T>,
  ): Promise<T & Source>;
  close(): void;
}
