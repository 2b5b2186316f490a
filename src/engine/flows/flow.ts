import type { WaybillError } from '../../core/errors.js';
import type { StageWait } from '../../machines/states.js';
import type { Engine } from '../engine.js';
import type { Backoff } from '../pace.js';
import type { Quorum } from '../state/approvals.js';
import type { Request } from '../state/archive.js';
import type { State } from '../state/state.js';

/** The reasons that no one request's machine can know: they come from the home, the lane or what this process has seen. */
type OutsideWait =
  | 'frozen'
  | 'nonce_drift'
  | 'earlier_steps'
  | 'signer'
  | 'fees'
  | 'lane_blocked'
  | 'nonce_gap'
  | 'receipt'
  | 'ceiling_reached'
  | 'nodes_disagree'
  | 'no_finality';

/** What a node last said of a transaction that it has not taken. */
type ReplyWait = 'send_unconfirmed' | 'underpriced' | 'unfunded' | 'rival' | 'refused';

export type WaitReason = StageWait | OutsideWait | ReplyWait;

export interface Wait {
  reason: WaitReason;
  /** What stopped the last pass over the lane, or its signing of this request. */
  cause?: WaybillError;
  /** Who has approved it and who has not, if it needs several operators. */
  quorum?: Quorum;
}

/** The I/O that drives one machine. */
export interface Flow {
  /** Does what is due for a request, outside the lock. `pass` is a pass over its lane that has just begun, to reuse. */
  advance(engine: Engine, request: Request, pass?: Promise<void>): Promise<void>;
  /** A more exact reason than its stage's `wait`, if there is one. */
  explain?(engine: Engine, state: State, request: Request, wait: StageWait): Wait | undefined;
  /** How the watcher carries on those of its requests that no pass over a lane does. */
  watch?: { backoff: Backoff; run(engine: Engine, requests: Request[]): Promise<void> };
}
