import * as z from 'zod';
import { Asset } from '../../../core/fields.js';
import { spell } from '../../../queries/amounts-view.js';
import { boundSettings } from '../../../queries/limits-view.js';
import { usageText } from '../../../queries/longer-limits.js';
import { getBalance } from '../../../tools/accounts.js';
import { AccountAndChain, chooseLane } from '../../../tools/commands/choose.js';
import { defineCommand } from '../../../tools/commands/command.js';
import { fields } from '../../../tools/commands/render.js';
import { assetNamed } from '../../../tools/commands/units.js';
import { invoke } from '../../../tools/tool.js';
import { type ChainView, getWalletCapabilities } from '../tools/capabilities.js';

function boundsText(unit: string, bounds: Parameters<typeof boundSettings>[0]): string | false {
  const settings = boundSettings(bounds).map((setting) => setting.join(' '));
  return settings.length > 0 && `${unit}: ${settings.join(', ')}`;
}

function chainRows({ chain, name, nativeSymbol, assets, limits }: ChainView) {
  const unitOf = (asset: string, assetName?: string) =>
    assetName ?? (asset === 'native' ? nativeSymbol : asset);
  const details = [
    `assets: ${assets.map(({ asset, assetName }) => unitOf(asset, assetName)).join(', ') || 'none'}`,
    ...Object.entries(limits?.assets ?? {}).map(([asset, bounds]) => boundsText(unitOf(asset), bounds)),
    limits?.maxFee && `max_fee ${limits.maxFee} ${nativeSymbol}`,
    limits?.feesPerDay && `fees_per_day ${limits.feesPerDay} ${nativeSymbol}`,
    ...(limits?.last24Hours ?? []).map(
      ({ accountId, asset, assetName, spent, remaining }) =>
        `${accountId}: ${spent} ${unitOf(asset, assetName)} spent, ${remaining} left`,
    ),
    ...(limits?.longerPeriods ?? []).map(
      (each) => `${each.accountId}: ${usageText(each, unitOf(each.asset, each.assetName))}`,
    ),
    ...(limits?.feesLast24Hours ?? []).map(
      ({ accountId, spent, remaining }) =>
        `${accountId}: ${spent} ${nativeSymbol} in fees, ${remaining} left`,
    ),
  ];
  return [[chain, name] as const, ...details.map((detail) => ['', detail] as const)];
}

export const balanceCommands = [
  defineCommand({
    path: 'balance',
    summary: "Read an account's balance.",
    example: 'waybill balance --account <account-id> --chain eip155:1',
    input: z.strictObject({
      ...AccountAndChain,
      asset: Asset.default('native').describe("The coin's symbol, or a token's name or address."),
    }),
    async run(cli, input) {
      const session = await cli.open('read');
      const lane = await chooseLane(session, input);
      const { info } = session.engine.driver(lane.chain);
      const value = await invoke(getBalance, session, { ...lane, asset: assetNamed(input.asset, info) });
      const coin = value.asset === 'native' ? info.native.symbol : undefined;
      const assetName = value.assetName ?? coin;
      return { value, lines: [spell({ ...value, amount: value.balance, assetName })] };
    },
  }),

  defineCommand({
    path: 'capabilities',
    summary: 'Show the chains that are on, their limits, and what is left of the daily ones.',
    example: 'waybill capabilities',
    input: z.strictObject({ account: getWalletCapabilities.input.shape.accountId }),
    async run(cli, { account }) {
      const value = await invoke(getWalletCapabilities, await cli.open('read'), { accountId: account });
      const lines = value.chains.flatMap(chainRows);
      const { dollars } = value;
      return {
        value,
        lines: [
          value.frozen && 'The home is frozen.',
          lines.length === 0 && 'No chain is on. Configure one in config.toml.',
          ...fields(lines),
          dollars && boundsText('dollars, on all chains', dollars),
          ...(dollars?.usage ?? []).map((each) => usageText(each, 'dollars')),
        ],
      };
    },
  }),
];
