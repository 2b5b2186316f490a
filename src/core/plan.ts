import * as z from 'zod';
import { BaseUnits, Count, type Intent } from './intent.js';
import { Inclusion } from './outcomes.js';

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

export type PlanDraft = Omit<Intent, 'requestId' | 'accountId' | 'fees' | 'simulatedAt' | 'expiresAt'>;
