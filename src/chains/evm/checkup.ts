import { serializeTransaction } from 'viem/utils';
import { NodeFault, orUndefined, RpcError } from '../rpc/faults.js';
import { NOBODY } from './address.js';
import { coinBalance, runBlock } from './block-run.js';
import type { Step } from './codec.js';
import { execute } from './execution.js';
import { quoteFees, readGasPrices } from './fees.js';
import { gasLimit } from './gas.js';
import { type Node, readCode, readHeader } from './node.js';
import { readAccount } from './preflight.js';
import { Data, Receipt } from './schemas.js';

const INVALID_PARAMS = -32602;
const NO_HASH = `0x${'0'.repeat(64)}` as const;

/** Offers two things that no chain could accept. A node finds a different fault in each, and a gateway that bars sending does not. */
async function assertTakesSends({ endpoint, network: { chainId } }: Node): Promise<void> {
  const fields = { chainId, to: NOBODY, gas: 21_000n, gasPrice: 1n, type: 'legacy' } as const;
  // The first half of a signature is never above the order of the curve.
  const noSignature = { r: `0x${'f'.repeat(64)}`, s: '0x01', v: 27n } as const;
  const said: string[] = [];
  for (const bytes of ['0x00', serializeTransaction(fields, noSignature)]) {
    const fault = await endpoint.write('eth_sendRawTransaction', [bytes]).catch((thrown: unknown) => thrown);
    if (fault instanceof NodeFault && (!(fault instanceof RpcError) || fault.lacksMethod)) throw fault;
    if (!(fault instanceof RpcError) || fault.code === INVALID_PARAMS) return;
    said.push(fault.message);
  }
  if (said[0] === said[1]) throw new NodeFault(said[0]);
}

/** Makes the calls that a payment does, with no key. Throws if one fails, and tells which of the others the node lacks. */
export async function checkUp(node: Node): Promise<{ simulates: boolean; tellsFinality: boolean }> {
  const { endpoint } = node;
  const step: Step = { to: NOBODY, value: '0', data: '0x' };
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
  await needs(
    'follow a transaction',
    endpoint.read(Receipt.nullable(), 'eth_getTransactionReceipt', NO_HASH).catch((fault: unknown) => {
      // geth says this of an unknown hash while it builds its index, and shows new receipts meanwhile.
      if (!(fault instanceof RpcError && fault.says(/indexing/))) throw fault;
    }),
  );
  const [run, final] = await Promise.all([
    runBlock(node, NOBODY, [], [coinBalance(NOBODY)]),
    orUndefined(readHeader(endpoint, 'finalized')),
  ]);
  return { simulates: run !== undefined, tellsFinality: Boolean(final) };
}
