import * as z from 'zod';
import type { Account } from '../core/account.js';
import { formatAmount } from '../core/amounts.js';
import { Asset } from '../core/fields.js';
import type { Secret } from '../custody/secret.js';
import { addAccount, readBalance } from '../engine/index.js';
import { wallets } from '../queries/accounts-view.js';
import { READS_WORLD } from './annotations.js';
import { assertChainOn, choosePlace } from './implied.js';
import { type Context, defineTool } from './tool.js';
import { AccountArgument, ChainArgument, payingTool } from './wallet-kind.js';

/** Someone who has just switched servers would otherwise fund a new wallet and wonder where the old one went. */
export async function oldWalletNotice({ engine, oldWalletFile }: Context): Promise<string | undefined> {
  if (!oldWalletFile || (await engine.read((state) => wallets(state).length > 0))) return undefined;
  return `mcp-wallet's wallet file exists at ${oldWalletFile}, and its accounts are not in this vault. Its format cannot be read: the operator brings each one over by giving its mnemonic to \`waybill account import\`.`;
}

export async function createAccount(
  context: Context,
  label = 'wallet',
  onlyCopy?: true,
): Promise<{ account: Account; secret: Secret; notice?: string }> {
  const notice = await oldWalletNotice(context);
  if (notice) context.engine.parts.report(notice);
  const secret = (await import('../custody/secret.js')).newMnemonic();
  const details = { label, origin: 'created', shared: false, onlyCopy } as const;
  return { account: await addAccount(context.engine, context.actor, secret, details), secret, notice };
}

export const getBalance = defineTool({
  name: 'get_balance',
  description: "Read an account's latest balance.",
  input: z.strictObject({
    accountId: AccountArgument,
    chain: ChainArgument,
    asset: Asset.default('native').describe("Or a token's name or address."),
  }),
  annotations: READS_WORLD,
  connectTokens: 'all',
  errors: [
    'account_not_found',
    'unsupported_chain',
    'unsupported_asset',
    'invalid_address',
    'chain_unreachable',
    'chain_id_mismatch',
    'history_mismatch',
  ],
  async run(context, { asset, ...given }) {
    const { engine, token } = context;
    const { accountId, chain } = await choosePlace(context, given);
    await assertChainOn(context, chain);
    const { address, baseUnits, decimals, ...named } = await readBalance(engine, accountId, chain, asset);
    const next =
      baseUnits > 0n ? `To pay, call ${payingTool(context)}.` : 'Fund this address before paying from it.';
    return {
      accountId,
      chain,
      asset: named.asset ?? asset,
      assetName: named.assetName,
      address,
      balance: formatAmount(baseUnits, decimals),
      balanceBaseUnits: `${baseUnits}`,
      decimals,
      next: token?.readOnly ? 'This connect token can only read.' : next,
    };
  },
});
