import * as z from 'zod';
import { getBalance } from '../../operations/accounts.js';
import { getWalletCapabilities } from '../../operations/capabilities.js';
import { Asset } from '../../operations/fields.js';
import { spell } from '../../operations/flows-view.js';
import { invoke } from '../../operations/operation.js';
import { AccountAndChain, chooseLane } from '../choose.js';
import { defineCommand } from '../command.js';
import { fields } from '../render.js';

export const balanceCommands = [
  defineCommand({
    path: 'balance',
    summary: "Read an account's balance.",
    example: 'waybill balance --account <account-id> --chain eip155:1',
    input: z.strictObject({
      ...AccountAndChain,
      asset: Asset.default('native').describe("Or a token's name or address."),
    }),
    async run(cli, input) {
      const session = await cli.open('read');
      const lane = await chooseLane(session.engine, input);
      const value = await invoke(getBalance, session, { ...lane, asset: input.asset });
      const coin =
        value.asset === 'native' ? session.engine.driver(lane.chain).info.native.symbol : undefined;
      return {
        value,
        lines: [spell({ ...value, amount: value.balance, assetName: value.assetName ?? coin })],
      };
    },
  }),

  defineCommand({
    path: 'capabilities',
    summary: 'Show the chains that are on, and what is left of their daily limits.',
    example: 'waybill capabilities',
    input: z.strictObject({ account: getWalletCapabilities.input.shape.accountId }),
    async run(cli, { account }) {
      const value = await invoke(getWalletCapabilities, await cli.open('read'), { accountId: account });
      const lines = value.chains.flatMap(({ chain, name, nativeSymbol, assets, limits }) => [
        [chain, name] as const,
        [
          '',
          `assets: ${assets.map(({ asset, ...each }) => each.assetName ?? (asset === 'native' ? nativeSymbol : asset)).join(', ') || 'none'}`,
        ] as const,
        ...(limits?.last24Hours ?? []).map(
          ({
            accountId: id,
            asset,
            assetName = asset === 'native' ? nativeSymbol : asset,
            spent,
            remaining,
          }) => ['', `${id}: ${spent} ${assetName} spent, ${remaining} left`] as const,
        ),
      ]);
      return {
        value,
        lines: [
          value.frozen && 'The home is frozen.',
          lines.length === 0 && 'No chain is on. Configure one in config.toml.',
          ...fields(lines),
        ],
      };
    },
  }),
];
