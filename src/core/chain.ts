/** The part of a CAIP-2 id that names its family, such as `eip155`. */
export const namespaceOf = (chain: string): string => chain.slice(0, chain.indexOf(':'));

/** What is known of a chain from its id alone, with no driver and no settings. */
export interface ChainTraits {
  /** A development chain may make no blocks for a while, and may be reset without the operator's approval. */
  isDevelopment: boolean;
  /** The default. Without one, the node says which block is final. */
  finalDepth?: number;
  /** The default limit on a day's fees, in whole coins. */
  feesPerDay: string;
}

/** Used by replay. Unlike `ChainTraits` it must never change, or old journals would get new verdicts. */
export interface StoredTraits {
  /** Whether a `LaneReset` needs no operator's signature. */
  resetsUnasked: boolean;
  /** What a stated `final_depth` is compared with, to tell whether a `PolicyApplied` is looser. */
  finalDepth?: number;
  /** The router that policy trusted in format 1. Later formats name it in each `Signed` that relies on it. */
  format1Router?: string;
  /** The addresses that format 1 took for a token's, although they only log the coin's movements. */
  format1CoinLog: RegExp;
}
