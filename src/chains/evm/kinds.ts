import type { Codec } from '../../core/codec.js';
import type { Simulation, SimulationOptions, StepOrder, StepPlan } from '../../core/driver.js';
import { invalidArgument } from '../../core/errors.js';
import type { Concern, Fees, Intent, Operation } from '../../core/intent.js';
import { SHOW_LIMITS } from '../../core/next-step.js';
import type { CallData } from './call.js';
import type { Effects } from './effects.js';
import type { Network, Node } from './node.js';

type ContractCall = Required<Omit<CallData, 'gas'>>;

export interface DryRun
  extends Pick<Effects, 'completeness' | 'outflows' | 'inflows' | 'balances' | 'warnings' | 'rounded'> {
  concerns?: Concern[];
  /** Present if the call was run between balance reads. */
  gasUsed?: Effects['gasUsed'];
  /** For the summary, where the operation does not itself say what moves. */
  consequences?: string;
  /** The node could not show what the call does, and the token is not a named one that could be trusted. */
  isBlind: boolean;
  /** It runs code that the caller chose, which can take whatever the signer has allowed by the time it is mined. */
  runsCode: boolean;
}

export interface Draft {
  call: CallData;
  /** The sentence that the approver reads. */
  description: string;
  /** For a call that leaves nothing with which to pay a higher fee. */
  fixedFees?: Fees;
}

/** How a kind of write becomes one EVM transaction. */
export interface CallKind {
  /** Checks and normalises the arguments, with no node. The result is what the journal stores. */
  normalise(operation: Operation, network: Network): Operation;
  draft(node: Node, signer: string, operation: Operation): Promise<Draft>;
  /** Runs the call at the node's head, and throws if it is not fit to sign. */
  dryRun(node: Node, signer: string, call: CallData, options: SimulationOptions): Promise<DryRun>;
}

/** What a kind of several transactions may use of its driver. */
export interface DriverParts {
  network: Network;
  codec: Codec;
  use<T>(options: SimulationOptions, work: (node: Node) => Promise<T>): Promise<T>;
}

/** How a kind of write becomes several transactions under one approval. */
export interface SeriesKind extends Pick<CallKind, 'normalise'> {
  simulate(
    parts: DriverParts,
    signer: string,
    operation: Operation,
    options: SimulationOptions,
    feeBudget: bigint | undefined,
  ): Promise<Simulation>;
  planStep(
    parts: DriverParts,
    intent: Intent,
    order: StepOrder,
    options: SimulationOptions,
  ): Promise<StepPlan>;
  /** Whether a main call that was built afresh does what the approved one does, on terms that are no worse. */
  isNoWorse(call: ContractCall, approved: ContractCall, signer: string): boolean;
}

type EvmKind = CallKind | SeriesKind;
export type EvmKinds = Readonly<Record<string, EvmKind>>;

export function kindOf(kinds: EvmKinds, { type }: Operation): EvmKind {
  const kind = Object.hasOwn(kinds, type) ? kinds[type] : undefined;
  if (kind) return kind;
  throw invalidArgument('That type of operation is not offered on this chain.', [SHOW_LIMITS]);
}
