export type ProfileSource = 'built-in' | 'global' | 'project' | 'explicit' | 'tool';

/** A way to one gno.land chain. Its chain id has passed the allowlist. */
export interface Profile {
  name: string;
  chainId: string;
  rpcUrl: string;
  /** The URLs of a profile that a tool call added pass the outbound policy on every use. */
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
