import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { type Anvil, startAnvil } from '../../../chains/evm/anvil.js';
import type { Node } from '../../../chains/evm/node.js';
import { quantity } from '../../../chains/evm/schemas.js';
import { toWaybillError } from '../../../core/errors.js';
import type { Report } from './evidence.js';

const Call = z.object({ id: z.unknown(), method: z.string(), params: z.array(z.unknown()).nullish() });
const READS = /^eth_(get[A-Z]\w+|chainId|blockNumber|gasPrice|feeHistory)$/;

const Frame = z.object({
  to: z.string().optional(),
  get calls() {
    return z.array(Frame).optional();
  },
});

const callsIn = ({ calls = [] }: z.infer<typeof Frame>): string[] =>
  calls.flatMap((frame) => [...(frame.to ? [frame.to] : []), ...callsIn(frame)]);

async function answer({ endpoint }: Node, request: IncomingMessage): Promise<object> {
  const { id, method, params } = Call.parse(await json(request));
  const refusal = (code: number, message: string) => ({ jsonrpc: '2.0', id, error: { code, message } });
  if (!READS.test(method)) return refusal(-32601, 'Method not found');
  return endpoint.ask(z.unknown(), method, params ?? []).then(
    (result) => ({ jsonrpc: '2.0', id, result }),
    (fault: Error) => refusal(-32000, fault.message),
  );
}

interface Deploy {
  from: string;
  initcode: string;
  valueWei: bigint;
}

async function deployOn({ rpc }: Anvil, { network }: Node, { from, initcode, valueWei }: Deploy) {
  await rpc('anvil_setBalance', from, quantity(valueWei + 10n ** 24n));
  const gas = quantity(network.rules.gasCap ?? 30_000_000);
  const value = quantity(valueWei);
  const receipt = await rpc('eth_sendTransactionSync', { from, data: initcode, value, gas });
  const { transactionHash } = z.object({ transactionHash: z.string() }).parse(receipt);
  const transaction = await rpc('eth_getTransactionByHash', transactionHash);
  const trace = await rpc('debug_traceTransaction', transactionHash, { tracer: 'callTracer' });
  return { transaction, receipt, calls: callsIn(Frame.parse(trace)) };
}

/**
 * Deploys on an anvil fork of the node's head. Anvil reads through a relay, so that it can send nothing to the
 * chain, and a key in the RPC URL stays out of its command line.
 */
export async function dryRun(node: Node, deploy: Deploy, report: (message: string) => void): Promise<Report> {
  const relay = createServer((request, response) => {
    answer(node, request).then(
      (reply) => response.setHeader('content-type', 'application/json').end(JSON.stringify(reply)),
      () => response.writeHead(400).end(),
    );
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  let anvil: Anvil | undefined;
  try {
    anvil = await startAnvil([
      ...['--fork-url', `http://127.0.0.1:${(relay.address() as AddressInfo).port}`],
      ...['--fork-block-number', `${node.head.number}`, '--no-storage-caching', '--retries', '1'],
      ...['--accounts', '1', '--auto-impersonate', '--disable-block-gas-limit'],
    ]);
    return Buffer.from(JSON.stringify(await deployOn(anvil, node, deploy)));
  } catch (error) {
    const { message } = toWaybillError(error);
    // It may hold untrusted text from the node, so it is shown to the operator and not recorded.
    report(`The dry run stopped: ${message.replace(/^Unexpected fault: /, '')}`);
    return { missing: 'It could not be run on a fork.' };
  } finally {
    await anvil?.stop();
    relay.close().closeAllConnections();
  }
}
