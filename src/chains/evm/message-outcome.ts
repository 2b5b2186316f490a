import type { Address, Hex } from 'viem';
import { encodeFunctionData, parseAbi, toEventSelector } from 'viem/utils';
import { RECENT_BLOCKS } from '../../core/chain-view.js';
import type { Block } from '../../core/intent.js';
import type { MessageFinding, MessageOutcome, MessageQuery } from '../../core/message.js';
import { RpcError } from '../rpc/faults.js';
import {
  AUTHORIZATION_CANCELLED,
  AUTHORIZATION_USED,
  blockAt,
  isAuthorizationSpent,
  topicOf,
  useIn,
} from './authorizations.js';
import { wordOf } from './erc20.js';
import { run } from './execution.js';
import { type FoundLog, type LogFilter, searchLogs } from './log-search.js';
import { type Permission, permissionIn } from './messages.js';
import { type Node, readHeader } from './node.js';
import { blockOf, Data, quantity } from './schemas.js';

const abi = parseAbi([
  'function nonces(address owner) view returns (uint256)',
  'function nonceBitmap(address owner, uint256 word) view returns (uint256)',
  'function allowance(address owner, address token, address spender) view returns (uint160, uint48, uint48)',
]);
const APPROVAL = toEventSelector('Approval(address,address,uint256)');
const PERMIT = toEventSelector('Permit(address,address,address,uint160,uint48,uint48)');
const INVALIDATION = toEventSelector('UnorderedNonceInvalidation(address,uint256,uint256)');

// A node's logs may lag its state. An authorization that has a deadline is given this long after it to be explained.
const LOG_WAIT_SECONDS = 3600n;

const wordAt = (data: string, index: number) => wordOf(`0x${data.slice(2 + 64 * index)}`);

/** How a standard shows that a nonce is spent, and on what. */
interface Reader {
  /** Undefined if the contract does not say. */
  isSpent(node: Node): Promise<boolean | undefined>;
  topics: LogFilter['topics'];
  /** Undefined for a log that is about something else. */
  explain(log: FoundLog, block: Block): Promise<MessageOutcome | undefined> | MessageOutcome | undefined;
  /** Its use leaves no log of its own, so a spent nonce that nothing else explains was used. */
  isUsedByDefault?: true;
}

async function paysAsSigned(node: Node, permission: Permission, signer: string, hash: string, known?: Block) {
  const [{ asset = '', nonce = '', amountBaseUnits = '' } = {}] = permission.amounts;
  const use = await useIn(node, hash, { signer, asset, nonce }, known);
  return use?.to === permission.to && use.amountBaseUnits === amountBaseUnits ? use : undefined;
}

function readerOf(head: Node, permission: Permission, signer: string): Reader {
  const { standard, contract, to, amounts } = permission;
  const [{ asset = '', nonce = '0', amountBaseUnits = '0' } = {}] = amounts;
  const [owner, number, amount] = [signer as Address, BigInt(nonce), BigInt(amountBaseUnits)];
  const read = async (node: Node, data: Hex, index = 0) => {
    const answer = await run(node, 'eth_call', Data, { to: contract, data });
    return answer instanceof RpcError ? undefined : wordAt(answer, index);
  };
  const isPast = (next: bigint | undefined, signed: bigint) =>
    next === undefined ? undefined : next > signed;

  switch (standard) {
    case 'EIP-3009':
      return {
        isSpent: (node) => isAuthorizationSpent(node, contract, signer, nonce),
        topics: [[AUTHORIZATION_USED, AUTHORIZATION_CANCELLED], topicOf(signer), nonce as Hex],
        async explain({ topics, transactionHash }, block) {
          if (topics[0] === AUTHORIZATION_CANCELLED) return 'cancelled';
          return (await paysAsSigned(head, permission, signer, transactionHash, block)) && 'used';
        },
      };
    case 'EIP-2612':
      return {
        isSpent: async (node) =>
          isPast(
            await read(node, encodeFunctionData({ abi, functionName: 'nonces', args: [owner] })),
            number,
          ),
        topics: [APPROVAL, topicOf(signer), topicOf(to)],
        explain: ({ data }) => (wordAt(data, 0) === amount ? 'used' : undefined),
      };
    case 'Permit2 allowance':
      return {
        async isSpent(node) {
          const each = amounts.map(async (one) => {
            const args = [owner, one.asset as Address, to as Address] as const;
            return isPast(
              await read(node, encodeFunctionData({ abi, functionName: 'allowance', args }), 2),
              BigInt(one.nonce),
            );
          });
          const spent = await Promise.all(each);
          return spent.includes(undefined) ? undefined : spent.includes(true);
        },
        topics: [PERMIT, topicOf(signer), topicOf(asset), topicOf(to)],
        explain: ({ data }) =>
          wordAt(data, 0) === amount && wordAt(data, 2) === number ? 'used' : undefined,
      };
    case 'Permit2 transfer': {
      const [word, bit] = [number >> 8n, 1n << (number & 255n)];
      return {
        async isSpent(node) {
          const bitmap = await read(
            node,
            encodeFunctionData({ abi, functionName: 'nonceBitmap', args: [owner, word] }),
          );
          return bitmap === undefined ? undefined : (bitmap & bit) !== 0n;
        },
        topics: [INVALIDATION, topicOf(signer)],
        // It may have been used before it was invalidated.
        explain: ({ data }) =>
          wordAt(data, 0) === word && (wordAt(data, 1) ?? 0n) & bit ? 'unknown' : undefined,
        isUsedByDefault: true,
      };
    }
  }
}

