import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Abi } from 'viem';
import { encodeFunctionData, toHex } from 'viem/utils';
import * as z from 'zod';
import { BaseUnits } from '../../../core/intent.js';
import { assetOfToken, WHOLE_BPS } from '../terms.js';

// The two calls of Paraswap's market API, as far as Waybill's client reads their answers.

const Pair = z.object({
  network: z.coerce.number(),
  srcToken: z.string(),
  srcDecimals: z.coerce.number(),
  destToken: z.string(),
  destDecimals: z.coerce.number(),
});
const Question = Pair.extend({ amount: BaseUnits });
const Order = z.object({
  priceRoute: Pair.extend({ srcAmount: BaseUnits, destAmount: BaseUnits, contractAddress: z.string() }),
  slippage: z.int().default(0),
  destAmount: BaseUnits.optional(),
});

export interface Router {
  address: string;
  abi: Abi;
  /** What an amount of one token buys of another, or zero where there is no route. */
  quote(srcToken: string, destToken: string, amount: bigint): Promise<bigint>;
}

export async function priceRoute(router: Router, query: unknown) {
  const { amount, ...pair } = Question.parse(query);
  const bought = await router.quote(pair.srcToken, pair.destToken, BigInt(amount));
  if (bought === 0n) return undefined;
  return {
    ...pair,
    srcAmount: amount,
    destAmount: `${bought}`,
    side: 'SELL',
    version: '6.2',
    contractAddress: router.address,
    tokenTransferProxy: router.address,
    contractMethod: 'swapExactAmountIn',
    partnerFee: 0,
  };
}

/** The arguments of `swapExactAmountIn`, side by side, for a swap with no fee. */
export function swapFields({ priceRoute: route, slippage, destAmount }: z.infer<typeof Order>) {
  const quotedAmount = BigInt(route.destAmount);
  return {
    executor: '0x00000000000000000000000000000000e8ec0701',
    srcToken: route.srcToken,
    destToken: route.destToken,
    fromAmount: BigInt(route.srcAmount),
    toAmount: destAmount ? BigInt(destAmount) : (quotedAmount * (WHOLE_BPS - BigInt(slippage))) / WHOLE_BPS,
    quotedAmount,
    metadata: toHex(0, { size: 32 }),
    beneficiary: toHex(0, { size: 20 }),
    partnerAndFee: 0n,
    permit: '0x',
    executorData: '0x',
  };
}

export function swapTransaction(
  abi: Abi,
  { executor, partnerAndFee, permit, executorData, ...swap }: ReturnType<typeof swapFields>,
) {
  const args = [executor, swap, partnerAndFee, permit, executorData];
  return {
    value: `${assetOfToken(swap.srcToken) === 'native' ? swap.fromAmount : 0}`,
    data: encodeFunctionData({ abi, functionName: 'swapExactAmountIn', args }),
  };
}

async function answer(router: Router, request: IncomingMessage): Promise<object> {
  if (request.method === 'POST') {
    const order = Order.parse(await json(request));
    return { to: router.address, ...swapTransaction(router.abi, swapFields(order)) };
  }
  const { searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
  const route = await priceRoute(router, Object.fromEntries(searchParams));
  return route ? { priceRoute: route } : { error: 'No routes found' };
}

/** Quotes a router's rates on a free loopback port. */
export async function startQuotes(router: Router): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    answer(router, request).then(
      (reply) => response.end(JSON.stringify(reply)),
      () => response.writeHead(400).end(JSON.stringify({ error: 'The practice market cannot answer that.' })),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
