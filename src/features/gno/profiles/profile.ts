export type ProfileSource = 'built-in' | 'global' | 'project' | 'explicit' | 'tool';

/** The node and services of one gno.land chain. Its chain id has passed the allowlist. */
export interface Profile {
  name: string;
  chainId: string;
  rpcUrl: string;
  /** If a tool call added it, its URLs are checked against the outbound URL policy on every use. */
  source: ProfileSource;
  masterAddress?: string;
  indexerUrl?: string;
  faucetUrl?: string;
  faucetServiceUrl?: string;
  gnowebUrl?: string;
  /** Coins, such as `100000ugnot`. */
  defaultSpendLimit?: string;
  defaultExpiresInMs?: number;
  bypassHardLimits?: boolean;
  sunset?: boolean;
}

export const isTestnet = ({ chainId }: Profile): boolean => chainId !== 'dev';

/** The id by which policy and the journal know the profile's chain. */
export const chainOf = ({ chainId }: Pick<Profile, 'chainId'>): string => `gno:${chainId}`;

/** The gnoweb page of a package, if the profile names a site or its RPC host implies one. */
export function gnowebLink({ gnowebUrl, rpcUrl }: Profile, packagePath: string): string | undefined {
  const site = gnowebUrl ?? (rpcUrl.includes('://rpc.') ? rpcUrl.replace('://rpc.', '://') : undefined);
  if (!site) return undefined;
  // A credential before the host or in the query is dropped.
  const { origin, pathname } = new URL(site);
  return origin + pathname.replace(/\/$/, '') + packagePath.replace(/^gno\.land/, '');
}
