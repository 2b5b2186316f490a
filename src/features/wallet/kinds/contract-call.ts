import type { Hex } from 'viem';
import * as z from 'zod';
import { parseContract } from '../../../chains/evm/address.js';
import { decodeTokenCall } from '../../../chains/evm/erc20.js';
import { later } from '../../../chains/evm/execution.js';
import { Args, encodeCall, FunctionArgument, parseFunction } from '../../../chains/evm/functions.js';
import { initcodeHashOf } from '../../../chains/evm/initcode.js';
import { NATIVE_DECIMALS } from '../../../chains/evm/native.js';
import { readCode } from '../../../chains/evm/node.js';
import { asAddress } from '../../../chains/evm/tokens.js';
import { formatAmount, parseAmount } from '../../../core/amounts.js';
import { invalidArgument, WaybillError } from '../../../core/errors.js';
import type { Intent, Operation } from '../../../core/intent.js';
import { parseJson } from '../../../core/json.js';
import { LIMITS } from '../../../core/limits.js';
import { NOTHING_SIGNED } from '../../../core/next-step.js';
import { consult } from '../../../policy/kind-rules.js';
import { AmountArgument, defineEvmKind, hasOnlyNamedAssets } from '../../../tools/wallet-kind.js';
import { CALLS_A_CONTRACT, dryRunCode, listsItsValue } from './code.js';
import { AddressArgument, toleranceBps } from './shared.js';

function parseData(text = ''): string {
  if (text.length > 2 + 2 * LIMITS.calldataBytes)
    throw invalidArgument(`data is longer than ${LIMITS.calldataBytes} bytes.`);
  if (!/^0x[0-9a-fA-F]+$/.test(text) || text.length % 2 !== 0)
    throw invalidArgument('data is not 0x and one or more pairs of hex digits.');
  return text.toLowerCase();
}

function parseValue(text = '0') {
  const baseUnits = parseAmount(text, NATIVE_DECIMALS);
  return { amount: formatAmount(baseUnits, NATIVE_DECIMALS), amountBaseUnits: `${baseUnits}` };
}

const bytesIn = (data: string) => (data.length - 2) / 2;

const Data = z
  .string()
  .max(2 + 2 * LIMITS.calldataBytes)
  .describe('Hex: calldata for contract_call, creation code for deploy. Their amount is native.');

function callOf({ data, function: signature, args }: Partial<Operation>): {
  data: string;
  function?: string;
  args?: string;
} {
  if ((data === undefined) === (signature === undefined) || (args !== undefined && signature === undefined))
    throw invalidArgument('A contract_call needs either function, with its args, or data.');
  if (signature === undefined) return { data: parseData(data) };
  const given = parseJson(args ?? '[]');
  const call = encodeCall(parseFunction(signature), Array.isArray(given) ? given : []);
  return { ...call, data: parseData(call.data) };
}

/** The operator reads the function and its arguments, so they must be what is signed. */
function showsItsCall({ operation: { function: signature, args }, call }: Intent): boolean {
  try {
    return signature === undefined || callOf({ function: signature, args }).data === call.data;
  } catch {
    return false;
  }
}

export const contractCall = defineEvmKind({
  name: 'contract_call',
  args: z.strictObject({
    type: z.literal('contract_call'),
    to: AddressArgument,
    function: FunctionArgument.optional().describe('For contract_call, such as "deposit(uint256,address)".'),
    args: Args.optional().describe('For function: numbers in base units, lists and tuples as JSON.'),
    data: Data.optional(),
    amount: AmountArgument.optional(),
    toleranceBps,
  }),
  ...CALLS_A_CONTRACT,
  isSound: (intent) => listsItsValue(intent) && showsItsCall(intent),
  evm: {
    normalise: ({ type, to = '', amount, toleranceBps, ...call }, { chainId }) => ({
      type,
      to: parseContract(to, chainId, 'to'),
      ...callOf(call),
      ...parseValue(amount),
      ...(toleranceBps && { toleranceBps }),
    }),

    async draft(node, from, { to, data = '', amount, amountBaseUnits = '0', function: signature }) {
      const call = { to: asAddress(to), value: amountBaseUnits, data: data as Hex };
      const asked = decodeTokenCall(from, call);
      if (asked?.kind === 'transfer' && asked.to === asked.asset) {
        throw new WaybillError('reserved_recipient', {
          message: `This sends the token ${to} to its own contract, where it would be lost.`,
          hint: 'Check the recipient in the calldata.',
        });
      }
      return {
        call,
        description: signature
          ? `Call ${signature} of ${to} from ${from} on ${node.network.id}, with ${amount} native asset units.`
          : `Call ${to} from ${from} on ${node.network.id}, with ${bytesIn(data)} bytes of data that begin ${data.slice(0, 10)}, and ${amount} native asset units.`,
      };
    },

    async dryRun(node, signer, call, options) {
      const running = later(dryRunCode(node, signer, call, options));
      if ((await readCode(node, call.to)) !== '0x') return running;
      throw new WaybillError('simulation_failed', {
        message: `${call.to} has no code on ${node.network.id}, so a call to it would do nothing.`,
        hint: [NOTHING_SIGNED, 'Check the address and the chain.'],
      });
    },
  },
});

export const deploy = defineEvmKind({
  name: 'deploy',
  args: z.strictObject({
    type: z.literal('deploy'),
    data: Data,
    amount: AmountArgument.optional(),
    gas: z.string().max(10).optional().describe('For deploy: a gas limit in place of the estimate.'),
  }),
  risk: 'arbitrary',
  judge: (_, rules, hasOperator) =>
    rules?.allowDeploys ? undefined : consult(hasOperator, 'allow_deploys', 'No rule allows a deploy.'),
  isAllowable: ({ allowDeploys }) => allowDeploys === true,
  // A new contract holds no allowance, so it can take only the coin that it is sent.
  trustsPartial: hasOnlyNamedAssets,
  isSound: listsItsValue,
  gatedCode: ({ data = '' }) => (/^0x([0-9a-f]{2})+$/.test(data) ? initcodeHashOf(data) : undefined),
  evm: {
    normalise({ type, data, amount, gas }) {
      if (gas !== undefined && !/^[1-9]\d{0,9}$/.test(gas))
        throw invalidArgument('gas is not a positive whole number.');
      return { type, data: parseData(data), ...parseValue(amount), ...(gas && { gas }) };
    },

    draft: async (node, from, { data = '', amount, amountBaseUnits = '0', gas }) => ({
      call: { value: amountBaseUnits, data: data as Hex, ...(gas && { gas }) },
      description: `Deploy a contract from ${from} on ${node.network.id}, with ${bytesIn(data)} bytes of code and ${amount} native asset units.`,
    }),

    dryRun: dryRunCode,
  },
});
