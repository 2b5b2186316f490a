import type { Counts } from '../../core/chain-view.js';
import type { WaybillError } from '../../core/errors.js';

import type { Request } from '../state/archive.js';
import type { VerifiedInclusions } from './resting.js';

const FIRST_RETRY_MS = 200;
const LONGEST_RETRY_MS = 15_000;

/**
 * The requests of a lane for which this process is fetching first signatures, in the order of the nonces that they
 * expect. Each promise resolves once its request has gone back to the lock, or given up.
 */
export type SigningQueue = Map<string, Promise<void>>;

/** What one process has lately seen of a lane. It only saves calls and explains waits: losing it loses nothing. */
export class LaneMemory {
  /** This process's readings of used authorizations, by epoch and token. */
  readonly authorizations = new Map<string, { isDone: boolean; run(): Promise<void> }>();
  counts: Counts | undefined;
  /** The nonce that the chain wanted next at the last pass, if no request was offering it. */
  gap: number | undefined;
  /** The mined count when a pass last saw it rise, and the height at that time. */
  moved: { epoch: number; mined: number; height: number } | undefined;
  /** Why the last pass over the lane failed. */
  lastError: WaybillError | undefined;
  /** Why the last pass could not sign, by request id. A fault may name amounts, so only its own request shows it. */
  faults = new Map<string, WaybillError>();
  /** The last mined count, and the nonce below which the journal's claims have been checked on chain. */
  readonly claims = { usedBelow: 0, checkedBelow: 0 };

  verified: VerifiedInclusions = new Set();
  /** How many of this signer's transactions a node keeps, where that is fewer than of others'. */
  sendWindow: number | undefined;
  /** When the last pass began, and when the counts were last read from an identified node, by the `elapsed` clock. */
  lookedAt = -Infinity;
  countedAt = -Infinity;
  /** The height that quick checks last showed (the finalized one, if known), and when it last changed. */
  quickChecked = { mark: -1, since: -Infinity };
  /** When the node was last asked whether it holds what we sent, by height and by the `elapsed` clock. */
  probed = { height: -1, elapsed: -Infinity };
  /** Requests whose block the nodes disagree on. */
  disputed = new Set<string>();
  lacksFinality = false;
  /** Something other than the chain's own pace held the last pass up. */
  isStalled = false;

  /** Hashes to send again although the journal has them as acknowledged. */
  readonly forgotten = new Set<string>();
  /** The one pass, the one sending loop and the one look back that may run at a time. */
  read: (() => Promise<void>) | undefined;
  advance: (() => Promise<void>) | undefined;
  flush: (() => Promise<void>) | undefined;
  /** For a remote signer: the one attempt to sign each request that may run at a time, and their order. */
  readonly signings = new Map<string, Promise<Request>>();
  readonly signingQueue: SigningQueue = new Map();
  /** The pass that began last. */
  latestPass: Promise<void> | undefined;
  readonly #retries = new Map<string, { count: number; at: number }>();

  /** Takes the counts that a pass has read. */
  saw(counts: Counts, epoch: number, height: number): void {
    if (this.moved?.epoch !== epoch) this.moved = undefined;
    if (counts.mined > (this.moved?.mined ?? this.counts?.mined ?? Infinity))
      this.moved = { epoch, mined: counts.mined, height };
    this.counts = counts;
  }

  isDue(hash: string, elapsed: number): boolean {
    return elapsed >= (this.#retries.get(hash)?.at ?? -Infinity);
  }

  backOff(hash: string, elapsed: number): void {
    const count = this.#retries.get(hash)?.count ?? 0;
    const at = elapsed + Math.min(FIRST_RETRY_MS * 2 ** count, LONGEST_RETRY_MS);
    this.#retries.set(hash, { count: count + 1, at });
  }

  /** Keeps memory bounded by the attempts that are still being sent. */
  retain(hashes: ReadonlySet<string | undefined>): void {
    for (const hash of [...this.#retries.keys(), ...this.forgotten]) {
      if (hashes.has(hash)) continue;
      this.#retries.delete(hash);
      this.forgotten.delete(hash);
    }
  }
}
