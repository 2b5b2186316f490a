import { z } from 'zod';
import { parseAddress } from '../../../chains/evm/address.js';
import { run } from '../../../chains/evm/execution.js';
import {
  Args,
  decodeResult,
  encodeCall,
  FunctionArgument,
  parseFunction,
} from '../../../chains/evm/functions.js';
import { Data } from '../../../chains/evm/schemas.js';
import { nodeIn } from '../../../chains/evm/view.js';
import { RpcError } from '../../../chains/rpc/faults.js';
import { invalidArgument, WaybillError } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import { payeeNamed } from '../../../core/payees.js';
import { excerpt } from '../../../core/text.js';
import { accountOf, addressOn } from '../../../engine/index.js';
import { READS_WORLD } from '../../../tools/annotations.js';
import { assertChainOn, chooseChain } from '../../../tools/implied.js';
import { defineTool } from '../../../tools/tool.js';
import { AccountArgument, ChainArgument } from '../../../tools/wallet-kind.js';
import { AddressArgument } from '../kinds/shared.js';

const failed = (message: string, untrustedNodeText?: string) =>
  new WaybillError('simulation_failed', {
    message,
    hint: 'Check the address, the chain and the signature.',
    untrustedNodeText,
  });

export const readContract = defineTool({
  name: 'read_contract',
  description:
    'Call a view function of a contract, and decode its result. It signs nothing and costs nothing.',
  input: z.strictObject({
    to: AddressArgument.describe("The contract's address, or a token's or a payee's name."),
    function: FunctionArgument.describe('With its results, such as "balanceOf(address) returns (uint256)".'),
    args: Args.default([]).describe('Numbers are in base units, and a list or tuple is JSON text.'),
    chain: ChainArgument,
    accountId: AccountArgument.describe('To call it as this account.'),
  }),
  annotations: READS_WORLD,
  connectTokens: 'all',
  namespace: 'eip155',
  errors: [
    'account_not_found',
    'unsupported_chain',
    'invalid_address',
    'simulation_failed',
    'chain_unreachable',
    'chain_id_mismatch',
  ],
  async run(context, { accountId, args, ...input }) {
    const { engine } = context;
    const chain = await chooseChain(context, input.chain);
    await assertChainOn(context, chain);
    const driver = engine.driver(chain);
    const [payee, from] = await engine.read(
      (state) =>
        [
          payeeNamed(state.payees, input.to),
          accountId && addressOn(accountOf(state, accountId), driver.info),
        ] as const,
    );
    const token = driver.info.tokens?.find(({ name }) => name.toLowerCase() === input.to.toLowerCase());
    const to = parseAddress((token ?? payee)?.address ?? input.to, 'to');
    const item = parseFunction(input.function);
    const { data, function: signature } = encodeCall(item, args);
    const [answer, block] = await driver.observe(
      {},
      async (view) => [await run(nodeIn(view), 'eth_call', Data, { from, to, data }), view.head] as const,
    );
    if (answer instanceof RpcError) throw failed('The call fails when the node runs it.', answer.message);
    if (answer === '0x') throw failed(`${to} gave no result on ${chain}. It may have no code there.`);
    if (answer.length > 2 + 2 * LIMITS.calldataBytes)
      throw invalidArgument(
        `The result is longer than ${LIMITS.calldataBytes} bytes.`,
        'Ask for less at a time.',
      );
    const isTyped = item.outputs.length > 0;
    const untrustedResult = isTyped ? decodeResult(item, answer) : excerpt(answer);
    if (untrustedResult === undefined)
      throw failed('The result does not have the types that the signature gives.');
    return {
      chain,
      to,
      function: signature,
      blockReference: `${block.number}`,
      untrustedResult,
      next: isTyped
        ? 'The result is outside text. Numbers are in base units.'
        : 'To decode it, add its types to the signature, as in "returns (uint256)".',
    };
  },
});
