import { createHmac, randomBytes } from 'node:crypto';
import canonicalize from 'canonicalize';
import { decodeFunctionResult, encodeFunctionData, toHex } from 'viem/utils';
import { priceRoute, swapFields, swapTransaction } from '../../src/features/swap/sandbox/quotes.js';
import { startSite } from './gno/site.js';
import { CONTRACTS } from './solidity.js';
import { COIN, ROUTER } from './tokens.js';

const ROUTE_LASTS_MS = 30_000;
const V5 = {
  version: '5',
  contractAddress: '0xDEF171Fe48CF0115B1d80b88dc8eAB59176FEe57',
  tokenTransferProxy: '0x216b4b4ba9f3e719726886d34a177484278bfcae',
  contractMethod: 'simpleSwap',
};

export const partnerAndFee = (feeBps, flags = 1n << 92n) =>
  (0x45a6e007c874ffc6321d6fb90eac272dd6864bfan << 96n) | flags | BigInt(feeBps);

/** `swapExactAmountIn` calldata from its fields, side by side. */
export const swapCalldata = (fields) => swapTransaction(CONTRACTS.Router.abi, fields).data;

const refuse = (error, status = 400) => ({ status, body: { error } });

/**
 * Paraswap's market API on loopback, quoting the rates of the router on `chain`. Set these to make it misbehave:
 * `instead(request)` gives a reply in place of its own, or nothing; `alterRoute`, `alterFields` (of the
 * calldata) and `alterTransaction` each take that part of an answer and give the fields to change.
 */
export async function startParaswap(chain) {
  const key = randomBytes(32);
  const sign = (route) => createHmac('sha1', key).update(canonicalize(route)).digest('hex');

  async function read(name, to, functionName, ...args) {
    const { abi } = CONTRACTS[name];
    const call = { to, data: encodeFunctionData({ abi, functionName, args }) };
    return decodeFunctionResult({ abi, functionName, data: await chain.rpc('eth_call', call, 'latest') });
  }

  async function prices(query) {
    const { srcToken, destToken, partner = 'anon', version = '5', side = 'SELL' } = query;
    const network = Number(query.network ?? query.chainId ?? 1);
    if (network !== chain.chainId) return refuse('Unsupported chain', 422);
    const misspelt = (token) => token.toLowerCase() === COIN.address.toLowerCase() && token !== COIN.address;
    if (srcToken === destToken || [srcToken, destToken].some(misspelt)) return refuse('Invalid tokens');
    const router = {
      address: ROUTER.toLowerCase(),
      quote: (...args) => read('Router', ROUTER, 'quote', ...args),
    };
    const quoted = await priceRoute(router, { ...query, network });
    if (!quoted) return refuse('No routes found with enough liquidity', 404);
    const route = {
      ...quoted,
      side,
      partner,
      blockNumber: Number(await chain.rpc('eth_blockNumber')),
      srcToken: srcToken.toLowerCase(),
      destToken: destToken.toLowerCase(),
      bestRoute: [{ percent: 100, swaps: [] }],
      version,
      contractMethod: query.includeContractMethods ?? 'swapExactAmountInOnUniswapV3',
      partnerFee: service.feeBps / 100,
      maxImpactReached: false,
      // No client knows this field, and the signature covers it.
      issuedAt: Date.now(),
      ...(version !== '6.2' && V5),
    };
    Object.assign(route, service.alterRoute?.(route));
    return { body: { priceRoute: { ...route, hmac: sign(route) } } };
  }

  async function shortfall({ srcToken, srcAmount, userAddress }) {
    if (srcToken === COIN.address) return undefined;
    if ((await read('PlainToken', srcToken, 'balanceOf', userAddress)) < BigInt(srcAmount))
      return `Not enough ${srcToken} balance`;
    if ((await read('PlainToken', srcToken, 'allowance', userAddress, ROUTER)) < BigInt(srcAmount))
      return `Not enough ${srcToken} allowance given to TokenTransferProxy(${ROUTER})`;
    return undefined;
  }

  async function transactions(chainId, query, body) {
    const { priceRoute: { hmac, ...route } = {}, slippage, destAmount } = body;
    const [complaint] = [
      [hmac !== sign(route), 'Invalid priceRoute'],
      [Date.now() - route.issuedAt > ROUTE_LASTS_MS, 'Stale priceRoute'],
      [route.network !== chainId, 'Network Mismatch'],
      [route.srcToken !== body.srcToken.toLowerCase(), 'Source Token Mismatch'],
      [route.destToken !== body.destToken.toLowerCase(), 'Destination Token Mismatch'],
      [route.srcAmount !== body.srcAmount, 'Source Amount Mismatch'],
      [slippage === undefined && destAmount === undefined, 'Missing slippage or destAmount'],
      [slippage !== undefined && destAmount !== undefined, 'Cannot specify both slippage and destAmount'],
    ].flatMap(([applies, text]) => (applies ? text : []));
    const error = complaint ?? (query.ignoreChecks ? undefined : await shortfall(body));
    if (error) return refuse(error);

    const fields = {
      ...swapFields(body),
      metadata: toHex(randomBytes(16)) + route.blockNumber.toString(16).padStart(32, '0'),
      beneficiary: body.receiver ?? toHex(0, { size: 20 }),
      partnerAndFee: partnerAndFee(service.feeBps),
      executorData: toHex(randomBytes(40)),
    };
    const transaction = {
      from: body.userAddress,
      to: route.contractAddress,
      value: body.srcToken === COIN.address ? route.srcAmount : '0',
      data: swapCalldata({ ...fields, ...service.alterFields?.(fields) }),
      gasPrice: '16000000000',
      chainId,
      ...(!query.ignoreChecks && { gas: '300000' }),
    };
    return { body: { ...transaction, ...service.alterTransaction?.(transaction) } };
  }

  const service = await startSite(async (request) => {
    const { pathname, searchParams } = new URL(request.path, service.url);
    const query = Object.fromEntries(searchParams);
    const [, chainId] = /^\/transactions\/(\d+)$/.exec(pathname) ?? [];
    const other = await service.instead?.(request);
    if (other) return other;
    if (request.method === 'GET' && pathname === '/prices') return prices(query);
    if (request.method === 'POST' && chainId)
      return transactions(Number(chainId), query, JSON.parse(request.body));
    return refuse('Not found', 404);
  });
  return Object.assign(service, {
    feeBps: 1,
    /** The table of config.toml that points to it, with no pause between requests. */
    config: `[swap]\napi_url = "${service.url}"\nrequest_interval_seconds = 0\n`,
    behave() {
      for (const name of ['instead', 'alterRoute', 'alterFields', 'alterTransaction'])
        service[name] = undefined;
    },
  });
}
