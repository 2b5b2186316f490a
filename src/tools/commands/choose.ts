import type * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { Chain, Id } from '../../core/fields.js';
import type { Engine } from '../../engine/index.js';
import { wallets } from '../../queries/accounts-view.js';

export const AccountAndChain = {
  account: Id.optional().describe('The account id. Needed only when there are several.'),
  chain: Chain.optional().describe('CAIP-2, such as eip155:1. Needed only when several are configured.'),
};

function theOnly(choices: string[], noun: string, remedy: string): string {
  const [only, ...others] = choices;
  if (only !== undefined && others.length === 0) return only;
  throw new WaybillError('invalid_arguments', {
    message:
      only === undefined ? `There is no ${noun}.` : `There are several of these, so --${noun} is needed.`,
    hint: only === undefined ? remedy : `Choose from: ${choices.slice(0, 20).join(', ')}.`,
  });
}

/** With nothing named, the choice is among wallets. A key that is bound to a chain needs no `--chain`. */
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
