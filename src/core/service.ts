import * as z from 'zod';
import type { ErrorCode } from './error-codes.js';
import { type Intent, Json } from './intent.js';

/** The `call` of a request that only a service carries out, with no account or chain of ours. */
export const ServiceCall = z.strictObject({
  /** The `id` of the only service that may carry it out. */
  backEnd: z.string(),
  /** The earlier grant that authorises it, in place of an operator's approval. */
  grant: z.string().optional(),
});
export type ServiceCall = z.infer<typeof ServiceCall>;

/** Replay has checked the shape, and the digest fixes it. */
export const serviceCallOf = ({ call }: Pick<Intent, 'call'>): ServiceCall => call as ServiceCall;

/** What a service gave back. It is outside text, already bounded and escaped. */
export const Result = z.record(z.string(), Json);
export type Result = z.infer<typeof Result>;

/**
 * `refused` means that nothing was done. Whatever leaves that in doubt is `unknown`.
 * A `secret` is for the caller alone, and is stored sealed.
 */
export type Progress =
  | { kind: 'done'; result: Result; secret?: Result }
  /** Its effect is to be looked for on chain, in the transaction `hash` if the service names one. */
  | { kind: 'sent'; hash?: string }
  | { kind: 'accepted'; ticket: Result; timeoutMs: number }
  | { kind: 'refused'; code: ErrorCode; message: string; retryAt?: string }
  | { kind: 'unknown'; text: string };

/** An external service that requests are handed over to. Neither method throws. */
export interface Service {
  /** The kind of service and a hash of its URL, so that an approval holds for that one service. */
  id: string;
  /** The longest that `perform` takes. */
  longestMs: number;
  perform(intent: Intent): Promise<Progress>;
  /** Asks what became of a request, and changes nothing. Undefined if nothing new is known. */
  poll?(intent: Intent, ticket: Result | undefined): Promise<Progress | undefined>;
}
