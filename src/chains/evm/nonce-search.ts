import { recoverAuthorizationAddress, toHex } from 'viem/utils';
import type { Block } from '../../core/intent.js';
import { firstHeight } from '../bisect.js';
import { type Node, readCountAt, readFullBlock } from './node.js';
import { blockOf, type Transaction } from './schemas.js';

const BLOCKS_PER_SCAN = 32;

// A reorg may have put the transaction a little below the block at which we signed.
const REORG_MARGIN = 64;

type Found = { hash: string; block: Block } | undefined;

/** The first height at which the nonce is used. Where old state is pruned, it is only a guess. */
async function bisect(node: Node, signer: string, nonce: number, since: number): Promise<number> {
  const usedAt = async (height: number) => ((await readCountAt(node, signer, height)) ?? 0) > nonce;
  const low = since < node.head.number && !(await usedAt(since)) ? since + 1 : 0;
  return firstHeight(low, node.head.number, usedAt);
}

/** EIP-7702: an authorization uses up its signer's nonce inside somebody else's transaction. */
async function delegates(transaction: Transaction, signer: string, nonce: number): Promise<boolean> {
  for (const { chainId, address, r, s, yParity, ...used } of transaction.authorizationList ?? []) {
    if (used.nonce !== BigInt(nonce)) continue;
    const signature = { r: toHex(r, { size: 32 }), s: toHex(s, { size: 32 }), yParity: Number(yParity) };
    const authorization = { chainId: Number(chainId), address, nonce, ...signature };
    const authority = await recoverAuthorizationAddress({ authorization }).catch(() => undefined);
    if (authority?.toLowerCase() === signer) return true;
  }
  return false;
}

/** `signer` is in lower case. */
export async function userIn(
  { transactions }: { transactions: Transaction[] },
  signer: string,
  nonce: number,
  usedHere: boolean,
): Promise<Transaction | undefined> {
  const sent = transactions.find((each) => each.from === signer && each.nonce === BigInt(nonce));
  if (sent || !usedHere) return sent;
  // An invalid authorization is skipped rather than refused, so one counts only where the nonce moved.
  for (const each of transactions) if (await delegates(each, signer, nonce)) return each;
  return undefined;
}

/** A lagging node also shows a used nonce and no receipt, so `replaced` needs the other transaction to be found. */
export class NonceSearch {
  /** Where the scan for each nonce has got to. */
  readonly #cursors = new Map<string, number>();

  async find(node: Node, address: string, nonce: number, since: Block): Promise<Found> {
    const signer = address.toLowerCase();
    const key = `${signer} ${nonce}`;
    const searchBlock = async (height: number, usedHere: boolean): Promise<Found> => {
      const block = await readFullBlock(node, height);
      if (!block) return undefined;
      const user = await userIn(block, signer, nonce, usedHere);
      return user && { hash: user.hash, block: blockOf(block) };
    };
    let found = node.network.rules.latestStateOnly
      ? undefined
      : await searchBlock(await bisect(node, signer, nonce, since.number), true);
    if (!found) {
      const from = this.#cursors.get(key) ?? since.number;
      const to = Math.min(from + BLOCKS_PER_SCAN - 1, node.head.number);
      const heights = Array.from({ length: Math.max(to - from + 1, 0) }, (_, index) => from + index);
      found = (await Promise.all(heights.map((height) => searchBlock(height, false)))).find(Boolean);
      this.#cursors.set(key, to < node.head.number ? to + 1 : Math.max(since.number - REORG_MARGIN, 0));
    }
    if (found) this.#cursors.delete(key);
    return found;
  }
}
