import * as z from 'zod';
import { reaches } from '../../../access/connect-token.js';
import { type Account, signerOn } from '../../../core/account.js';
import type { ChainInfo } from '../../../core/driver.js';
import { AccountName } from '../../../core/fields.js';
import { assetKey } from '../../../core/intent.js';
import { LIMITS } from '../../../core/limits.js';
import { accountOf, type State } from '../../../engine/index.js';
import { FEES } from '../../../policy/fees.js';
import { type ChainRules, isChainOn } from '../../../policy/policy.js';
import { budgetView } from '../../../queries/connect-tokens-view.js';
import { dailyLimitView, dollarsView, rulesView } from '../../../queries/limits-view.js';
import { dollarUsage, longerUsage } from '../../../queries/longer-limits.js';
import { READS_HOME } from '../../../tools/annotations.js';
import { defineTool } from '../../../tools/tool.js';
import { payingTool } from '../../../tools/wallet-kind.js';
import { typesOn } from './operation.js';

function spentToday(state: State, info: ChainInfo, rules: ChainRules, accounts: Account[], nowMs: number) {
  return Object.entries(rules.assets ?? {}).flatMap(([asset, { name, perDay, decimals }]) =>
    accounts.flatMap((account) => {
      const [{ accountId }, address] = [account, signerOn(account, info)];
      if (perDay === undefined || address === undefined) return [];
      const spent = state.spending.spent({ chain: info.id, address, asset }, nowMs);
      return { accountId, asset, assetName: name, ...dailyLimitView(spent, perDay, decimals) };
    }),
  );
}

function feesToday(
  state: State,
  info: ChainInfo,
  { feesPerDay, feeDecimals }: ChainRules,
  accounts: Account[],
  nowMs: number,
) {
  return accounts.flatMap((account) => {
    const address = signerOn(account, info);
    if (feesPerDay === undefined || address === undefined) return [];
    const spent = state.spending.spent({ chain: info.id, address, asset: FEES }, nowMs);
    return { accountId: account.accountId, ...dailyLimitView(spent, feesPerDay, feeDecimals) };
  });
}

/** The policy's `assets` if it lists any. Otherwise the coin and the named tokens, though any token can be paid by address. */
function assetsOn(
  { native, tokens = [] }: ChainInfo,
  rules: ChainRules | undefined,
): { asset: string; assetName?: string; decimals?: number }[] {
  const named = tokens.map(({ name, address, decimals }) => ({ asset: address, assetName: name, decimals }));
  if (!rules?.assets) return [{ asset: 'native', decimals: native.decimals }, ...named];
  return Object.entries(rules.assets).map(([key, { decimals }]) => ({
    asset: key,
    ...named.find(({ asset }) => assetKey(asset) === key),
    decimals,
  }));
}

function chainView(state: State, info: ChainInfo, accounts: Account[], nowMs: number) {
  const rules = state.policy.chains[info.id];
  const longer = accounts.flatMap((account) => {
    const address = signerOn(account, info);
    return address === undefined
      ? []
      : longerUsage(state, info.id, address, nowMs).map((usage) => ({
          accountId: account.accountId,
          ...usage,
        }));
  });
  return {
    chain: info.id,
    family: info.family,
    name: info.name,
    nativeSymbol: info.native.symbol,
    assets: assetsOn(info, rules),
    anyTokenByAddress: !rules?.assets,
    operations: ['get_balance', 'simulate_transaction', 'execute_transaction', 'get_transaction_status'],
    transactionTypes: typesOn(state, info),
    // A contract can be paid if it is listed, or else with the operator's approval.
    contractRecipients: Boolean(
      rules?.recipients?.length ||
        rules?.contractRecipients?.length ||
        state.payees.byName.size ||
        state.operators.size,
    ),
    preflight: { required: true, completeness: 'complete', executionRevalidation: true },
    confirmations: state.depthsOn(info.id).confirmations,
    limits: rules && {
      ...rulesView(rules),
      last24Hours: spentToday(state, info, rules, accounts, nowMs),
      feesLast24Hours: feesToday(state, info, rules, accounts, nowMs),
      longerPeriods: longer.length > 0 ? longer : undefined,
    },
  };
}

export type ChainView = ReturnType<typeof chainView>;

export const getWalletCapabilities = defineTool({
  name: 'get_wallet_capabilities',
  description:
    "List the chains, assets and operations on offer, with the policy's limits and what is left of them. Anything not listed is refused.",
  input: z.strictObject({
    accountId: AccountName.optional().describe(`Default: the first ${LIMITS.pageSize}.`),
  }),
  annotations: READS_HOME,
  connectTokens: 'all',
  errors: ['account_not_found'],
  run: (context, { accountId = context.token?.accountId }) =>
    context.engine.read((state) => {
      const { engine, token } = context;
      const accounts =
        accountId === undefined
          ? [...state.accounts.values()].slice(0, LIMITS.pageSize)
          : [accountOf(state, accountId)];
      const chains = [...engine.drivers.values()]
        .filter(
          ({ info }) =>
            !info.boundKeysOnly && isChainOn(state.policy, info.id) && reaches(token, { chain: info.id }),
        )
        .map(({ info }) => chainView(state, info, accounts, engine.clock.now()));
      const offered =
        chains.length > 0
          ? `Pass a listed chain to get_balance or ${payingTool(context)}.${accountId === undefined && state.accounts.size > accounts.length ? ` What is left is shown for the first ${accounts.length} accounts: pass accountId for another.` : ''}`
          : 'No chain is on. Ask the operator to configure one.';
      return {
        chains,
        dollars: state.policy.dollars && {
          ...dollarsView(state.policy.dollars),
          usage: dollarUsage(state, engine.clock.now()),
        },
        connectToken: token && { ...token, budget: budgetView(state, token, engine.clock.now()) },
        frozen: state.frozen !== undefined,
        next: state.frozen
          ? 'The home is frozen: nothing new is signed until the operator unfreezes it.'
          : offered,
      };
    }),
});
