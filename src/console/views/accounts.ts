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
          hasBooks: engine.drivers.get(chain)?.info.family === 'evm',
          nextNonce: lane?.nextNonce,
          inFlight: lane?.signed.size ?? 0,
          drift: lane?.drift,
          lastError: lane?.signed.size ? engine.memory(lane).lastError?.message : undefined,
        };
      }),
    };
  });
}

/** The coin and every named token. An error is returned for display, so that the rest of the page still loads. */
export async function balancesOf(engine: Engine, accountId: string, chain: string) {
  const { native, tokens = [] } = engine.drivers.get(chain)?.info ?? {};
  const assets = [{ name: native?.symbol ?? '', address: 'native' }, ...tokens];
  const balances = assets.map(({ name, address }) =>
    readBalance(engine, accountId, chain, address).then(
      ({ baseUnits, decimals }) => ({ name, amount: formatAmount(baseUnits, decimals), fault: undefined }),
      (error: unknown) => ({ name, amount: undefined, fault: toWaybillError(error).message }),
    ),
  );
  return { balances: await Promise.all(balances) };
}

/** The chains that an account can pay on, and whose nodes give no usable answer now. */
export async function unreachableNodes(engine: Engine) {
  const accounts = await engine.read((state) => [...state.accounts.values()]);
  const usable = [...engine.drivers.values()].filter(({ info }) =>
    accounts.some((account) => signerOn(account, info)),
  );
  const faults = usable.map((driver) =>
    driver
      .observe({}, async () => [])
      .catch((error: unknown) => [
        { chain: driver.info.id, chainName: driver.info.name, fault: toWaybillError(error).message },
      ]),
  );
  return { unreachable: (await Promise.all(faults)).flat() };
}
