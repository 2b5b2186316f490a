import { getAddress } from 'viem/utils';
import { RECENT_BLOCKS } from '../../core/chain-view.js';
import { LIMITS } from '../../core/limits.js';
import type { OutsideTransaction } from '../../core/outcomes.js';
import { firstHeight } from '../bisect.js';
import { NodeFault, orUndefined } from '../rpc/faults.js';
import { evmCallHash } from './codec.js';
import { decodeTokenCall, isLogged, movementsIn, withoutValue } from './erc20.js';
import { findReceipt, logsOf } from './logs.js';
import { NATIVE } from './native.js';
import { type Node, readCountAt, readFullBlock } from './node.js';
import { userIn } from './nonce-search.js';
import { blockOf, type Transaction } from './schemas.js';

const BLOCKS_AT_ONCE = 16;
// A transient error can look like pruned state, so a nonce that was not found is searched for once more.
const BISECTIONS = 2;
type Mined = Pick<OutsideTransaction, 'nonce' | 'block'> & { transaction: Transaction };

function assertNotRecent({ head }: Node, height: number, what: string): void {
  if (head.number - height < RECENT_BLOCKS) throw new NodeFault(`it does not show ${what}`);
}

/** Where each nonce was used. Where the node has no state for that block, the height is too high. */
function bisect(node: Node, signer: string, nonces: number[]): Promise<number[]> {
  const counts = new Map<number, Promise<number | undefined>>();
  const countAt = async (height: number) => {
    if (!counts.has(height)) counts.set(height, readCountAt(node, signer, height));
    return (await counts.get(height)) ?? 0;
  };
  const heightOf = (nonce: number) =>
    firstHeight(0, node.head.number, async (height) => (await countAt(height)) > nonce);
  return Promise.all(nonces.map(heightOf));
}

async function locate(
  node: Node,
  signer: string,
  nonces: readonly number[],
  blocks: number,
): Promise<Mined[]> {
  const { head, network } = node;
  const missing = new Set(nonces);
  const found: Mined[] = [];
  async function search(height: number, usedHere: number[] = []): Promise<boolean> {
    const block = await orUndefined(readFullBlock(node, height));
    if (!block) {
      assertNotRecent(node, height, 'a recent block');
      return false;
    }
    for (const nonce of [...missing]) {
      const transaction = await userIn(block, signer.toLowerCase(), nonce, usedHere.includes(nonce));
      if (transaction && missing.delete(nonce)) found.push({ nonce, block: blockOf(block), transaction });
    }
    return true;
  }

  let highest = head.number;
  for (let round = 0; round < BISECTIONS && missing.size > 0 && !network.rules.latestStateOnly; round++) {
    const sought = [...missing];
    const heights = await bisect(node, signer, sought);
    const usedAt = (height: number) => sought.filter((_, index) => heights[index] === height);
    await Promise.all([...new Set(heights)].map((height) => search(height, usedAt(height))));
    // A node that gives its latest state for every block points at the first.
    highest = Math.max(0, ...heights.filter((_, index) => missing.has(sought[index] ?? -1))) || head.number;
  }
  const lowest = Math.max(head.number - blocks + 1, 0);
  for (let top = highest; top >= lowest && missing.size > 0; top -= BLOCKS_AT_ONCE) {
    const length = Math.min(BLOCKS_AT_ONCE, top - lowest + 1);
    const heights = Array.from({ length }, (_, back) => top - back);
    if (!(await Promise.all(heights.map((height) => search(height)))).includes(true)) break;
  }
  return found;
}

/** With no receipt it is taken to have done what its call asks. */
async function describe(node: Node, signer: string, mined: Mined): Promise<OutsideTransaction> {
  const { transaction, ...place } = mined;
  const { hash, from, value } = transaction;
  const call = { to: transaction.to ?? undefined, value: `${value ?? 0n}`, data: transaction.input ?? '0x' };
  const to = call.to && getAddress(call.to);
  const receipt = await findReceipt(node, hash, place.block);
  const isOfBlock = receipt?.blockHash === place.block.hash;
  if (isOfBlock && receipt.status === 0n) return { ...place, hash, to, transfers: [] };

  // Under EIP-7702 somebody else's transaction can use the nonce.
  const isOwn = from === signer.toLowerCase();
  const asked = isOwn ? decodeTokenCall(signer, call) : undefined;
  const logs = call.data === '0x' ? [] : isOfBlock ? await logsOf(node, receipt) : undefined;
  if (!logs && !asked) assertNotRecent(node, place.block.number, 'the logs of a recent transaction');
  const logged = withoutValue(movementsIn(logs ?? [], signer), signer, isOwn ? call.value : '');
  const tokens = [...logged, ...(asked && !isLogged(asked, logged) ? [asked] : [])].flatMap(
    ({ kind, ...movement }) => (kind === 'transfer' && movement.from === signer ? movement : []),
  );
  const coin = isOwn && to && value ? [{ from: signer, to, asset: NATIVE, amountBaseUnits: call.value }] : [];
  const transfers = [...coin, ...tokens].slice(0, LIMITS.movementsPerCall);
  return { ...place, hash, to, callHash: isOwn ? evmCallHash(call) : undefined, transfers };
}

export async function transactionsAt(
  node: Node,
  signer: string,
  nonces: readonly number[],
  blocks: number,
): Promise<OutsideTransaction[]> {
  const mined = await locate(node, signer, nonces, blocks);
  return Promise.all(mined.map((each) => describe(node, signer, each)));
}
