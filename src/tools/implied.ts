import { signerOn } from '../core/account.js';
import { WaybillError } from '../core/errors.js';
import { accountOf, addressOn } from '../engine/index.js';
import { isChainOn } from '../policy/policy.js';
import type { Context } from './tool.js';

function sole<T>(all: T[], what: 'account' | 'chain', whenNone: WaybillError): T {
  const [only, other] = all;
  if (only === undefined) throw whenNone;
  if (other === undefined) return only;
  throw new WaybillError('binding_required', {
    message: `This home has ${all.length} ${what}s, and nothing says which to use.`,
    hint: `Ask the operator for a connect token made with \`waybill token create NAME --${what} …\`.`,
  });
}

/** The connect token's chain, or else the only one that wallets can pay on. */
export async function chainFor({ engine, token }: Context): Promise<string> {
  if (token?.chain !== undefined) return engine.driver(token.chain).info.id;
  const chains = await engine.read(({ policy }) =>
    [...engine.drivers.values()].filter(({ info }) => !info.boundKeysOnly && isChainOn(policy, info.id)),
  );
  const none = new WaybillError('unsupported_chain', {
    message: 'No chain is on.',
    hint: 'The operator adds one in config.toml.',
  });
  return sole(chains, 'chain', none).info.id;
}

/** The connect token's account and chain, or the only ones there are. */
export async function accountAndChain(context: Context) {
  const { engine, token } = context;
  const chain = await chainFor(context);
  const { info } = engine.driver(chain);
  const account = await engine.read((state) => {
    if (token?.accountId !== undefined) return accountOf(state, token.accountId);
    const none = new WaybillError('account_not_found', {
      message: `This home has no account on ${chain}.`,
      hint: 'The operator makes one with `waybill account create`.',
    });
    const usable = [...state.accounts.values()].filter((each) => signerOn(each, info) !== undefined);
    return sole(usable, 'account', none);
  });
  return { account, accountId: account.accountId, address: addressOn(account, info), chain };
}
