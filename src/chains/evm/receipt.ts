import { getAddress } from 'viem/utils';
import type { ExpectedEffects } from '../../core/chain-view.js';
import { LIMITS } from '../../core/limits.js';
import type { Inclusion, Movement } from '../../core/outcomes.js';
import { orUndefined } from '../rpc/faults.js';
import { evmCall } from './call.js';
import {
  decodeTokenCall,
  erc20,
  isLogged,
  movementsIn,
  type TokenMovement,
  withoutValue,
  wordOf,
} from './erc20.js';
import { UNKNOWN } from './flows.js';
import { logsOf } from './logs.js';
import { NATIVE } from './native.js';
import { type Node, readCode, readCounts } from './node.js';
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

const sentIn = (node: Node, signer: string, height: number) =>
  changeOver(node, height, (at) => node.endpoint.read(Quantity, 'eth_getTransactionCount', signer, at));

/**
 * Before Amsterdam, coin that arrives leaves no log. The balances around the block show it, if the signer sent nothing else there
 * and the node still has that state. A stranger's payment in the same block cannot be told apart.
 */
async function coinGained(node: Node, signer: string, height: number, spent: bigint) {
  const [balance, sent] = await Promise.all([
    changeOver(node, height, (at) => node.endpoint.read(Quantity, 'eth_getBalance', signer, at)),
    sentIn(node, signer, height),
  ]);
  return balance !== undefined && sent === 1n ? balance + spent : 0n;
}

/** Whether a token that logged nothing did what was asked. Undefined if the state around the block cannot tell. */
async function actedSilently(node: Node, asked: TokenMovement, height: number): Promise<boolean | undefined> {
  const { kind, asset, from, to } = asked;
  const amount = BigInt(asked.amountBaseUnits);
  const read = (data: string) => (at: string) =>
    node.endpoint.read(Data, 'eth_call', { to: asset, data }, at).then(wordOf);
  // A node that answers for old blocks with its latest state shows no change at all, not even of the nonce.
  const sent = await sentIn(node, from, height);
  if (!sent) return undefined;
  if (kind === 'allowance') {
    const allowance = await orUndefined(read(erc20.allowance(from, to))(quantity(height)));
    if (allowance === undefined || allowance === amount) return allowance === amount || undefined;
    // The spender may have used it within the block.
    const taken = await changeOver(node, height, read(erc20.balanceOf(from)));
    return sent === 1n && taken === 0n ? false : undefined;
  }
  const [sender, recipient] = await Promise.all(
    [from, to].map((owner) => changeOver(node, height, read(erc20.balanceOf(owner)))),
  );
  if (sender === 0n && recipient === 0n) return false;
  if (sender === undefined || recipient === undefined || sent > 1n) return undefined;
  return (-sender >= amount && recipient > 0n) || undefined;
}

function unlogged({ kind }: TokenMovement, acted: false | undefined) {
  const mined = `The transaction was mined, and the token logged no ${kind}`;
  if (acted === false) {
    const failure = { code: 'asset_refused', message: `${mined}: it refused without reverting.` };
    return { outcome: 'ineffective', proven: true, failure } as const;
  }
  const message = `${mined}. The node cannot show whether it took effect.`;
  return { outcome: 'unknown', failure: { code: 'outcome_unknown', message } } as const;
}

/** Past the limit, a token's transfers each way become one, so that a flood of small ones cannot hide a large one. */
function bounded(logged: TokenMovement[], signer: string, { outflows }: ExpectedEffects): Movement[] {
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

const movesTokens = ({ outflows, inflows = [] }: ExpectedEffects) =>
  [...outflows, ...inflows].some(({ asset }) => asset !== NATIVE);

/** How a mined transaction ended, and what it really moved. */
export async function readReceipt(
  node: Node,
  receipt: Receipt,
  { block, feePaid }: Pick<Inclusion, 'block' | 'feePaid'>,
  expected: ExpectedEffects | undefined,
): Promise<Pick<Inclusion, 'outcome' | 'proven' | 'failure' | 'moved' | 'details'>> {
  const call = expected && evmCall(expected.call);
  if (!call || call.data === '0x') return { outcome: receipt.status === 1n ? 'succeeded' : 'reverted' };
  if (receipt.status !== 1n) return { outcome: 'reverted', moved: [] };

  const logs = await logsOf(node, receipt);
  const { signer } = expected.lane;
  const created = call.to || !receipt.contractAddress ? undefined : getAddress(receipt.contractAddress);
  const logged = withoutValue(movementsIn(logs ?? [], signer), signer, call.value);
  const moved = [...bounded(logged, signer, expected)];
  const to = call.to ?? created;
  if (to && call.value !== '0')
    moved.unshift({ kind: 'transfer', from: signer, to, asset: NATIVE, amountBaseUnits: call.value });
  const isCoinLogged = logged.some(({ asset }) => asset === NATIVE);
  if (feePaid !== undefined && !isCoinLogged && expected.inflows?.some(({ asset }) => asset === NATIVE)) {
    const gained = await coinGained(node, signer, block.number, BigInt(feePaid) + BigInt(call.value));
    if (gained > 0n)
      moved.push({ kind: 'transfer', to: signer, asset: NATIVE, amountBaseUnits: `${gained}` });
  }

  // A contract that merely shares a token's selectors owes no log, and the simulation listed no outflow of it.
  const asked = decodeTokenCall(signer, call);
  const isToken =
    expected.operation.type !== 'contract_call' || expected.outflows.some(({ asset }) => asset === call.to);
  if (asked && isToken && !isLogged(asked, logged)) {
    const shown = await actedSilently(node, asked, block.number);
    // Balances that end a block as they began prove nothing while its logs are unread: the tokens may have come back.
    const acted = logs ? shown : shown || undefined;
    if (acted) return { outcome: 'succeeded', moved: [...moved, asked] };
    return { ...unlogged(asked, acted), moved: acted === false ? moved : undefined };
  }
  // With the logs unread, the simulation is the better account of what moved.
  const isUnread = !logs && movesTokens(expected);
  return {
    outcome: 'succeeded',
    moved: isUnread ? undefined : moved,
    ...(created && { details: { contractAddress: created } }),
  };
}

/** An address that has never sent anything cannot have had code through EIP-7702 either. */
async function neverHadCode(node: Node, address: string): Promise<boolean> {
  const [code, { mined }] = await Promise.all([readCode(node, address), readCounts(node, address)]);
  return code === '0x' && mined === 0;
}

/** For a transaction that is in an old block whose receipts no node has. A payment that ran no code cannot have failed. */
export async function readWithoutReceipt(
  node: Node,
  expected: ExpectedEffects | undefined,
): Promise<Pick<Inclusion, 'outcome' | 'failure'>> {
  const call = expected && evmCall(expected.call);
  if (!call || (call.to && call.data === '0x' && (await neverHadCode(node, call.to))))
    return { outcome: 'succeeded' };
  const message = 'The transaction was mined, and the node no longer has its receipt.';
  return { outcome: 'unknown', failure: { code: 'outcome_unknown', message } };
}
