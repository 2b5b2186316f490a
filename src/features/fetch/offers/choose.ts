import { readAsset } from '../../../chains/evm/tokens.js';
import { nodeIn } from '../../../chains/evm/view.js';
import { formatAmount } from '../../../core/amounts.js';
import { WaybillError } from '../../../core/errors.js';
import { NOTHING_SIGNED } from '../../../core/next-step.js';
import { scrub } from '../../../core/text.js';
import type { Engine } from '../../../engine/index.js';
import { isChainOn } from '../../../policy/policy.js';
import { spell } from '../../../queries/amounts-view.js';
import type { Context } from '../../../tools/tool.js';
import type { RawResponse } from '../../../util/http-client.js';
import type { HttpCall } from '../http-call.js';
import { mppOffers } from './mpp.js';
import type { Offer, Terms } from './offer.js';
import { x402Offers } from './x402.js';

const DEFAULT_ASSET = 'USDC';

/** x402 comes first: there the nonce follows from the idempotency key, so the chain itself refuses a second payment. */
export const offersIn = (response: RawResponse, call: HttpCall): Offer[] => [
  ...x402Offers(response),
  ...mppOffers(response, call),
];

export type Payable = Offer & { terms: Terms };

const tokensOn = ({ drivers }: Engine, chain: string) => drivers.get(chain)?.info.tokens;

/** The seller chose every field, but only names, addresses and numbers get this far. */
async function offerView(engine: Engine, { protocol, scheme, chain, terms }: Offer) {
  const known = tokensOn(engine, chain)?.find(({ address }) => address === terms?.asset);
  const read = (asset: string) =>
    engine.drivers
      .get(chain)
      ?.observe({}, (view) => readAsset(nodeIn(view), asset))
      .catch(() => undefined);
  const decimals = known?.decimals ?? (terms && (await read(terms.asset)))?.decimals;
  return {
    protocol,
    scheme,
    chain,
    amount: terms && decimals !== undefined ? formatAmount(terms.amountBaseUnits, decimals) : undefined,
    amountBaseUnits: terms?.amountBaseUnits,
    asset: terms?.asset,
    assetName: known?.name,
    to: terms?.to,
    payable: terms !== undefined && tokensOn(engine, chain) !== undefined,
  };
}

export const offerViews = (engine: Engine, offers: Offer[]) =>
  Promise.all(offers.map((offer) => offerView(engine, offer)));

export function describeOffer(view: Awaited<ReturnType<typeof offerView>>): string {
  const { protocol, scheme, chain, asset, payable } = view;
  if (asset === undefined) return `${protocol} ${scheme} on ${chain}, which Waybill does not pay by`;
  return `${spell({ ...view, asset })} on ${chain} by ${protocol}${payable ? '' : ', a chain that is not configured'}`;
}

export const describeOffers = async (engine: Engine, offers: Offer[]): Promise<string> =>
  (await offerViews(engine, offers.slice(0, 8))).map(describeOffer).join('; ') ||
  'nothing that x402 or MPP describes';

/** The cheapest offer in the asset, on the first chain of the seller's that this caller may use. */
export async function chooseOffer(
  { engine, token }: Context,
  offers: Offer[],
  wanted: { chain?: string; asset?: string },
): Promise<Payable> {
  const { chain = token?.chain, asset = DEFAULT_ASSET } = wanted;
  const isWanted = (offer: Offer): offer is Payable => {
    const tokens = offer.chain === (chain ?? offer.chain) && tokensOn(engine, offer.chain);
    const address =
      tokens && (tokens.find(({ name }) => name.toLowerCase() === asset.toLowerCase())?.address ?? asset);
    return Boolean(address) && offer.terms?.asset.toLowerCase() === `${address}`.toLowerCase();
  };
  const payable = offers.filter(isWanted);
  const policy = await engine.read((state) => state.policy);
  // One on a chain that is off is still chosen if there is no other, so that policy gives the reason.
  const first = payable.find((offer) => isChainOn(policy, offer.chain)) ?? payable[0];
  if (!first) {
    throw new WaybillError('offer_unsupported', {
      message: `No offer is in ${scrub(asset)} on ${chain ?? 'a configured chain'}, by a scheme that Waybill pays by. The seller offers: ${await describeOffers(engine, offers)}.`,
      hint: [
        NOTHING_SIGNED,
        "Waybill pays by x402's exact scheme with EIP-3009, and by MPP's evm charge. `asset` names another token than USDC.",
      ],
    });
  }
  const isCheaper = (one: Payable, other: Payable) =>
    BigInt(one.terms.amountBaseUnits) < BigInt(other.terms.amountBaseUnits);
  return payable.reduce(
    (best, offer) => (offer.chain === best.chain && isCheaper(offer, best) ? offer : best),
    first,
  );
}