/** The block at a recent height, if the nonce is spent there. */
async function spentBy(node: Node, reader: Reader, height: number): Promise<Block | undefined> {
  const at = node.at === 'latest' ? node.at : quantity(Math.max(height, 0));
  const [isSpent, header] = await Promise.all([
    reader.isSpent({ ...node, at }),
    readHeader(node.endpoint, Math.max(height, 0)),
  ]);
  return isSpent && header ? blockOf(header) : undefined;
}

/** Searches on from the signing, where a prompt use is, and then back from the head, to before where a reorg could have put it. */
async function explanationOf(
  node: Node,
  permission: Permission,
  reader: Reader,
  { since, confirmedHeight }: MessageQuery,
): Promise<MessageFinding | undefined> {
  const [head, filter] = [node.head.number, { address: permission.contract, topics: reader.topics }];
  const earliest =
    permission.standard === 'EIP-2612' ? since.number : Math.max(since.number - RECENT_BLOCKS, 0);
  let isComplete = false;
  for (const [from, to] of [
    [Math.min(since.number, head), head],
    [head, earliest],
  ] as const) {
    for await (const { logs, reached } of searchLogs(node, filter, from, to)) {
      for (const log of logs) {
        const block = await blockAt(node, log.blockNumber, log.blockHash);
        const outcome = block && (await reader.explain(log, block));
        const isTooLate = outcome === 'used' && BigInt(block?.timestamp ?? 0) >= permission.deadFrom;
        if (block && outcome && !isTooLate) return { outcome, block, hash: log.transactionHash };
      }
      isComplete ||= reached === to;
    }
  }
  const block = isComplete && reader.isUsedByDefault && (await spentBy(node, reader, confirmedHeight));
  return block ? { outcome: 'used', block } : undefined;
}

export async function messageOutcome(node: Node, query: MessageQuery): Promise<MessageFinding | undefined> {
  const { message, signer, since, hint, finalHeight } = query;
  const permission = message.typedData && permissionIn(message.typedData);
  if (!permission) return undefined;
  const { standard, deadFrom } = permission;
  const reader = readerOf(node, permission, signer);
  const [isSpent, use] = await Promise.all([
    reader.isSpent(node),
    hint && standard === 'EIP-3009' ? paysAsSigned(node, permission, signer, hint) : undefined,
  ]);
  if (use) return { outcome: 'used', block: use.block, hash: use.hash };
  if (isSpent === undefined || (finalHeight === undefined && !isSpent)) return undefined;
  // No higher than the head at which the nonce was read, or it could have been used in between.
  const height = Math.min(finalHeight ?? -1, node.head.number);
  const finalFrom = async (seconds: bigint) => {
    const header = height >= 0 && node.head.timestamp >= seconds && (await readHeader(node.endpoint, height));
    return header && header.timestamp >= seconds ? blockOf(header) : undefined;
  };
  if (!isSpent) {
    const block = await finalFrom(deadFrom);
    return block && { outcome: 'expired', block };
  }

  const explanation = await explanationOf(node, permission, reader, query);
  if (explanation) return explanation;
  const isShortLived = standard === 'EIP-3009' && deadFrom < BigInt(since.timestamp) + LOG_WAIT_SECONDS;
  // Most nodes lack the state of a final block, so a deep one will do.
  const deep = Math.min(Math.max(height, node.head.number - RECENT_BLOCKS / 2), query.confirmedHeight);
  const block = await (isShortLived ? finalFrom(deadFrom + LOG_WAIT_SECONDS) : spentBy(node, reader, deep));
  return block && { outcome: 'unknown', block };
}

/** Undefined if the contract does not say. */
export const isNonceSpent = (
  node: Node,
  permission: Permission,
  signer: string,
): Promise<boolean | undefined> => readerOf(node, permission, signer).isSpent(node);
