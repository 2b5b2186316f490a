import { z } from 'zod';
import { parseAddress } from '../../../chains/evm/address.js';
import { FunctionArgument } from '../../../chains/evm/functions.js';
import { formatAmount } from '../../../core/amounts.js';
import { invalidArgument } from '../../../core/errors.js';
import { Asset } from '../../../core/fields.js';
import { spell } from '../../../queries/amounts-view.js';
import { getBalance } from '../../../tools/accounts.js';
import { AccountAndChain, chooseLane } from '../../../tools/commands/choose.js';
import { defineCommand } from '../../../tools/commands/command.js';
import { SendFlags, send, WriteFlags } from '../../../tools/commands/send.js';
import { assetAndAmount, assetNamed, inWholeUnits } from '../../../tools/commands/units.js';
import { invoke } from '../../../tools/tool.js';
import { readContract } from '../tools/read-contract.js';

const Text = z.string().max(128);
const Call = {
  to: Text.describe("The contract's address."),
  function: FunctionArgument.describe('Its signature.'),
  args: z
    .array(z.string())
    .default([])
    .describe('Numbers are in base units, and a list or tuple is JSON. Put -- before a negative number.'),
  ...AccountAndChain,
};
const spender = Text.describe('The address that may take the tokens.');

export const contractCommands = [
  defineCommand({
    path: 'contract call',
    summary: "Simulate a call of a contract's function, ask, send it and wait for its outcome.",
    example:
      'waybill contract call <address> "deposit(uint256,address)" 1000000 <owner> --idempotency-key deposit-1',
    input: z.strictObject({
      ...Call,
      amount: Text.optional().describe('Coin to send with it, with its unit, such as 0.25ETH.'),
      ...WriteFlags,
      ...SendFlags,
    }),
    positional: ['to', 'function', 'args'],
    run: (cli, input) =>
      send(cli, input, (info) => ({
        type: 'contract_call',
        to: input.to,
        function: input.function,
        args: JSON.stringify(input.args),
        ...(input.amount !== undefined && { amount: inWholeUnits(input.amount, info, '--amount') }),
      })),
  }),
  defineCommand({
    path: 'contract read',
    summary: 'Call a view function, and decode its result.',
    example: 'waybill contract read USDC "balanceOf(address) returns (uint256)" <owner>',
    input: z.strictObject({
      ...Call,
      to: readContract.input.shape.to,
      account: readContract.input.shape.accountId,
    }),
    positional: ['to', 'function', 'args'],
    async run(cli, { account, ...input }) {
      const value = await invoke(readContract, await cli.open('read'), { ...input, accountId: account });
      const { untrustedResult: result } = value;
      return {
        value,
        lines: typeof result === 'string' ? [result] : JSON.stringify(result, null, 2).split('\n'),
      };
    },
  }),
  defineCommand({
    path: 'allowance set',
    summary:
      'Let a spender take up to an amount of a token, in place of any earlier allowance. An amount of 0 revokes it.',
    example: 'waybill allowance set --spender <address> --amount 250USDC',
    input: z.strictObject({
      spender,
      amount: Text.describe('With its unit, such as 250USDC. A token with no name takes 250tokens.'),
      asset: Asset.optional().describe(
        "A token's name or address. Needed only when the unit does not name it.",
      ),
      ...AccountAndChain,
      ...WriteFlags,
      ...SendFlags,
    }),
    run: (cli, input) =>
      send(cli, input, (info) => {
        const amount = input.amount === '0' ? '0tokens' : input.amount;
        return { type: 'approve', spender: input.spender, ...assetAndAmount(amount, input.asset, info) };
      }),
  }),
  defineCommand({
    path: 'allowance show',
    summary: 'Read how much of a token a spender may still take.',
    example: 'waybill allowance show --spender <address> --asset USDC',
    input: z.strictObject({
      spender,
      asset: Asset.describe("A token's name or address."),
      ...AccountAndChain,
    }),
    async run(cli, input) {
      const session = await cli.open('read');
      const lane = await chooseLane(session, input);
      const asked = assetNamed(input.asset, session.engine.driver(lane.chain).info);
      if (asked === 'native')
        throw invalidArgument('The native coin has no allowances.', "Give a token's name or address.");
      const { address, asset, assetName, decimals } = await invoke(getBalance, session, {
        ...lane,
        asset: asked,
      });
      const spender = parseAddress(input.spender, '--spender');
      const call = {
        to: asset,
        function: 'allowance(address,address) returns (uint256)',
        args: [address, spender],
      };
      const amountBaseUnits = `${(await invoke(readContract, session, { ...call, chain: lane.chain })).untrustedResult}`;
      const value = {
        ...lane,
        spender,
        asset,
        assetName,
        amount: formatAmount(amountBaseUnits, decimals),
        amountBaseUnits,
      };
      return { value, lines: [spell(value)] };
    },
  }),
];
