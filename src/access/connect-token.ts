import * as z from 'zod';
import { BaseUnits, Count, Time } from '../core/intent.js';

/** What a token may spend unasked in any 24 hours, on its own chain. Keyed by `assetKey`, and fees count as `native`. */
export const Budget = z.record(
  z.string(),
  z.strictObject({ name: z.string(), decimals: Count, perDay: BaseUnits }),
);
export type Budget = z.infer<typeof Budget>;

/** What the bearer of a connect token may do. Requests, idempotency keys and spending belong to its `name`. */
export const ConnectToken = z.strictObject({
  /** Of this issue of the name. It is no secret. */
  id: z.string(),
  name: z.string(),
  readOnly: z.boolean(),
  accountId: z.string().optional(),
  chain: z.string().optional(),
  expiresAt: Time.optional(),
  budget: Budget.optional(),
});
export type ConnectToken = z.infer<typeof ConnectToken>;

/** The latest token of a name, as the journal has it. */
export interface IssuedConnectToken {
  token: ConnectToken;
  sealedHash: string;
  createdAt: string;
  revokedAt?: string;
}

export function standingOf(issued: IssuedConnectToken, nowMs: number): 'live' | 'expired' | 'revoked' {
  const { token, revokedAt } = issued;
  if (revokedAt !== undefined) return 'revoked';
  return token.expiresAt !== undefined && nowMs >= Date.parse(token.expiresAt) ? 'expired' : 'live';
}

/** What is left out is not asked about. */
export interface Place {
  accountId?: string;
  chain?: string;
}

export const reaches = (token: ConnectToken | undefined, place: Place): boolean =>
  (['accountId', 'chain'] as const).every(
    (field) => token?.[field] === undefined || place[field] === undefined || token[field] === place[field],
  );
