import { z } from 'zod';
import { parseSignIn, signInOpening, signInText } from '../../chains/evm/sign-in.js';
import { chainIdOf } from '../../config/tokens.js';
import {
  accountOf,
  addressOn,
  type MessageDraft,
  type Request,
  signedMessageOf,
  signMessage,
} from '../../engine/index.js';
import { isSigned } from '../../machines/context.js';
import { isChainOn } from '../../policy/policy.js';
import { choosePlace } from '../../tools/implied.js';
import type { Context } from '../../tools/tool.js';
import type { RawResponse } from '../../util/http-client.js';
import { sellerSignInKind } from './kinds.js';
import { toBase64 } from './offers/offer.js';
import { paymentRequiredIn } from './offers/x402.js';
import { spellingsOf } from './secrets.js';
import { type Seller, unreachable } from './seller.js';

const Text = z.string().max(2048);

const Offered = z.object({
  info: z.object({
    domain: Text,
    uri: Text,
    version: z.literal('1'),
    nonce: Text,
    issuedAt: Text,
    statement: Text.optional(),
    expirationTime: Text.optional(),
    notBefore: Text.optional(),
    requestId: Text.optional(),
    resources: z.array(Text).max(8).optional(),
  }),
  supportedChains: z.array(z.object({ chainId: Text, type: Text })),
});

interface SignInOptions {
  accountId?: string;
  chain?: string;
  /** The seller takes no payment, so it is worth asking the operator. */
  isOnlyWay: boolean;
}

/** The seller's response to a sign-in, or the request if that awaits the operator. Undefined if none is offered or allowed. */
export async function signInTo(
  context: Context,
  seller: Seller,
  offering: RawResponse,
  options: SignInOptions,
): Promise<{ response: RawResponse; sent: string[] } | Request | undefined> {
  const { engine, token } = context;
  const offered = Offered.safeParse(paymentRequiredIn(offering)?.extensions?.['sign-in-with-x']).data;
  const { host: domain } = seller.call.url;
  if (offered?.info.domain !== domain) return undefined;
  const { info, supportedChains } = offered;
  const policy = await engine.read((state) => state.policy);
  const usable = supportedChains.flatMap(({ chainId, type }) =>
    type === 'eip191' && engine.drivers.has(chainId) && chainId === (options.chain ?? token?.chain ?? chainId)
      ? chainId
      : [],
  );
  const listed = usable.find((chain) => !token && policy.chains[chain]?.signInDomains?.includes(domain));
  const chain = listed ?? (options.isOnlyWay ? usable.find((each) => isChainOn(policy, each)) : undefined);
  if (!chain) return undefined;

  const place = await choosePlace(context, { accountId: options.accountId, chain });
  const address = await engine.read((state) =>
    addressOn(accountOf(state, place.accountId), engine.driver(chain).info),
  );
  const text = signInText({ ...info, address, chainId: `${chainIdOf(chain)}` });
  // Its resources could give the seller rights elsewhere.
  if (parseSignIn(text)?.namesOtherSites !== false) return undefined;
  const opening = signInOpening(domain, address);
  const draft: MessageDraft = {
    message: { text: opening, hasBlanks: true },
    blanks: { ending: text.slice(opening.length) },
    summary: `Sign in to ${domain} as ${address}, to fetch from it.`,
  };
  const operation = { type: sellerSignInKind.name, domain };
  const { request } = await signMessage(engine, context.actor, { ...place, operation }, async () => draft);
  if (!isSigned(request)) return request;
  const { signature } = signedMessageOf(engine, request);
  const proof = toBase64({ ...info, address, chainId: chain, type: 'eip191', signature });
  const response = await seller.send({ 'sign-in-with-x': proof }).catch(unreachable);
  return { response, sent: [proof, ...spellingsOf(signature)] };
}
