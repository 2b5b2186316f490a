import { keccak256, stringToBytes } from 'viem/utils';
import { z } from 'zod';
import type { RawResponse } from '../../../util/http-client.js';
import { type HttpCall, isSettableHeader } from '../http-call.js';
import { EvmAddress, fromBase64, nameIn, type Offer, Price, type Terms } from './offer.js';

// RFC 9110: a scheme's name, or one of its parameters.
const PART = /([\w!#$%&'*+.^`|~-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?/g;

const Charge = z.object({
  amount: Price,
  currency: EvmAddress,
  recipient: EvmAddress,
  methodDetails: z.object({
    credentialTypes: z.array(z.string()).default([]),
    splits: z.array(z.unknown()).default([]),
  }),
});

const OnChain = z.object({ methodDetails: z.object({ chainId: z.int().positive() }) });

/** mppx writes a character above Latin-1 as JSON does. */
const unquote = (text: string) =>
  text.replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_, code?: string, char = '') =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : char,
  );

/** The parameters of each `Payment` challenge. */
function challengesIn(header = ''): Record<string, string>[] {
  const challenges: { scheme: string; parameters: [string, string][] }[] = [];
  for (const [, name = '', quoted, bare] of header.matchAll(PART)) {
    const value = quoted === undefined ? bare : unquote(quoted);
    if (value === undefined) challenges.push({ scheme: name.toLowerCase(), parameters: [] });
    else challenges.at(-1)?.parameters.push([name.toLowerCase(), value]);
  }
  return challenges
    .filter(({ scheme }) => scheme === 'payment')
    .map(({ parameters }) => Object.fromEntries(parameters));
}

function offerOf(challenge: Record<string, string>, call: HttpCall): Offer {
  const { id, realm, method, intent, expires } = challenge;
  const request = fromBase64(challenge.request);
  const chainId = OnChain.safeParse(request).data?.methodDetails.chainId;
  const offer = {
    protocol: 'MPP',
    scheme: `${nameIn(method)} ${nameIn(intent)}`,
    chain: chainId ? `eip155:${chainId}` : 'unnamed',
  } as const;
  const charge = offer.scheme === 'evm charge' && Charge.safeParse(request).data;
  if (!charge || !id || realm === undefined) return offer;
  const { credentialTypes, splits } = charge.methodDetails;
  const header = (challenge.header ?? 'authorization').toLowerCase();
  const qualified = (how: string) => ({ ...offer, scheme: `${offer.scheme} ${how}` });
  if (!credentialTypes.includes('authorization')) return qualified(`by ${nameIn(credentialTypes[0])}`);
  if (splits.length > 0) return qualified('with splits');
  if (!isSettableHeader(header) || Object.hasOwn(call.headers, header))
    return qualified(`in the header ${nameIn(header)}, which is taken`);
  const terms: Terms = {
    asset: charge.currency,
    to: charge.recipient,
    amountBaseUnits: charge.amount,
    endsAt: Math.floor(Date.parse(expires ?? '') / 1000) || undefined,
    // This follows the mppx library. MPP's draft specification hashes the two concatenated, which mppx's sellers refuse.
    nonce: keccak256(stringToBytes(JSON.stringify([id, realm]))),
    envelope: (payer) => ({
      header,
      protocol: 'MPP',
      fields: { challenge, source: `did:pkh:${offer.chain}:${payer}` },
    }),
  };
  return { ...offer, terms };
}

export const mppOffers = ({ headers }: RawResponse, call: HttpCall): Offer[] =>
  challengesIn(headers['www-authenticate'])
    .slice(0, 32)
    .map((challenge) => offerOf(challenge, call));
