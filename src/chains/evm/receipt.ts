import { getAddress } from 'viem/utils';
import type { Meant } from '../../core/chain-view.js';
import { LIMITS } from '../../core/limits.js';
import type { Inclusion, Movement } from '../../core/outcomes.js';
import { NodeFault, orUndefined } from '../rpc/endpoint.js';
import { evmCall } from './codec.js';
import { askedOf, erc20, isLogged, movementsIn, type TokenMovement, wordOf } from './erc20.js';
import { UNKNOWN } from './flows.js';
import { NATIVE } from './native.js';
import type { Node } from './node.js';
import { Data, Quantity, quantity, type Receipt } from './schemas.js';

type ReadAt = (block: string) => Promise<bigint | undefined>;

/** How a number changed over a block. Undefined if the node no longer has that state. */
async function changeOver({ network }: Node, height: number, read: ReadAt) {
  if (network.rules.latestStateOnly) return undefined;
  const [before, after] = await Promise.all(
    [height - 1, height].map((block) => orUndefined(read(quantity(block)))),
  );
  return before === undefined || after === undefined ? undefined : after - before;
}

const sentAlone = async (node: Node, signer: string, height: number) =>
  (await changeOver(node, height, (at) =>
    node.endpoint.read(Quantity, 'eth_getTransactionCount', signer, at),
  )) === 1n;

/**
 * Coin that arrives leaves no log. The balances around the block show it, if the signer sent nothing else there
 * and the node still has that state. A stranger's payment in the same block cannot be told apart.
 */
async function coinGained(node: Node, signer: string, height: number, spent: bigint) {
  const [balance, isAlone] = await Promise.all([
    changeOver(node, height, (at) => node.endpoint.read(Quantity, 'eth_getBalance', signer, at)),
    sentAlone(node, signer, height),
  ]);
  return balance !== undefined && isAlone ? balance + spent : 0n;
}

/** Whether a token that logged nothing paid all the same. Undefined if the balances around the block cannot tell. */
async function paidSilently(node: Node, { asset, from, to, amountBaseUnits }: TokenMovement, height: number) {
  const changeOf = (owner: string) =>
    changeOver(node, height, (at) =>
      node.endpoint.read(Data, 'eth_call', { to: asset, data: erc20.balanceOf(owner) }, at).then(wordOf),
    );
  const [sender, recipient, isAlone] = await Promise.all([
    changeOf(from),
    changeOf(to),
    sentAlone(node, from, height),
  ]);
  if (sender === 0n && recipient === 0n) return false;
  if (sender === undefined || recipient === undefined || !isAlone) return undefined;
  return (-sender >= BigInt(amountBaseUnits) && recipient > 0n) || undefined;
}

/** Past the limit, a token's transfers each way become one, so that a flood of small ones cannot hide a large one. */
function bounded(logged: TokenMovement[], signer: string, { outflows }: Meant): Movement[] {
  if (logged.length <= LIMITS.movementsPerCall) return logged;
  const folded = new Map<string, TokenMovement>();
  for (const each of logged) {
    if (each.kind === 'allowance') folded.set(`${each.asset} for ${each.to}`, each);
    else if (each.from !== each.to) {
      const [from, to] = each.from === signer ? [signer, UNKNOWN] : [UNKNOWN, signer];
      const key = `${each.asset} to ${to}`;
      const sum = BigInt(each.amountBaseUnits) + BigInt(folded.get(key)?.amountBaseUnits ?? 0);
      folded.set(key, { ...each, from, to, amountBaseUnits: `${sum}` });
    }
  }
  const rank = ({ kind, asset, from }: TokenMovement) =>
    Number(kind === 'transfer' && from === signer) * 2 +
    Number(outflows.some((each) => each.asset === asset));
  return [...folded.values()].sort((one, other) => rank(other) - rank(one)).slice(0, LIMITS.movementsPerCall);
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
  const moved = [...bounded(logged, signer, meant)];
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
    const isPaid = asked.kind === 'transfer' ? await paidSilently(node, asked, block.number) : undefined;
    if (isPaid) return { outcome: 'succeeded', moved: [...moved, asked] };
    const message = `The transaction was mined, and the token logged no ${asked.kind}: ${
      isPaid === false
        ? 'it refused without reverting.'
        : `that is how a token refuses without reverting. Check the ${asked.kind === 'transfer' ? 'balances' : 'allowance'} before you repeat it.`
    }`;
    return { outcome: 'ineffective', failure: { code: 'asset_refused', message }, moved };
  }
  return { outcome: 'succeeded', moved, ...(created && { details: { contractAddress: created } }) };
}
