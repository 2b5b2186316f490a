import type { ChainDriver } from '../../core/driver.js';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import { assetKey } from '../../core/intent.js';
import { assetRules, type Policy, type StatedPolicy, type UnpinnedToken } from '../../policy/policy.js';

type Drivers = Iterable<ChainDriver>;

async function readDecimals(
  drivers: ChainDriver[],
  { chain, address, field }: UnpinnedToken,
): Promise<number> {
  const driver = drivers.find(({ info }) => info.id === chain);
  const decimals = await driver
    ?.observe({}, async (view) => view.decimals?.(address))
    .catch((fault: unknown) => {
      const { code, message, hint, details } = toWaybillError(fault);
      const isToken = code !== 'unsupported_asset';
      throw new WaybillError(isToken ? code : 'invalid_config', {
        ...details,
        message: `${field} needs its token's decimals. ${message}`,
        hint: isToken ? 'Check the RPC URLs. A start reads them only the first time.' : hint,
      });
    });
  if (decimals !== undefined) return decimals;
  throw new WaybillError('invalid_config', {
    message: `${field} needs its token's decimals, and ${chain} has no RPC URL here.`,
    hint: 'Give the chain an rpc_url.',
  });
}

/** Gives each token that our table lacks its decimals: those that `earlier` has pinned, or else the chain's. */
export async function pinTokens(
  stated: StatedPolicy,
  drivers: Drivers,
  earlier?: Policy,
): Promise<StatedPolicy> {
  const { depths, unpinned = [] } = stated;
  const [rules, all] = [structuredClone(stated.rules), [...drivers]];
  await Promise.all(
    unpinned.map(async (token) => {
      const key = assetKey(token.address);
      const decimals =
        earlier?.chains[token.chain]?.assets?.[key]?.decimals ?? (await readDecimals(all, token));
      const assets = rules?.chains[token.chain]?.assets;
      if (assets) assets[key] = assetRules(token, decimals);
    }),
  );
  return { rules, depths };
}
