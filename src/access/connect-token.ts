import * as z from 'zod';
import { BaseUnits, Count, Time } from '../core/intent.js';

/** What it may spend on its chain in any 24 hours with no operator. Keyed by `assetKey`; fees count as `native`. */
export const Budget = z.record(
  z.string(),
  z.strictObject({ name: z.string(), decimals: Count, perDay: BaseUnits }),
);
export type Budget = z.infer<typeof Budget>;

/** What the bearer of a connect token may do. Requests, idempotency keys and spending belong to its `name`. */
export const ConnectToken = z.strictObject({
  /** Tells apart connect tokens that were issued under one name. It is not a secret. */
  id: z.string(),
  name: z.string(),
  readOnly: z.boolean(),
  accountId: z.string().optional(),
  chain: z.string().optional(),
  expiresAt: Time.optional(),
  budget: Budget.optional(),
});
export type ConnectToken = z.infer<typeof ConnectToken>;

/** The latest connect token of a name, as the journal has it. */
export interface IssuedConnectToken {
  token: ConnectToken;
  sealedHash: string;
  createdAt: string;
  revokedAt?: string;
}

export function connectTokenStatus(
  issued: IssuedConnectToken,
  nowMs: number,
): 'live' | 'expired' | 'revoked' {
  const { token, revokedAt } = issued;
  if (revokedAt !== undefined) return 'revoked';
  return token.expiresAt !== undefined && nowMs >= Date.parse(token.expiresAt) ? 'expired' : 'live';
}

/** An account and a chain to check access to. An omitted field is not checked. */
export interface Place {
  accountId?: string;
  chain?: string;
}

export const reaches = (token: ConnectToken | undefined, place: Place): boolean =>
  (['accountId', 'chain'] as const).every(
    (field) => token?.[field] === undefined || place[field] === undefined || token[field] === place[field],
  );
