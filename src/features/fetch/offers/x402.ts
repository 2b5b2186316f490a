import { z } from 'zod';
import { chainNamed } from '../../../chains/names.js';
import { isRecord, parseJson } from '../../../core/json.js';
import type { RawResponse } from '../../../util/http-client.js';
import { type Envelope, EvmAddress, fromBase64, nameIn, type Offer, Price } from './offer.js';

const MAX_OFFERS = 32;

/** The names that v1 has for chains, where Waybill's own differ or are missing. */
const V1_CHAINS = new Map(
  Object.entries({
    polygon: 137,
    'polygon-amoy': 80002,
    avalanche: 43114,
    'avalanche-fuji': 43113,
    celo: 42220,
    sei: 1329,
  }),
);

const Loose = z.record(z.string(), z.unknown());

const Required = z.object({
  x402Version: z.literal([1, 2]),
  resource: z.unknown().optional(),
  accepts: z.array(Loose).catch([]),
  extensions: Loose.optional().catch(undefined),
});

const Exact = z.object({
  asset: EvmAddress,
  payTo: EvmAddress,
  amount: Price,
  maxTimeoutSeconds: z.number().positive().optional().catch(undefined),
  extra: z
    .object({ name: z.string().max(64), version: z.string().max(16) })
    .optional()
    .catch(undefined),
});

/** v2 has it in a header, and v1 in the body. */
export const paymentRequiredIn = ({ headers, body }: RawResponse) =>
  Required.safeParse(fromBase64(headers['payment-required'])).data ??
  Required.safeParse(parseJson(body)).data;

function withPaymentId(extensions: Record<string, unknown> | undefined, id: string) {
  const offered = extensions?.['payment-identifier'];
  if (!isRecord(offered)) return extensions;
  return {
    ...extensions,
    'payment-identifier': { ...offered, info: { ...Loose.safeParse(offered.info).data, id } },
  };
}

export function x402Offers(response: RawResponse): Offer[] {
  const required = paymentRequiredIn(response);
  if (!required) return [];
  const { x402Version, resource, accepts, extensions } = required;
  const protocol = `x402 v${x402Version}` as const;
  return accepts.slice(0, MAX_OFFERS).map((accepted): Offer => {
    const network = nameIn(accepted.network);
    const chain = chainNamed(`${V1_CHAINS.get(network) ?? network}`);
    const method = nameIn(Loose.safeParse(accepted.extra).data?.assetTransferMethod ?? 'eip3009');
    const scheme = method === 'eip3009' ? nameIn(accepted.scheme) : `${nameIn(accepted.scheme)} by ${method}`;
    const exact =
      scheme === 'exact' && Exact.safeParse({ amount: accepted.maxAmountRequired, ...accepted }).data;
    if (!exact) return { protocol, scheme, chain };
    const envelope = (_payer: string, paymentId: string): Envelope =>
      x402Version === 1
        ? { header: 'x-payment', protocol, fields: { x402Version, scheme, network } }
        : {
            header: 'payment-signature',
            protocol,
            fields: { x402Version, resource, accepted, extensions: withPaymentId(extensions, paymentId) },
          };
    const { asset, payTo: to, amount: amountBaseUnits, extra: domain, maxTimeoutSeconds: lasts } = exact;
    return { protocol, scheme, chain, terms: { asset, to, amountBaseUnits, domain, lasts, envelope } };
  });
}
