import { mainAddress, owns, signerOn } from '../../core/account.js';
import { formatAmount } from '../../core/amounts.js';
import { toWaybillError } from '../../core/errors.js';
import { type Engine, readBalance, type State } from '../../engine/index.js';

/** Each account on each chain that it has used or can use. */
export function accountsView(engine: Engine, state: State) {
  return [...state.accounts.values()].map((account) => {
    const used = [...state.lanes.values()].filter((lane) => owns(account, lane));
    const usable = [...engine.drivers.values()].filter(({ info }) => signerOn(account, info) !== undefined);
    const chains = new Set([...usable.map(({ info }) => info.id), ...used.map(({ chain }) => chain)]);
    return {
      accountId: account.accountId,
      label: account.label,
      address: mainAddress(account),
      lanes: [...chains].map((chain) => {
        const lane = used.find((each) => each.chain === chain);
        return {
          chain,
          chainName: engine.drivers.get(chain)?.info.name,
          nextNonce: lane?.nextNonce,
          inFlight: lane?.signed.size ?? 0,
          drift: lane?.drift,
          lastError: lane?.signed.size ? engine.memory(lane).lastError?.message : undefined,
        };
      }),
    };
  });
}

/** If the node is down, its error is returned for display, so that the page still loads. */
export async function nativeBalance(engine: Engine, accountId: string, chain: string) {
  try {
    const { baseUnits, decimals } = await readBalance(engine, accountId, chain, 'native');
    return { sum: `${formatAmount(baseUnits, decimals)} ${engine.driver(chain).info.native.symbol}` };
  } catch (error) {
    return { fault: toWaybillError(error).message };
  }
}
