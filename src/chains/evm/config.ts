import type { Clock } from '../../core/clock.js';
import type { NamedToken } from '../../core/driver.js';
import { secretsOf } from '../../util/url-secrets.js';
import { Endpoint, type EndpointOptions } from '../rpc/endpoint.js';
import type { Connect } from '../rpc/transport.js';
import { isDevelopment } from '../traits.js';
import { NOBODY } from './address.js';
import { NATIVE_DECIMALS } from './native.js';
import { rulesFor } from './rules.js';
import { namedTokens } from './tokens.js';

export interface EvmChainConfig {
  chainId: number;
  rpcUrls: URL[];
  /** By the URL that they are for. */
  rpcHeaders?: Record<string, Record<string, string>>;
  /** The chain makes a block only when there is a transaction. */
  blocksOnDemand?: boolean;
  minimumTip?: bigint;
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

export function namesOf({
  chainId,
  nativeSymbol,
  tokens,
}: Pick<EvmChainConfig, 'chainId' | 'nativeSymbol' | 'tokens'>) {
  const { name, symbol } = rulesFor(chainId);
  const native = { symbol: nativeSymbol ?? symbol, decimals: NATIVE_DECIMALS };
  return { id: `eip155:${chainId}`, name, native, tokens: namedTokens(chainId, tokens) };
}

export const makesBlocksOnDemand = ({ chainId, blocksOnDemand }: EvmChainConfig): boolean =>
  blocksOnDemand ?? isDevelopment(`eip155:${chainId}`);

/** The control call uses the same method where it can, since a provider may rate-limit each method separately. */
const controlFor: EndpointOptions['controlFor'] = ({ method, params }) => {
  const [first, second] = params as unknown[];
  if (method === 'eth_sendRawTransaction') return undefined;
  if (method === 'eth_call') return { method, params: [{ to: NOBODY }, 'latest'] };
  if (method === 'eth_getBlockByNumber') return { method, params: ['latest', second] };
  if (method === 'eth_getTransactionCount') return { method, params: [first, 'latest'] };
  return { method: 'eth_getBalance', params: [NOBODY, 'latest'] };
};

/** One node's errors are scrubbed of every URL's secrets. */
export function endpointsOf(
  { rpcUrls, rpcHeaders = {}, rpcTimeoutMs: timeoutMs }: EvmChainConfig,
  clock: Clock,
  connect: Connect,
): Endpoint[] {
  const secrets = rpcUrls.flatMap((url) => secretsOf(url, rpcHeaders[url.href]));
  return rpcUrls.map((url) => {
    const transport = connect(url, { headers: rpcHeaders[url.href] });
    return new Endpoint({ transport, secrets, clock, timeoutMs, controlFor });
  });
}
