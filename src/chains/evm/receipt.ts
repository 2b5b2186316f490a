import { getAddress } from 'viem/utils';
import type { Inclusion, Meant, Movement } from '../../core/driver.js';
import { LIMITS } from '../../core/limits.js';
import { NodeFault, orUndefined } from '../rpc/endpoint.js';
import { evmCall } from './codec.js';
import { askedOf, isLogged, movementsIn } from './erc20.js';
import { NATIVE } from './native.js';
import type { Node } from './node.js';
import { Quantity, quantity, type Receipt } from './schemas.js';

/**
 * Coin that arrives leaves no log. The balances around the block show it, if the signer sent nothing else there
 * and the node still has that state. A stranger's payment in the same block cannot be told apart.
 */
async function coinGained({ endpoint, network }: Node, signer: string, height: number, spent: bigint) {
  if (network.rules.latestStateOnly) return 0n;
  const change = async (method: string) => {
    const [before, after] = await Promise.all(
      [height - 1, height].map((block) =>
        orUndefined(endpoint.read(Quantity, method, signer, quantity(block))),
      ),
    );
    return before === undefined || after === undefined ? undefined : after - before;
  };
  const [balance, count] = await Promise.all([change('eth_getBalance'), change('eth_getTransactionCount')]);
  return balance !== undefined && count === 1n ? balance + spent : 0n;
}

/** How a mined transaction ended, and what it really moved. */
export async function readReceipt(
  node: Node,
  receipt: Receipt,
  { block, feePaid }: Pick<Inclusion, 'block' | 'feePaid'>,
  meant: Meant | undefined,
): Promise<Pick<Inclusion, 'outcome' | 'failure' | 'moved' | 'details'>> {
  const call = meant && evmCall(meant.call);
  if (!call || call.data === '0x') return { outcome: receipt.status === 1n ? 'succeeded' : 'reverted' };
  if (receipt.status !== 1n) return { outcome: 'reverted', moved: [] };

  // To read missing logs as none would call a payment failed.
  if (!receipt.logs) throw new NodeFault('it gave a receipt without its logs');
  const { signer } = meant.lane;
  const created = call.to || !receipt.contractAddress ? undefined : getAddress(receipt.contractAddress);
  const logged = movementsIn(receipt.logs, signer);
  const moved: Movement[] = logged.slice(0, LIMITS.movementsPerCall);
  const to = call.to ?? created;
  if (to && call.value !== '0')
    moved.unshift({ kind: 'transfer', from: signer, to, asset: NATIVE, amountBaseUnits: call.value });
  if (feePaid !== undefined && meant.inflows?.some(({ asset }) => asset === NATIVE)) {
    const gained = await coinGained(node, signer, block.number, BigInt(feePaid) + BigInt(call.value));
    if (gained > 0n)
      moved.push({ kind: 'transfer', to: signer, asset: NATIVE, amountBaseUnits: `${gained}` });
  }

  // A contract that merely shares a token's selectors owes no log, and the simulation listed no outflow of it.
  const asked = askedOf(signer, call);
  const isToken =
    meant.operation.type !== 'contract_call' || meant.outflows.some(({ asset }) => asset === call.to);
  if (asked && isToken && !isLogged(asked, logged)) {
    const message = `The transaction was mined, and the token logged no ${asked.kind}: it refused without reverting.`;
    return { outcome: 'ineffective', failure: { code: 'token_refused', message }, moved };
  }
  return { outcome: 'succeeded', moved, ...(created && { details: { contractAddress: created } }) };
}
