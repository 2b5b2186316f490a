import * as z from 'zod';
import { erc20 } from '../../../chains/evm/erc20.js';
import { Chain } from '../../../chains/names.js';
import { chainIdOf } from '../../../config/tokens.js';
import { formatAmount } from '../../../core/amounts.js';
import { hasCode, invalidArgument } from '../../../core/errors.js';
import { AccountName, Asset } from '../../../core/fields.js';
import { getBalance } from '../../../tools/accounts.js';
import { accountAndChain, chainFor } from '../../../tools/implied.js';
import { type Context, defineTool } from '../../../tools/tool.js';
import { readerOf, readOn } from './context.js';
import { Address, CHAIN_ERRORS, optional, READ_ERRORS, READ_ONLY } from './fields.js';

function coinOf(context: Context, chain: string, address: string) {
  return readOn(context, chain, async (reads) => {
    const { symbol, decimals } = context.engine.driver(chain).info.native;
    const wei = await reads.balance(address);
    const balance = formatAmount(wei, decimals);
    return { address: address.toLowerCase(), balanceWei: `${wei}`, balance, symbol, chain };
  });
}

/** The wallet's tool resolves the asset. The amount is read again, so that `source` names the right node. */
async function ofAccount(context: Context, input: Required<z.output<typeof getBalance.input>>) {
  const found = await getBalance.run(context, input);
  if (!context.node?.has(input.chain)) return found;
  const { address, asset, decimals } = found;
  return readOn(context, input.chain, async (reads) => {
    const data = erc20.balanceOf(address);
    const isCoin = asset === 'native';
    const amount = isCoin ? await reads.balance(address) : await reads.call({ to: asset, data });
    // A node that is behind may not have the token yet.
    const baseUnits = typeof amount === 'string' ? BigInt(`0x0${amount.slice(2, 66)}`) : amount;
    return {
      ...found,
      balance: formatAmount(baseUnits, decimals),
      balanceBaseUnits: `${baseUnits}`,
      balanceWei: isCoin ? `${baseUnits}` : undefined,
      next: undefined,
    };
  });
}

export const getAnyBalance = defineTool({
  name: 'get_balance',
  description:
    "Read a balance at the latest block: the coin of any address, or an asset of one of the home's accounts. Give address or accountId.",
  input: z.strictObject({
    address: optional(Address, 'Any address.'),
    accountId: AccountName.optional(),
    chain: Chain.optional().describe("A name or a CAIP-2 id. By default the token's chain, or the only one."),
    asset: Asset.default('native').describe("With accountId: or a token's name or address."),
  }),
  ...READ_ONLY,
  errors: [...new Set([...READ_ERRORS, ...getBalance.errors])],
  async run(context, { address, accountId, chain, asset }) {
    if (address === undefined && accountId !== undefined)
      return ofAccount(context, { accountId, chain: chain ?? (await chainFor(context)), asset });
    if (address !== undefined && accountId === undefined && asset === 'native')
      return coinOf(context, chain ?? (await chainFor(context)), address);
    throw invalidArgument(
      'Give exactly one of address and accountId. An asset goes with accountId only.',
      "For a token's balance at any address, call its balanceOf with chain_call.",
    );
  },
});

export const walletInfo = defineTool({
  name: 'wallet_info',
  description: 'Read the address and balance of the account from which tx_propose and deploy_propose pay.',
  input: z.strictObject({}),
  ...READ_ONLY,
  errors: [...READ_ERRORS, 'account_not_found'],
  async run(context) {
    const { accountId, address, chain } = await accountAndChain(context);
    const note = 'This is public. No tool gives out a key.';
    return { ...(await coinOf(context, chain, address)), accountId, note };
  },
});

export const addressBook = defineTool({
  name: 'address_book',
  description:
    "Read the contracts and tokens that the operator has named on this chain, and its first block's hash.",
  input: z.strictObject({}),
  ...READ_ONLY,
  errors: CHAIN_ERRORS,
  async run(context) {
    const chain = await chainFor(context);
    const { reader } = await readerOf(context, chain);
    const tokens = context.engine.driver(chain).info.tokens ?? [];
    const named = [
      ...tokens.map(({ name, address }) => [name, address] as const),
      ...Object.entries(reader.addresses),
    ];
    // The names come from the settings, so they are returned even if no node answers.
    const seen = await readOn(context, chain, async ({ genesis }) => ({
      genesisHash: genesis ?? null,
    })).catch((error: unknown) => {
      if (hasCode(error, 'chain_unreachable')) return { genesisHash: null };
      throw error;
    });
    return {
      chainId: chainIdOf(chain),
      ...seen,
      addresses: Object.fromEntries(named.map(([name, address]) => [name, address.toLowerCase()])),
      note: 'These are the names in the settings. A contract that is not here may still exist.',
    };
  },
});
