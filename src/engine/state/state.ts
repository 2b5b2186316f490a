import type { IssuedConnectToken } from '../../access/connect-token.js';
import type { Account } from '../../core/account.js';
import type { Depths, KnownHistory } from '../../core/driver.js';
import { MAX_CLOCK_SKEW_MS } from '../../core/freshness.js';
import type { GateRecord } from '../../core/gate.js';
import type { Block, Intent, Operation, Raise } from '../../core/intent.js';
import type { Passkey } from '../../core/passkey.js';
import { emptyAddressBook } from '../../core/payees.js';
import type { Range } from '../../core/ranges.js';
import { type Head, NO_HASH } from '../../journal/line.js';
import { hasTag, type Running } from '../../machines/request.js';
import { depthsOf, OPEN_POLICY, type Policy } from '../../policy/policy.js';
import { Spending } from '../../policy/spending.js';
import type { Kind, Registry } from '../registry.js';
import type { FreezeCause } from './acts.js';
import { type Archive, type Request, type RequestSummary, summaryOf } from './archive.js';
import { Unrecognised } from './illegal.js';

export interface LaneRef {
  chain: string;
  signer: string;
}

/** What a signed request takes from the balance once it is mined. */
export interface Commitment {
  nonce: number;
  amounts: ReadonlyMap<string, bigint>;
  /** And from its signer's allowance. */
  draws: bigint;
}

export interface Lane extends LaneRef, KnownHistory {
  epoch: number;
  nextNonce: number;
  /** The chain's count, when it showed nonces that the journal cannot explain. */
  drift?: number;
  /** The last `account sync` that could not read all that it adopted. Keys of unsigned requests from before it are retired. */
  syncedAt: number;
  /** Nonces that outside transactions used. Nothing is signed until those have been read. */
  unread: Range[];
  /** Those of them that no node could show, and the last time that this happened. */
  unseen: Range[];
  unseenAt?: string;
  /** The latest of those that were read, which a reorg may yet free. */
  latestOutside: { nonce: number; block: Block }[];

  /** The requests that are signed and not settled, by id. */
  signed: Map<string, Commitment>;
  abandoned: Set<string>;
  /** Nonces below `nextNonce` that the operator has found unused. */
  vacated: Set<number>;
  /** Every nonce below this is used in a final block, whatever a node says. */
  finalBelow: number;
  /** The request that was signed by hand and has not been released. */
  held?: string;
  /** The latest settled ones, which a lagging node's balance may not show yet. */
  recent: Commitment[];
}

/** A request with its machine. */
export interface RequestWithMachine {
  running: Running;
  request: Request;
}

export const laneKey = ({ chain, signer }: LaneRef): string => `${chain} ${signer}`;

export const laneRefOf = (intent: Intent): LaneRef => ({ chain: intent.chain, signer: intent.lane.signer });

export const gateKey = (code: Pick<GateRecord, 'chain' | 'initcodeHash'>): string =>
  `${code.chain} ${code.initcodeHash}`;

/** All that the journal implies. Only `apply` changes it. */
export class State {
  head: Head = { seq: 0, hash: NO_HASH };
  publicKey: string | undefined;
  hasLeftFormat1 = false;
  /** Of the last line, in milliseconds. */
  time = 0;
  /** The last line whose time was well before that of the line above it. */
  clockSetBackAt = 0;

  readonly accounts = new Map<string, Account>();
  readonly deletedAccounts = new Set<string>();
  appliedPolicy: { policy: Policy; seq: number; time: string } | undefined;
  frozen: { cause: FreezeCause; reason?: string; time: string } | undefined;
  /** When the journal was last found to have lost lines, in milliseconds. */
  lostAt = 0;
  /** Some outside transaction has been read, so requests must be compared with them. */
  hasOutside = false;
  /** A payout has been opened, so payments must be compared with its invoices. */
  hasPayouts = false;
  /** Public keys by name. */
  readonly operators = new Map<string, string>();
  recoveryKey: string | undefined;
  /** By their ids. */
  readonly passkeys = new Map<string, Passkey>();
  /** Changes whose act is in the journal, until the next line ends their request. */
  readonly appliedChanges = new Set<string>();
  /** By name, revoked and expired ones too. */
  readonly connectTokens = new Map<string, IssuedConnectToken>();
  /** The standing grants that are in force. */
  readonly grants = new Set<string>();
  readonly payees = emptyAddressBook();
  /** The last line that changed who may do what. */
  authority: Head = { seq: 0, hash: NO_HASH };

