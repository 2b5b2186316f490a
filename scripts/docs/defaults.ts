import { evmDriver } from '../../src/chains/evm/driver.js';
import { rulesFor } from '../../src/chains/evm/rules.js';
import { STABLECOINS } from '../../src/chains/evm/stablecoins.js';
import { SHORT_NAMES } from '../../src/chains/names.js';
import { httpTransport } from '../../src/chains/rpc/transport.js';
import { traitsOf } from '../../src/chains/traits.js';
import { systemClock } from '../../src/util/timers.js';
import { code, table } from './markdown.js';

const KNOWN_CHAINS = [
  1, 11155111, 56, 97, 999, 998, 42161, 421614, 8453, 84532, 10, 137, 30, 31, 40204, 31337, 1337,
];
const UNKNOWN_CHAIN = Number.MAX_SAFE_INTEGER;

export function chainDefaults(): string {
  const rows = [...KNOWN_CHAINS, UNKNOWN_CHAIN].map((chainId) => {
    const { info } = evmDriver({ chainId, rpcUrls: [], rpcTimeoutMs: 0 }, systemClock, httpTransport);
    return [
      chainId === UNKNOWN_CHAIN ? 'any other' : code(info.id),
      [info.name, ...Object.entries(SHORT_NAMES).flatMap(([name, id]) => (id === chainId ? name : []))].join(
        ', ',
      ),
      info.native.symbol,
      `${traitsOf(info.id).finalDepth ?? 'the `finalized` tag'}`,
      `${info.sendWindow}`,
      `${info.bumpAfterBlocks}`,
    ];
  });
  return table(
    ['Chain', 'Name', '`native_symbol`', '`final_depth`', '`send_window`', '`bump_after_blocks`'],
    rows,
  );
}

export const stablecoins = (): string =>
  table(
    ['Chain', 'Name', 'Address', 'Decimals'],
    Object.entries(STABLECOINS).flatMap(([chainId, coins]) =>
      coins.map(({ name, address, decimals }) => [
        rulesFor(Number(chainId)).name,
        name,
        code(address),
        `${decimals}`,
      ]),
    ),
  );
