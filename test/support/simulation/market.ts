import { erc20Abi } from 'viem';
import { decodeFunctionData, getAddress, pad, toEventSelector, toHex } from 'viem/utils';
import { Unreachable } from '../../../src/util/http-client.js';
import { swapCalldata } from '../paraswap.js';
import { CONTRACTS } from '../solidity.js';
import { ROUTER } from '../tokens.js';
import { Spell } from './time.js';

export const [SOLD, BOUGHT, SILENT] = ['5', 'b', 'c'].map((digit) => getAddress(`0x${digit.repeat(40)}`));
export const UNIT = 10n ** 6n;

export const word = (value) => pad(toHex(value));
export const log = (address, event, from, to, amount) => ({
  address,
  topics: [
    toEventSelector(`${event}(address,address,uint256)`),
    ...[from, to].map((each) => pad(each.toLowerCase())),
  ],
  data: word(amount),
});

/** What calldata asks of a token or of the router. */
export function readCall({ to, data }) {
  const { functionName, args } = decodeFunctionData({
    abi: getAddress(to) === ROUTER ? CONTRACTS.Router.abi : erc20Abi,
    data,
  });
  return functionName === 'swapExactAmountIn' ? { swap: args[1] } : { [functionName]: args ?? [] };
}

/** Who a transaction pays, and how much of what. */
export function paymentOf({ to, amount, data = '0x' }) {
  const [payee, tokens] = ([SOLD, SILENT].includes(to) && readCall({ to, data }).transfer) || [];
  return payee ? { to: payee, amount: tokens, asset: to } : { to, amount, asset: 'native' };
}

/** Two tokens, of which the one that is sold acts as USDT does, a router between them, and the service that quotes it. A third token logs only in simulations. */
export class Market {
  /** What the one account holds at first. */
  opening;
  pricePercent;
  outage;
  #owner;
  #world;

  constructor(world, owner, allowance) {
    this.#world = world;
    this.#owner = owner;
    this.opening = { [SOLD]: 10_000n * UNIT, [BOUGHT]: 0n, [SILENT]: 10_000n * UNIT, allowance };
    [this.pricePercent, this.outage] = [new Spell(world.time), new Spell(world.time)];
  }

  #quote = (amount) => (amount * BigInt(this.pricePercent.value ?? 100)) / 100n;

  /** Changes `holdings` as the call would, or gives undefined if it reverts. */
  run(holdings, call) {
    const [to, owner] = [getAddress(call.to), this.#owner];
    if (![SOLD, BOUGHT, SILENT, ROUTER].includes(to)) return { returned: word(0), logs: [] };
    const asked = to === ROUTER && !call.data.startsWith('0xe3ead59e') ? {} : readCall(call);
    if (asked.decimals) return { returned: word(6), logs: [] };
    const balanceOf = (holder) => (holder === owner ? to : `${to} of ${holder}`);
    if (asked.balanceOf) return { returned: word(holdings[balanceOf(asked.balanceOf[0])] ?? 0n), logs: [] };
    if (asked.transfer) {
      const [payee, amount] = asked.transfer;
      holdings[to] -= amount;
      holdings[balanceOf(payee)] = (holdings[balanceOf(payee)] ?? 0n) + amount;
      return {
        returned: word(1),
        logs: to === SILENT && call.hash ? [] : [log(to, 'Transfer', owner, payee, amount)],
      };
    }
    if (asked.allowance) return { returned: word(holdings.allowance), logs: [] };
    if (asked.approve && (asked.approve[1] === 0n || holdings.allowance === 0n)) {
      holdings.allowance = asked.approve[1];
      return { returned: '0x', logs: [log(SOLD, 'Approval', owner, ROUTER, holdings.allowance)] };
    }
    const { fromAmount, toAmount } = asked.swap ?? {};
    if (!asked.swap || fromAmount > holdings.allowance || this.#quote(fromAmount) < toAmount)
      return undefined;
    const paid = this.#quote(fromAmount) - 1n;
    holdings.allowance -= fromAmount;
    holdings[SOLD] -= fromAmount;
    holdings[BOUGHT] += paid;
    const logs = [
      log(SOLD, 'Transfer', owner, ROUTER, fromAmount),
      log(BOUGHT, 'Transfer', ROUTER, owner, paid),
    ];
    return { returned: '0x', logs };
  }

  /** The service's side of HTTP. */
  fetch =
    (process) =>
    async (url, { json }) => {
      await process.clock.sleep(1 + this.#world.random.below(400));
      if (this.outage.value === 'silent') throw new Unreachable('it did not answer', true, 'ETIMEDOUT');
      const body = json ? this.#build(json) : this.#price(Object.fromEntries(url.searchParams));
      return {
        status: this.outage.value === 'busy' ? 429 : 200,
        headers: {},
        body: JSON.stringify(body),
        url,
      };
    };

  #price({ amount, network, version, side, includeContractMethods: contractMethod }) {
    const tokens = { srcToken: SOLD, srcDecimals: 6, destToken: BOUGHT, destDecimals: 6 };
    const amounts = { srcAmount: amount, destAmount: `${this.#quote(BigInt(amount))}`, partnerFee: 0 };
    const router = { contractAddress: ROUTER, tokenTransferProxy: ROUTER, contractMethod };
    return { priceRoute: { network: Number(network), version, side, ...tokens, ...amounts, ...router } };
  }

  #build({ priceRoute, slippage, destAmount }) {
    const quotedAmount = BigInt(priceRoute.destAmount);
    const least = BigInt(destAmount ?? (quotedAmount * BigInt(10_000 - slippage)) / 10_000n);
    const data = swapCalldata({
      ...{
        executor: ROUTER,
        metadata: word(0),
        beneficiary: this.#owner,
        partnerAndFee: 0n,
        permit: '0x',
        executorData: '0x',
      },
      ...{ srcToken: SOLD, destToken: BOUGHT, fromAmount: BigInt(priceRoute.srcAmount), quotedAmount },
      toAmount: this.outage.value === 'crooked' ? least / 2n : least,
    });
    return { to: ROUTER, value: '0', data };
  }
}
