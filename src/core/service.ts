import * as z from 'zod';
import type { ErrorCode } from './error-codes.js';
import { type Intent, Json } from './intent.js';

/** The `chain` of an action: a request that a service carries out, with no account, lane or transaction of ours. */
export const NO_CHAIN = 'none';

export const isAction = ({ chain }: Pick<Intent, 'chain'>): boolean => chain === NO_CHAIN;

/** An action's `call`. */
export const ActionCall = z.strictObject({
  /** The `id` of the one back end that may carry it out. */
  backEnd: z.string(),
  /** The standing grant that it rests on, in place of an operator's approval. */
  grant: z.string().optional(),
});
export type ActionCall = z.infer<typeof ActionCall>;

/** Replay has checked the shape, and the digest fixes it. */
export const actionOf = ({ call }: Pick<Intent, 'call'>): ActionCall => call as ActionCall;

/** What a service gave back. It is outside text, already bounded and escaped. */
export const Result = z.record(z.string(), Json);
export type Result = z.infer<typeof Result>;

/**
 * `refused` means that nothing was done. Whatever leaves that in doubt is `unknown`.
 * A `secret` is for the caller alone, and is stored sealed.
 */
export type Progress =
  | { kind: 'done'; result: Result; secret?: Result }
  | { kind: 'accepted'; ticket: Result; timeoutMs: number }
  | { kind: 'refused'; code: ErrorCode; message: string; retryAt?: string }
  | { kind: 'unknown'; text: string };

/** A service that carries out actions. Neither method throws. */
export interface Service {
  /** The kind of service and a hash of its URL, so that an approval holds for that one service. */
  id: string;
  /** The longest that `perform` takes. */
  longestMs: number;
  perform(intent: Intent): Promise<Progress>;
  /** Asks what became of it, and changes nothing. Undefined if there is no news. */
  look?(intent: Intent, ticket: Result | undefined): Promise<Progress | undefined>;
}
