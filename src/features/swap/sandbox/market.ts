import { invariant } from '../../../core/errors.js';
import { CHAIN, type Sandbox, type SandboxExtra } from '../../../tools/sandbox.js';
import { routerOf } from '../routers.js';
import { tokenOfAsset } from '../terms.js';
import { startQuotes } from './quotes.js';

const TOKENS = 10_000n;

const TOKEN = {
  name: 'PLAY',
  address: '0x1111111111111111111111111111111111111111',
  decimals: 6,
  perCoin: 2000n,
};

/** Puts a token and a router on the sandbox's chain, and points its home to them and to a service that quotes them. */
export async function openMarket({ place, fund, configure, server }: Sandbox): Promise<SandboxExtra> {
  const address = routerOf(CHAIN);
  invariant(address, 'the development chain has a router');
  const [token, router] = [await place('PlainToken', TOKEN.address), await place('Router', address)];
  const unit = 10n ** BigInt(TOKEN.decimals);
  const [coin, wei, price] = [tokenOfAsset('native'), 10n ** 18n, TOKEN.perCoin * unit];
  await token.send('setUp', TOKEN.name, TOKEN.decimals);
  await router.send('setRate', coin, TOKEN.address, price, wei);
  await router.send('setRate', TOKEN.address, coin, wei, price);
  await fund(address, 1_000_000n);

  const quotes = await startQuotes({
    address,
    abi: router.abi,
    quote: async (...args) => BigInt(String(await router.read('quote', ...args))),
  });
  configure({
    tokens: { [TOKEN.name]: TOKEN.address },
    tables: [
      "# Waybill's own toy market, in the place of Paraswap.",
      '[swap]',
      `api_url = "${quotes.url}"`,
      'request_interval_seconds = 0',
    ],
  });
  // Plans would otherwise be for real chains, and read from their public nodes.
  server.env.PARASWAP_ALLOWED_CHAINS = '31337';
  return {
    async equip(account) {
      await token.send('mint', account, TOKENS * unit);
      return [
        `It also holds ${TOKENS} ${TOKEN.name}, a practice token.`,
        `Swaps go to Waybill's own toy market, and not to Paraswap. There 1 ETH is always ${TOKEN.perCoin} ${TOKEN.name}.`,
      ];
    },
    close: quotes.close,
  };
}
