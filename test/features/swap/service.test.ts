import { expect, test } from 'vitest';
import { settingsFrom } from '../../../src/app/product.js';
import { paraswap } from '../../../src/features/swap/paraswap/service.js';
import { systemClock } from '../../../src/util/timers.js';
import { newAddress, startChain } from '../../support/chain.js';
import { startParaswap } from '../../support/paraswap.js';
import { deployRouter, deployToken, sendAs } from '../../support/tokens.js';

async function startMarket() {
  const chain = await startChain();
  const [usd, gold, router, api] = [
    await deployToken(chain),
    await deployToken(chain, 'plain', { decimals: 18 }),
    await deployRouter(chain),
    await startParaswap(chain),
  ];
  await router.setRate(usd, gold, '0.5');
  const user = newAddress();
  const serviceWith = (swap, clock = systemClock) => {
    const settings = settingsFrom({ swap: { api_url: api.url, ...swap } }, {});
    const service = paraswap(settings.swap.service, clock);
    const trade = { srcToken: usd.address, srcDecimals: 6, destToken: gold.address, destDecimals: 18 };
    return (more) =>
      service.route({ chainId: 31337, ...trade, amount: usd.units('200'), user, slippageBps: 100, ...more });
  };
  return {
    chain,
    usd,
    gold,
    router,
    api,
    user,
    serviceWith,
    route: serviceWith({ request_interval_seconds: 0 }),
  };
}

test('at the worst price that the router takes, exactly the true minimum arrives', async () => {
  const { chain, usd, gold, router, user, route } = await startMarket();
  const { call, minimum, estimate, feeBps } = await route();
  expect({ minimum, estimate, feeBps }).toEqual({
    minimum: gold.units('98.9901') - 1n,
    estimate: gold.units('99.99'),
    feeBps: 1,
  });
  await usd.mint(user, '200');
  await usd.approve(user, call.to, '200');

  await router.setRate(usd, gold, '0.494999999999999999');
  expect((await sendAs(chain, user, call)).status).toBe('0x0');
  await router.setRate(usd, gold, '0.495');
  expect((await sendAs(chain, user, call)).status).toBe('0x1');
  expect(await gold.balanceOf(user)).toBe(minimum);
});

test('a route that is rebuilt keeps to the earlier minimum, or says that the price has moved', async () => {
  const { usd, gold, router, api, route } = await startMarket();
  const { minimum: atLeast } = await route();
  for (const price of ['0.5', '0.497', '0.495']) {
    await router.setRate(usd, gold, price);
    expect((await route({ atLeast })).minimum, price).toBe(atLeast);
  }
  await router.setRate(usd, gold, '0.6');
  expect((await route({ atLeast })).minimum).toBe(gold.units('118.78812') - 1n);

  await router.setRate(usd, gold, '0.497');
  api.alterFields = ({ toAmount }) => ({ toAmount: toAmount - 10n });
  await expect(route({ atLeast })).rejects.toMatchObject({ code: 'swap_calldata_mismatch' });
  await router.setRate(usd, gold, '0.4949');
  await expect(route({ atLeast })).rejects.toMatchObject({ code: 'swap_price_moved' });
});

test('requests keep to the rate limit however many callers there are, and a short 429 is waited out', async () => {
  const { api, serviceWith } = await startMarket();
  let now = 0;
  const pauses = [];
  const sleep = async (ms) => {
    pauses.push(ms);
    now += ms;
  };
  const route = serviceWith({}, { now: () => now, elapsed: () => now, sleep });

  const outcomes = await Promise.allSettled(Array.from({ length: 13 }, () => route()));
  expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['too_many_requests']);
  expect(api.requests).toHaveLength(24);
  expect(pauses.splice(0)).toEqual(Array(23).fill(1100));

  api.instead = () => api.requests.length === 25 && { status: 429, headers: { 'retry-after': '2' } };
  await route();
  expect(pauses).toEqual([1100, 2000, 1100]);
});

test('a key goes in its header and is never shown, and a refusal that will last is not called a passing one', async () => {
  const { api, serviceWith } = await startMarket();
  const route = serviceWith({ api_key: 'sesame-7f3a9c', request_interval_seconds: 0 });

  for (const [error, code] of [
    ['Invalid srcToken', 'swap_no_route'],
    ['Unsupported chain', 'unsupported_chain'],
  ]) {
    api.answer = (_request, headers) => ({
      status: 400,
      body: { error: `${error} for ${headers['x-api-key']}` },
    });
    await expect(route()).rejects.toMatchObject({
      code,
      details: { untrustedServiceText: `${error} for [redacted]` },
    });
  }
});
