import { getAddress } from 'viem';
import { ROUTER } from '../tokens.js';
import { UNFINAL_BLOCKS } from './chain.js';
import { DOLLAR, readDollar } from './dollar.js';
import { GAS, TIP } from './evm-blocks.js';
import { SILENT, SOLD } from './market.js';

const hex = (value) => `0x${value.toString(16)}`;

// EIP-7702 is how a recipient that was a plain account when it was simulated comes to revert.
const DELEGATED = `0xef0100${'11'.repeat(20)}`;

const allOf = ({ receipts, uses }) => [...receipts, ...uses];

export class NodeError extends Error {}

/** The reads of a node that is `behind` by some blocks. With `orphans` it keeps the receipts of removed blocks. */
export function evmReads(chain, { chainId, from, behind = 0, orphans = false, hidden }) {
  const blocks = behind ? chain.blocks.slice(0, Math.max(chain.blocks.length - behind, 1)) : chain.blocks;
  const head = blocks.at(-1);
  const tags = { latest: head.number, finalized: Math.max(head.number - UNFINAL_BLOCKS, 0) };
  const blockAt = (tag) => blocks[tags[tag] ?? Number(tag)];
  const stateAt = (tag) => {
    if (!blockAt(tag)) throw new NodeError('header not found');
    return blockAt(tag);
  };
  const find = (hash) => {
    const isIt = (receipt) => receipt.hash === hash;
    const block = [...(orphans ? chain.orphans : []), ...blocks].find((each) => allOf(each).some(isIt));
    return block && { ...allOf(block).find(isIt), block };
  };
  const show = ({ hash, to, nonce, amount, cap, data }) => ({
    input: data,
    hash,
    from,
    to,
    nonce: hex(nonce),
    value: hex(amount),
    gasPrice: hex(cap),
  });
  const run = ({ to, value = 0, data = '0x' }, tag) => {
    if (data !== '0x') {
      const holdings = { ...stateAt(tag).holdings };
      const returned =
        getAddress(to) === DOLLAR
          ? readDollar(holdings, data)
          : chain.market.run(holdings, { to, data })?.returned;
      if (!returned) throw new NodeError('execution reverted');
      return returned;
    }
    if (BigInt(value) > stateAt(tag).balance) throw new NodeError('insufficient funds for transfer');
    if (to === chain.refusing.value) throw new NodeError('execution reverted');
    return '0x';
  };

  return {
    eth_chainId: () => hex(chainId),
    eth_blockNumber: () => hex(head.number),
    eth_getBlockReceipts() {
      throw new NodeError('the method does not exist');
    },
    eth_gasPrice: () => hex(head.baseFee + TIP),
    eth_maxPriorityFeePerGas: () => hex(TIP),
    eth_getBalance: (_address, tag) => hex(stateAt(tag).balance),
    eth_getCode: (address) =>
      [ROUTER, SOLD, SILENT, DOLLAR].includes(getAddress(address))
        ? '0xfe'
        : address === chain.refusing.value
          ? DELEGATED
          : '0x',
    eth_call: run,
    eth_estimateGas: (call, tag) => run(call, tag) && hex(GAS),
    eth_simulateV1({ blockStateCalls: [{ calls }] }, tag) {
      const holdings = { ...stateAt(tag).holdings };
      const results = calls.map((call) => chain.market.run(holdings, call));
      const shown = results.map((ran) => ({
        status: ran ? '0x1' : '0x0',
        gasUsed: hex(GAS),
        returnData: ran?.returned,
        logs: ran?.logs,
      }));
      return [{ calls: shown }];
    },
    eth_getTransactionCount(_address, tag) {
      if (tag !== 'pending') return hex(stateAt(tag).nonce);
      return hex(behind ? head.nonce : chain.pendingNonce);
    },
    eth_getBlockByNumber(tag, full) {
      const block = blockAt(tag);
      if (!block) return null;
      return {
        number: hex(block.number),
        hash: block.hash,
        timestamp: hex(block.timestamp),
        baseFeePerGas: hex(block.baseFee),
        transactions: block.receipts.map((each) => (full ? show(each) : each.hash)),
      };
    },
    eth_getLogs({ blockHash, fromBlock, toBlock, address, topics = [] }) {
      const searched = blockHash
        ? blocks.filter(({ hash }) => hash === blockHash)
        : blocks.slice(Number(fromBlock), stateAt(toBlock).number + 1);
      if (searched.length === 0 || hidden === 'and refuses to search') throw new NodeError('unknown block');
      const all = searched.flatMap((block) =>
        allOf(block).flatMap(({ hash, logs }) =>
          logs.map((log) => ({
            ...log,
            transactionHash: hash,
            blockHash: block.hash,
            blockNumber: hex(block.number),
          })),
        ),
      );
      const fits = (log) =>
        (!address || getAddress(address) === log.address) &&
        topics.every((wanted, index) => wanted === null || [wanted].flat().includes(log.topics[index]));
      return hidden === 'everywhere' ? [] : all.filter(fits);
    },
    eth_getTransactionByHash(hash) {
      const found = find(hash) ?? (!behind && [...chain.pool.values()].find((each) => each.hash === hash));
      return found && !found.message ? show(found) : null;
    },
    eth_getTransactionReceipt(hash) {
      const found = find(hash);
      if (!found) return null;
      return {
        transactionHash: hash,
        blockNumber: hex(found.block.number),
        blockHash: found.block.hash,
        status: found.succeeded ? '0x1' : '0x0',
        gasUsed: hex(GAS),
        effectiveGasPrice: hex(found.price),
        logs: hidden ? [] : found.logs,
      };
    },
  };
}