  /** The deploy gate's latest record of each code, by `gateKey`. */
  readonly gate = new Map<string, GateRecord & { evaluatedAtMs: number }>();

  readonly lanes = new Map<string, Lane>();
  readonly spending = new Spending();
  /** What connect tokens have spent without an operator's approval, by their names in place of addresses. */
  readonly budgets = new Spending();
  readonly open = new Map<string, RequestWithMachine>();
  /** How many requests have settled in each state. Steps are not counted. */
  readonly endings = new Map<string, number>();

  readonly retiredKeys = new Set<string>();

  constructor(
    readonly registry: Registry,
    readonly archive: Archive,
  ) {}

  kindOf({ type }: Operation): Kind {
    const kind = this.registry.kinds.get(type);
    if (!kind) throw new Unrecognised('is for an unknown kind of write');
    return kind;
  }

  depthsOn(chain: string): Depths {
    return depthsOf(this.policy, chain, this.registry.traitsOf(chain));
  }

  get policy(): Policy {
    return this.appliedPolicy?.policy ?? OPEN_POLICY;
  }

  /** It has lost lines, and no operator has yet accepted what the chains show in their place. */
  get isRecovering(): boolean {
    return this.frozen !== undefined && this.frozen.cause !== 'asked';
  }

  request(id: string | undefined): Request | undefined {
    return id === undefined ? undefined : (this.open.get(id)?.request ?? this.archive.get(id));
  }

  /** Whether no line has moved a request since it was read. */
  isUnchanged({ id, version }: Request): boolean {
    return this.request(id)?.version === version;
  }

  /** All requests that began before a line. Use them up before awaiting anything. */
  *newestFirst(beforeSeq = Infinity): Generator<RequestSummary> {
    for (const summary of this.archive.newestFirst(beforeSeq)) {
      const open = this.open.get(summary.id);
      yield open ? summaryOf(open.request) : summary;
    }
  }

  lane(ref: LaneRef): Lane | undefined {
    return this.lanes.get(laneKey(ref));
  }

  openRequests(ref?: LaneRef): Request[] {
    const all = Array.from(this.open.values(), ({ request }) => request);
    if (!ref) return all;
    return all.filter(
      ({ intent, uses }) =>
        uses === 'account' && intent.chain === ref.chain && intent.lane.signer === ref.signer,
    );
  }

  /** In nonce order. */
  signedRequests(ref: LaneRef): Request[] {
    const ids = [...(this.lane(ref)?.signed.keys() ?? [])];
    return ids
      .flatMap((id) => this.open.get(id)?.request ?? [])
      .sort((a, b) => (a.nonce ?? 0) - (b.nonce ?? 0));
  }

  /** A clock that was set back cannot say how old an approval is, so all from before then have lapsed. */
  #hasLapsed(expiresAt: string, since: number, nowMs: number): boolean {
    const isClockSetBack = nowMs < this.time - MAX_CLOCK_SKEW_MS || since < this.clockSetBackAt;
    return nowMs >= Date.parse(expiresAt) || isClockSetBack;
  }

  /** The higher ceiling that is proposed for a request, unless that has lapsed. */
  pendingRaiseOf({ pendingRaise, raiseProposedAt = 0, settled }: Request, nowMs: number): Raise | undefined {
    if (!pendingRaise || settled) return undefined;
    return this.#hasLapsed(pendingRaise.expiresAt, raiseProposedAt, nowMs) ? undefined : pendingRaise;
  }

  /** Whether a request that is waiting for its signature, or held after it, has waited too long. */
  isExpired(request: Request, nowMs: number): boolean {
    const waiting = hasTag(request, 'unsigned') || hasTag(request, 'held');
    return waiting && this.#hasLapsed(request.intent.expiresAt, request.seq, nowMs);
  }
}
