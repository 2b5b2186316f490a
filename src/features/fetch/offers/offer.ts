import { getAddress } from 'viem/utils';
import { z } from 'zod';
import { BaseUnits } from '../../../core/intent.js';
import { parseJson } from '../../../core/json.js';
import type { RawResponse } from '../../../util/http-client.js';

/** The EIP-3009 fields, as both protocols send them. */
export type Authorization = Record<string, unknown>;

/** What goes with an authorization to the seller. It is stored sealed, so that a retry sends the same bytes. */
export interface Envelope {
  header: string;
  protocol: Protocol;
  fields: Record<string, unknown>;
}

export type Protocol = 'x402 v2' | 'x402 v1' | 'MPP';

/** One way to pay for a resource. */
export interface Offer {
  protocol: Protocol;
  scheme: string;
  /** CAIP-2, where the seller's name for it is known. */
  chain: string;
  /** Absent if Waybill does not pay that way. */
  terms?: Terms;
}

export interface Terms {
  asset: string;
  to: string;
  amountBaseUnits: string;
  /** The token's EIP-712 name and version, as the seller states them. */
  domain?: { name: string; version: string };
  /** How long the authorization should last, in seconds. */
  lasts?: number;
  /** When the offer expires, in Unix seconds. */
  endsAt?: number;
  /** Only with MPP, where it is a hash of the seller's challenge. */
  nonce?: string;
  envelope(payer: string, paymentId: string): Envelope;
}

/** Text from a seller that is safe to show as a name, or else "unnamed". */
export const nameIn = (text: unknown): string =>
  typeof text === 'string' && /^[\w:.-]{1,64}$/.test(text) ? text : 'unnamed';

export const EvmAddress = z
  .string()
  .regex(/^0x[\da-fA-F]{40}$/)
  .transform((text) => getAddress(text.toLowerCase()));

export const Price = BaseUnits.refine((amount) => BigInt(amount) < 2n ** 256n);

/** Node reads both alphabets, with or without padding. */
export const fromBase64 = (text: unknown): unknown =>
  typeof text === 'string' ? parseJson(Buffer.from(text, 'base64').toString()) : undefined;

export const toBase64 = (value: object, alphabet: 'base64' | 'base64url' = 'base64'): string =>
  Buffer.from(JSON.stringify(value)).toString(alphabet);

export function paymentHeader(
  { header, protocol, fields }: Envelope,
  authorization: Authorization,
  signature: string,
) {
  if (protocol !== 'MPP') return { [header]: toBase64({ ...fields, payload: { signature, authorization } }) };
  const payload = { type: 'authorization', ...authorization, signature };
  return { [header]: `Payment ${toBase64({ ...fields, payload }, 'base64url')}` };
}

const Hash = z
  .string()
  .regex(/^0x[\da-fA-F]{64}$/)
  .toLowerCase();
const Receipt = z.object({ transaction: Hash }).or(z.object({ reference: Hash }));

/** The transaction that the seller says it settled in. */
export function receiptIn({ headers }: RawResponse): string | undefined {
  const sent = headers['payment-response'] ?? headers['x-payment-response'] ?? headers['payment-receipt'];
  return Object.values(Receipt.safeParse(fromBase64(sent)).data ?? {})[0];
}
