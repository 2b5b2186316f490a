import type { Clock } from '../../core/clock.js';
import type { NamedToken } from '../../core/driver.js';
import { secretsOf } from '../../core/url-secrets.js';
import { Endpoint } from '../rpc/endpoint.js';
import type { Transport } from '../rpc/transport.js';

export interface EvmChainConfig {
  chainId: number;
  rpcUrls: URL[];
  feeMode?: 'eip1559' | 'legacy';
  nativeSymbol?: string;
  tokens?: NamedToken[];
  /** The hash of the first block, for a chain whose id outlives a reset. */
  genesis?: string;
  addresses?: Record<string, string>;
  explorerApi?: URL;
  sendWindow?: number;
  bumpAfterBlocks?: number;
  rpcTimeoutMs: number;
}

/** One node's errors are scrubbed of every URL's secrets. */
export function endpointsOf(
  { rpcUrls, rpcTimeoutMs }: EvmChainConfig,
  clock: Clock,
  connect: (url: URL) => Transport,
): Endpoint[] {
  const secrets = rpcUrls.flatMap(secretsOf);
  return rpcUrls.map(
    (url) => new Endpoint({ transport: connect(url), secrets, clock, timeoutMs: rpcTimeoutMs }),
  );
}
