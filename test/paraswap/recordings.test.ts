import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { settingsFrom } from '../../src/app/product.js';
import { readSwap } from '../../src/features/swap/evm/calldata.js';
import { paraswap } from '../../src/features/swap/paraswap/service.js';
import { systemClock } from '../../src/util/timers.js';
import { newAddress } from '../support/chain.js';
import { startSite } from '../support/gno/site.js';

const named = process.env.WAYBILL_TEST_PARASWAP_ANSWERS;
const file = resolve(named ?? '../shared/reference/paraswap-responses.json');

// A file that was named must be there.
const isAbsent = !named && !existsSync(file);
if (isAbsent) {
  process.stderr.write(
    `\nNOT TESTED: Paraswap's real answers. There is no ${file}.\nName the file with WAYBILL_TEST_PARASWAP_ANSWERS.\n\n`,
  );
}

const responses = isAbsent ? [] : JSON.parse(readFileSync(file, 'utf8')).responses;
const recorded = (id) => responses.find((each) => each.id === id);
const callOf = ({ body }) => ({ value: '0', ...body });

/** Asks our client for the trade that `quote` is of, and plays it the replies in turn. */
async function replay(quote, ...replies) {
  const site = await startSite(() => replies.shift());
  const { swap } = settingsFrom({ swap: { api_url: site.url, request_interval_seconds: 0 } }, {});
  const { network, srcToken, srcDecimals, destToken, destDecimals, srcAmount, user = newAddress() } = quote;
  const trade = {
    chainId: network,
    srcToken,
    srcDecimals,
    destToken,
    destDecimals,
    amount: BigInt(srcAmount),
  };
  const outcome = await paraswap(swap.service, systemClock)
    .route({ ...trade, user, slippageBps: quote.slippageBps ?? 50 })
    .catch((error) => error);
  return { outcome, requests: site.requests };
}

describe.skipIf(isAbsent)("Paraswap's real answers", () => {
  const goodQuote = () => recorded('v6.2-prices-wsteth-weth').body.priceRoute;

  test.for([
    ['v6.2-transactions-generic', { feeBps: 1, minimum: 27_010_576n, estimate: 27_146_310n }, 50],
    ['v6.2-transactions-zero-beneficiary', { feeBps: 0, minimum: 987_644_138_225_212_116n }, 100],
  ])('%s is read as its recorder decoded it, and passes every check', async ([id, figures, slippageBps]) => {
    const { body, decoded } = recorded(id);
    const { srcToken, destToken, fromAmount, toAmount, quotedAmount } = decoded;
    const user = body.from ?? decoded.beneficiary;
    const call = callOf({ body });
    expect(readSwap(call, user)).toMatchObject({
      srcToken,
      destToken,
      fromAmount: BigInt(fromAmount),
      toAmount: BigInt(toAmount),
      quotedAmount: BigInt(quotedAmount),
      ...figures,
    });

    // The quote behind it was not recorded, so its figures are put in another.
    const priceRoute = {
      ...goodQuote(),
      srcToken,
      destToken,
      srcAmount: fromAmount,
      destAmount: quotedAmount,
    };
    const ask = (more) => replay({ ...priceRoute, user, ...more }, { body: { priceRoute } }, { body: call });
    expect((await ask({ slippageBps })).outcome).toMatchObject(figures);
    expect((await ask({ slippageBps: slippageBps - 1 })).outcome.details).toEqual({ field: 'toAmount' });
  });

  test('calldata that names its beneficiary is refused for anyone else', () => {
    expect(() => readSwap(callOf(recorded('v6.2-transactions-generic')), newAddress())).toThrow(
      'not the sender',
    );
  });

  test.for([
    ['v6.2-transactions-uniswapv3-arbitrum', 'another method'],
    ['v6.2-transactions-curvev1', 'another method'],
    ['v5-transactions-weth-zrx', 'does not go to the router'],
  ])('%s is refused', ([id, why]) => {
    expect(() => readSwap(callOf(recorded(id)), recorded(id).decoded.beneficiary)).toThrow(why);
  });

  test('a whole quote is accepted, and goes back to the service unchanged', async () => {
    const priceRoute = goodQuote();
    const { outcome, requests } = await replay(priceRoute, { body: { priceRoute } }, recorded('error-build'));
    expect(JSON.parse(requests[1].body).priceRoute).toEqual(priceRoute);
    expect(outcome).toMatchObject({
      code: 'swap_service_refused',
      details: { untrustedServiceText: 'Unable to process the transaction' },
    });
  });

  test.for([
    ['v5-prices-weth-zrx', 'swap_quote_mismatch'],
    ['v5-prices-usdc-eth', 'swap_quote_mismatch'],
    ['v6.2-prices-usdc-eth', 'swap_quote_mismatch'],
    ['v6.2-prices-split-route', 'swap_answer_malformed'],
    ['error-no-route', 'swap_no_route'],
    ['error-invalid-tokens', 'swap_no_route'],
    ['error-no-contract-method', 'swap_no_route'],
    ['error-new-envelope', 'swap_service_refused'],
  ])('%s in place of a quote gives %s', async ([id, code]) => {
    const { status, body } = recorded(id);
    expect((await replay(body.priceRoute ?? goodQuote(), { status, body })).outcome).toMatchObject({ code });
  });
});
