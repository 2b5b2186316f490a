import * as z from 'zod';
import type { ChainDriver, ChainInfo } from './driver.js';
import { BaseUnits, Count, type Intent } from './intent.js';
import { Inclusion } from './outcomes.js';
import { isAction } from './service.js';

/** The `accountId` of an action, and of a plan: transactions that were built here for another wallet. Neither has a lane. */
export const NO_ACCOUNT = 'none';

export const isPlan = (intent: Pick<Intent, 'accountId' | 'chain'>): boolean =>
  intent.accountId === NO_ACCOUNT && !isAction(intent);

/** A plan's `call`. The last transaction decides how it ends, and the others prepare for that one. */
export const PlanCall = z.strictObject({
  transactions: z
    .array(z.strictObject({ purpose: z.string(), to: z.string(), data: z.string(), value: BaseUnits }))
    .min(1),
  genesis: z.string().optional(),
  /** Whether it was made with a default public node, so that another such node may be asked about it. */
  publicNode: z.boolean(),
  /** The earlier request for the same plan, which had ended before the wallet sent it. */
  resumes: z.string().optional(),
  /** The hashes that ended earlier requests, and so must not end this one. */
  spent: z.array(z.string()).optional(),
});
export type PlanCall = z.infer<typeof PlanCall>;

/** Only a planner writes it, and the digest fixes it from then on. */
export const planOf = ({ call }: Pick<Intent, 'call'>): PlanCall => call as PlanCall;

/** A transaction of the other wallet's that was found to be the plan's at index `step`. */
export const Sent = z.strictObject({
  step: Count,
  hash: z.string(),
  stage: z.enum(['pending', 'included', 'confirmed', 'final']),
  inclusion: Inclusion.optional(),
});
export type Sent = z.infer<typeof Sent>;

/** There can be several, since a wallet may send it again at a higher fee. */
export const decisiveOf = (intent: Pick<Intent, 'call'>, sent: readonly Sent[] = []): Sent[] =>
  sent.filter(({ step }) => step === planOf(intent).transactions.length - 1);

export type Phase = 'approved' | 'broadcast' | 'confirmed.provisional' | 'confirmed.final' | 'failed';

/** How far a plan has come, given what was sent. */
export function phaseOf(intent: Pick<Intent, 'call'>, sent: readonly Sent[]): Phase {
  const decisive = decisiveOf(intent, sent);
  const mined = decisive.filter(({ inclusion }) => inclusion);
  const paid = mined.filter(({ inclusion }) => inclusion?.outcome === 'succeeded').map(({ stage }) => stage);
  if (paid.includes('final')) return 'confirmed.final';
  if (paid.includes('confirmed')) return 'confirmed.provisional';
  if (mined.length > 0 && mined.every(({ stage }) => stage === 'final')) return 'failed';
  return decisive.length > 0 ? 'broadcast' : 'approved';
}

export type PlanDraft = Omit<Intent, 'requestId' | 'accountId' | 'fees' | 'simulatedAt' | 'expiresAt'>;

/** A swap as its caller words it. Decimals that are given are checked against the chain. */
export interface SwapOrder {
  chainId: number;
  srcToken: string;
  srcDecimals?: number;
  destToken: string;
  destDecimals?: number;
  amount: string;
  user: string;
  slippageBps: number;
}

export interface SwapPlan {
  draft: PlanDraft;
  chainName: string;
  router: string;
  /** Each `address` is the service's placeholder for the native coin. */
  src: { address: string; decimals: number };
  dest: { address: string; decimals: number };
  amount: bigint;
  estimate: bigint;
  minimum: bigint;
  feeBps: number;
  /** The router's, before the plan. The native coin needs none. */
  allowance?: bigint;
}

/** Makes plans, on chains of its own: no account pays on the word of its nodes. */
export interface Planner {
  /** Throws `unsupported_chain` for one on which it makes no plans. */
  infoOf(chain: string): ChainInfo;
  planSwap(order: SwapOrder): Promise<SwapPlan>;
  /** Throws `unsupported_chain` if this process cannot follow the plan. */
  driverFor(intent: Intent): ChainDriver;
  close(): void;
}
