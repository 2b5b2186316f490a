import type { Address, Hex } from 'viem';
import { encodeFunctionData, hashStruct, pad, parseAbi, toEventSelector } from 'viem/utils';
import { WaybillError } from '../../core/errors.js';
import type { Block } from '../../core/intent.js';
import type { TypedData, UsedAuthorization } from '../../core/message.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { NodeFault } from '../rpc/faults.js';
import { movementsIn } from './erc20.js';
import { searchLogs } from './log-search.js';
import { findReceipt, logsOf } from './logs.js';
import { type Node, readHeader } from './node.js';
import { blockOf } from './schemas.js';
import { readWord } from './tokens.js';

// EIP-3009, and the EIP-712 domain of a contract that takes signatures.

const abi = parseAbi([
  'function authorizationState(address authorizer, bytes32 nonce) view returns (bool)',
  'function DOMAIN_SEPARATOR() view returns (bytes32)',
]);

export const AUTHORIZATION_USED = toEventSelector('AuthorizationUsed(address,bytes32)');
export const AUTHORIZATION_CANCELLED = toEventSelector('AuthorizationCanceled(address,bytes32)');

const MOST_LISTED = 1000;

export const topicOf = (address: string): Hex => pad(address.toLowerCase() as Hex);

/** Whether it is used or cancelled. Undefined if the token does not say. */
export async function isAuthorizationSpent(
  node: Node,
  token: string,
  signer: string,
  nonce: string,
): Promise<boolean | undefined> {
  const args = [signer as Address, nonce as Hex] as const;
  const word = await readWord(
    node,
    token,
    encodeFunctionData({ abi, functionName: 'authorizationState', args }),
  );
  return word === undefined ? undefined : word !== 0n;
}

export const readDomainSeparator = (node: Node, contract: string): Promise<bigint | undefined> =>
  readWord(node, contract, encodeFunctionData({ abi, functionName: 'DOMAIN_SEPARATOR' }));

export const hasDomain = ({ domain, types }: TypedData, separator: bigint | undefined): boolean =>
  BigInt(hashStruct({ data: domain, primaryType: 'EIP712Domain', types })) === separator;

export const domainMismatch = (contract: string, chain: string): WaybillError =>
  new WaybillError('domain_mismatch', {
    message: `The EIP-712 domain is not the one that ${contract} has on ${chain}.`,
    hint: [NOTHING_SIGNED, 'Whoever asks for this signature has the wrong name, version or contract.'],
  });

/** A block by the number and hash that a log or a receipt gives. Undefined if the node's chain has another there. */
export async function blockAt(
  { endpoint }: Node,
  number: number | null,
  hash: string | null,
): Promise<Block | undefined> {
  const header = number === null ? undefined : await readHeader(endpoint, number);
  return header?.hash === hash ? blockOf(header) : undefined;
}

/** What a transaction paid under an authorization. Circle's token logs the transfer just after the use, and others may just before. */
export async function useIn(
  node: Node,
  hash: string,
  { signer, asset, nonce }: { signer: string; asset: string; nonce: string },
  known?: Block,
): Promise<UsedAuthorization | undefined> {
  const receipt = await findReceipt(node, hash, known);
  if (receipt?.transactionHash !== hash) return undefined;
  const [logs = [], block] = await Promise.all([
    logsOf(node, receipt),
    blockAt(node, receipt.blockNumber, receipt.blockHash),
  ]);
  const own = logs.filter(({ address }) => address === asset.toLowerCase());
  const index = own.findIndex(
    ({ topics }) => `${topics}` === `${[AUTHORIZATION_USED, topicOf(signer), nonce]}`,
  );
  if (!block || index < 0) return undefined;
  const beside = movementsIn([own[index + 1] ?? [], own[index - 1] ?? []].flat(), signer);
  const { to = '', amountBaseUnits = '0' } =
    beside.find(({ kind, from }) => kind === 'transfer' && from === signer) ?? {};
  return { nonce, hash, block, to, amountBaseUnits };
}

export async function usedAuthorizations(
  node: Node,
  { signer, asset, sinceMs }: { signer: string; asset: string; sinceMs: number },
  unknownAmong: (nonces: string[]) => Promise<string[]>,
): Promise<{ used: UsedAuthorization[]; isComplete: boolean }> {
  const filter = { address: asset, topics: [AUTHORIZATION_USED, topicOf(signer)] };
  const used: UsedAuthorization[] = [];
  let isWhole = true;
  for await (const { logs, reached } of searchLogs(node, filter, node.head.number, 0)) {
    const unknown = new Set(await unknownAmong(logs.map(({ topics }) => topics[2] ?? '')));
    const sought = logs.filter(({ topics }) => unknown.has(topics[2] ?? '')).reverse();
    const reading = sought.slice(0, MOST_LISTED - used.length).map(async (log) => {
      const block = await blockAt(node, log.blockNumber, log.blockHash);
      return useIn(node, log.transactionHash, { signer, asset, nonce: log.topics[2] ?? '' }, block);
    });
    const read = (await Promise.all(reading)).flatMap((use) => use ?? []);
    // A reading is not repeated, so one that a lagging node has cut short must not pass for all there is.
    if (read.length < reading.length)
      throw new NodeFault('it has the log of a transaction, and not its receipt');
    used.push(...read);
    isWhole &&= read.length === sought.length;
    const oldest = reached > 0 ? await readHeader(node.endpoint, reached) : { timestamp: 0 };
    if (oldest && oldest.timestamp * 1000 < sinceMs) return { used, isComplete: isWhole };
  }
  return { used, isComplete: false };
}
