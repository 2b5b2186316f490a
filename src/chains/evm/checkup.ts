import { serializeTransaction } from 'viem/utils';
import { NodeFault, orUndefined, RpcError } from '../rpc/faults.js';
import { NOBODY } from './address.js';
import { coinBalance, runBlock } from './block-run.js';
import type { CallData } from './call.js';
import { execute } from './execution.js';
import { quoteFees, readGasPrices } from './fees.js';
import { gasLimit } from './gas.js';
import { assertServesReceipts } from './logs.js';
import { type Node, readCode, readHeader } from './node.js';
import { readAccount } from './preflight.js';
import { Data } from './schemas.js';

/**
 * Sends two transactions that no chain could accept. A node gives each a different error, and a gateway that bars sending
 * does not. The made-up signature is that of an address for which nobody has a key, and nobody has so much coin.
 */
async function assertTakesSends({ endpoint, network: { chainId } }: Node): Promise<void> {
  const fields = { chainId, to: NOBODY, value: 2n ** 200n, gas: 21_000n, gasPrice: 1n } as const;
  const half = `0x${'2'.repeat(64)}` as const;
  const unfunded = serializeTransaction({ ...fields, type: 'legacy' }, { r: half, s: half, v: 27n });
  const refusals: RpcError[] = [];
  for (const bytes of ['0x00', unfunded]) {
    const fault = await endpoint.write('eth_sendRawTransaction', [bytes]).catch((thrown: unknown) => thrown);
    if (!(fault instanceof NodeFault)) return;
    if (!(fault instanceof RpcError) || fault.lacksMethod) throw fault;
    refusals.push(fault);
  }
  if (new Set(refusals.map(({ wording }) => wording)).size === 1)
    throw new NodeFault(`it gives every one the same answer: ${refusals[0]?.message}`);
}

/** Makes the calls that a payment does, with no key. Throws if one fails, and tells which of the others the node lacks. */
export async function checkUp(node: Node): Promise<{ simulates: boolean; tellsFinality: boolean }> {
  const { endpoint } = node;
  const step: CallData = { to: NOBODY, value: '0', data: '0x' };
  const needs = (what: string, work: Promise<unknown>) =>
    work.catch((fault: unknown) => {
      throw fault instanceof NodeFault ? new NodeFault(`it cannot ${what}: ${fault.message}`) : fault;
    });
  const priced = async () => {
    const [gas, prices] = await Promise.all([gasLimit(node, NOBODY, step), readGasPrices(node)]);
    return quoteFees(node, { ...step, gas: `${gas}` }, prices);
  };
  await Promise.all([
    needs('read an account', Promise.all([readAccount(node, NOBODY, '0'), readCode(node, NOBODY)])),
    needs('run a call', execute(node, 'eth_call', Data, NOBODY, step)),
    needs('price a transaction', priced()),
  ]);
  await needs('take a transaction', assertTakesSends(node));
  const receipts = assertServesReceipts(node).catch((fault: unknown) => {
    // geth says this of an unknown hash while it builds its index, and shows new receipts meanwhile.
    if (!(fault instanceof RpcError && fault.says(/indexing/))) throw fault;
  });
  await needs('follow a transaction', receipts);
  const [run, final] = await Promise.all([
    runBlock(node, NOBODY, [], [coinBalance(NOBODY)]),
    orUndefined(readHeader(endpoint, 'finalized')),
  ]);
  return { simulates: run !== undefined, tellsFinality: Boolean(final) };
}
