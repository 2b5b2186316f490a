import type * as z from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { Chain, Id } from '../../core/fields.js';
import type { Engine } from '../../engine/index.js';
import { wallets } from '../../queries/accounts-view.js';

export const AccountAndChain = {
  account: Id.optional().describe('The account id. Needed only when there are several.'),
  chain: Chain.optional().describe('CAIP-2, such as eip155:1. Needed only when several are configured.'),
};

function theOnly(choices: string[], noun: string, remedy: string): string {
  const [only, ...others] = choices;
  if (only === undefined) throw invalidArgument(`There is no ${noun}.`, remedy);
  if (others.length === 0) return only;
  const hint = `Choose from: ${choices.slice(0, 20).join(', ')}.`;
  throw invalidArgument(`There are several of these, so --${noun} is needed.`, hint);
}

/** Defaults to the only wallet, and to the chain that the account is bound to or else the only one configured. */
export async function chooseLane(engine: Engine, input: z.infer<z.ZodObject<typeof AccountAndChain>>) {
  const accountId =
    input.account ??
    theOnly(
      await engine.read((state) => wallets(state).map((each) => each.accountId)),
      'account',
      'Make one with `waybill account create`.',
    );
  const bound = await engine.read((state) => state.accounts.get(accountId)?.binding?.chain);
  const chains = [...engine.drivers.values()].flatMap(({ info }) => (info.boundKeysOnly ? [] : info.id));
  return {
    accountId,
    chain: input.chain ?? bound ?? theOnly(chains, 'chain', 'Configure one in config.toml.'),
  };
}
