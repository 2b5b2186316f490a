import { invalidArgument, WaybillError } from '../../../core/errors.js';
import { scrub } from '../../../core/text.js';
import { assertMayReach, type Resolver, resolveOutside, type Trust } from '../../../util/url-policy.js';
import { type Advertised, readGnoweb } from '../services/gnoweb.js';
import { assertAllowedChainId } from './chain-ids.js';
import { assertPlainUrl, isPlainUrl } from './fields.js';
import type { Profile } from './profile.js';

type ChainRoute = Pick<Profile, 'chainId' | 'rpcUrl' | 'gnowebUrl'>;

/** The RPC host is resolved and checked now, without connecting, because a URL in the user's file is trusted later. */
export async function acceptAdvertised(
  { rpc, chainId, page }: Advertised,
  testnets: readonly string[],
  resolver?: Resolver,
): Promise<ChainRoute> {
  assertAllowedChainId(chainId, testnets);
  assertPlainUrl(rpc, 'RPC');
  try {
    assertMayReach(new URL(rpc), page);
    await resolveOutside(new URL(rpc), resolver);
  } catch (error) {
    const why = error instanceof WaybillError ? error.message : 'Its host name does not resolve.';
    throw new WaybillError('gnoweb_rpc_unusable', {
      message: `The page names an RPC URL that cannot be used from here. ${why}`,
      hint: "Find the chain's public RPC URL, and give it with the chain id.",
      advertised_rpc: scrub(rpc),
      chain_id: chainId,
    });
  }
  return { chainId, rpcUrl: rpc, gnowebUrl: isPlainUrl(page.origin) ? page.origin : undefined };
}

/** The chain, given directly or read from a gnoweb page. Every new profile comes through here. */
export async function findChain(
  { gnowebUrl, rpcUrl, chainId }: Partial<ChainRoute>,
  { testnets, trust, signal }: { testnets: readonly string[]; trust: Trust; signal?: AbortSignal },
): Promise<ChainRoute> {
  if (gnowebUrl && !rpcUrl && !chainId)
    return acceptAdvertised(await readGnoweb(gnowebUrl, trust, signal), testnets);
  if (gnowebUrl || !rpcUrl || !chainId) {
    throw invalidArgument(
      'A profile needs either an RPC URL with a chain id, or a gnoweb URL.',
      'Give one of the two forms in full, and nothing of the other.',
    );
  }
  assertAllowedChainId(chainId, testnets);
  assertPlainUrl(rpcUrl, 'RPC');
  return { chainId, rpcUrl };
}
