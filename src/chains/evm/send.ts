import type { Hex } from 'viem';
import { parseTransaction } from 'viem/utils';
import type { Reply } from '../../core/outcomes.js';
import { NodeFault, RpcError } from '../rpc/faults.js';
import { estimateIfAble } from './execution.js';
import type { Offer } from './least-tip.js';
import type { Node } from './node.js';

// The words of geth, reth, Erigon, Besu, Nethermind and anvil. The first match counts, since one
// client's "replacement transaction underpriced" contains another meaning's word.
const MEANINGS: [Reply['kind'], RegExp][] = [
  ['known', /already ?known|existing txn with same hash|\bknown transaction|already imported/i],
  ['nonce_used', /nonce too low|oldnonce/i],
  ['rival', /replacement transaction underpriced|could not replace existing|replacementnotallowed/i],
  ['unfunded', /insufficient ?(funds|balance)|exceeds account balance/i],
  [
    'underpriced',
    /underpriced|(fee|tip|price).{0,40}(too ?low|below|less than|lower than|minimum)|minimum.{0,20}(fee|tip|price)/i,
  ],
];

/** An error that matches none of these counts as `refused`. */
function interpret(error: RpcError): Reply {
  const [kind = 'refused'] = MEANINGS.find(([, pattern]) => error.says(pattern)) ?? [];
  return { kind, text: error.message };
}

export interface Sending {
  raw: Hex;
  hash: string;
  signer: string;
}

/** Where an L1 cost is folded into gas, a transaction can come to need more than it offers. */
async function lacksGas(node: Node, { raw, signer }: Sending): Promise<boolean> {
  const { to, value = 0n, data = '0x', gas = 0n } = parseTransaction(raw);
  const step = { to: to ?? undefined, value: `${value}`, data };
  return ((await estimateIfAble({ ...node, at: 'latest' }, signer, step).catch(() => undefined)) ?? 0n) > gas;
}

function offerOf(raw: Hex): Offer {
  const { gas = 1n, gasPrice = 0n, maxFeePerGas, maxPriorityFeePerGas } = parseTransaction(raw);
  return { tip: maxPriorityFeePerGas ?? gasPrice, cap: maxFeePerGas ?? gasPrice, gas };
}

/** Throws a `NodeFault` if the node neither took it nor refused it. */
export async function sendRaw(node: Node, sending: Sending): Promise<Reply> {
  const { raw, hash } = sending;
  const { tips } = node.network;
  try {
    const answer = await node.endpoint.writeWithOthers('eth_sendRawTransaction', [raw]);
    if (typeof answer !== 'string' || answer.toLowerCase() !== hash)
      throw new NodeFault('it answered with another hash');
    tips.accepted(offerOf(raw));
    return { kind: 'accepted' };
  } catch (fault) {
    if (!(fault instanceof RpcError)) throw fault;
    const reply = interpret(fault);
    if (reply.kind === 'underpriced') tips.refused(offerOf(raw), fault.message);
    const offersTooLittle = reply.kind === 'refused' && (await lacksGas(node, sending));
    return offersTooLittle ? { ...reply, kind: 'underpriced' } : reply;
  }
}
