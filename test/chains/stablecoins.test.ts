import { createRequire } from 'node:module';
import * as viemTokens from 'viem/tokens';
import { getAddress } from 'viem/utils';
import { expect, test } from 'vitest';
import { STABLECOINS } from '../../src/chains/evm/stablecoins.js';

const { tokens: uniswap } = createRequire(import.meta.url)('@uniswap/default-token-list');
const viem = [viemTokens.usdc, viemTokens.eurc].flatMap(({ addresses, symbol, decimals }) =>
  Object.entries(addresses).map(([chainId, address]) => ({ chainId, symbol, address, decimals })),
);

const ours = Object.entries(STABLECOINS).flatMap(([chainId, coins]) =>
  coins.map((coin) => ({ chainId, ...coin })),
);

test.each(ours)(
  "$name on $chainId is what viem's and Uniswap's lists say",
  ({ chainId, name, address, decimals }) => {
    const listed = [...uniswap, ...viem]
      .filter((each) => `${each.chainId}` === chainId && each.symbol === name)
      .map((each) => `${getAddress(each.address)} ${each.decimals}`);
    expect([...new Set(listed)]).toEqual([`${address} ${decimals}`]);
  },
);

test('each of the five chains has USDC', () => {
  const chains = ours.filter(({ name }) => name === 'USDC').map(({ chainId }) => chainId);
  expect(chains).toEqual(expect.arrayContaining(['1', '56', '999', '8453', '42161']));
});
