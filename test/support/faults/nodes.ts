// Rules for the proxy that play what anvil does not.
import { keccak256, parseTransaction, recoverTransactionAddress, toFunctionSelector, toHex } from 'viem';
import { rpcError, SEND } from './proxy.js';

const COUNT = 'eth_getTransactionCount';
const STATE_READS = ['eth_call', 'eth_estimateGas', 'eth_getBalance', 'eth_getCode', COUNT];

async function decode(raw) {
  const from = await recoverTransactionAddress({ serializedTransaction: raw });
  return { nonce: 0, value: 0n, ...parseTransaction(raw), from, raw, hash: keccak256(raw) };
}

const countOf = async (address, next) =>
  Number((await next({ method: COUNT, params: [address, 'latest'] })).result);

const outbids = (offer, held) =>
  ['maxFeePerGas', 'maxPriorityFeePerGas'].every((field) => {
    const [offered, old] = [offer, held].map((each) => each[field] ?? each.gasPrice ?? 0n);
    return offered > old && offered * 100n >= old * 110n;
  });

/** geth's pool for one sender, with its 10% rule. Blocks pass it by until the test picks what to mine. */
export function gethPool(chain) {
  const held = new Map();
  const pool = {
    accepted: [],
    refused: [],
    forget: () => held.clear(),
    /** Mines an attempt that the pool once accepted, since a miner may have kept one that was replaced. */
    async mine(hash) {
      await chain.rpc(SEND, pool.accepted.find((each) => each.hash === hash).raw);
      await chain.mine();
    },
    async rule(call, next) {
      const [first, block] = call.params;
      if (call.method === SEND) return take(await decode(first), next);
      const known = [...held.values()].find(({ hash }) => hash === first);
      if (call.method === 'eth_getTransactionByHash' && known)
        return { result: { hash: known.hash, from: known.from, nonce: toHex(known.nonce) } };
      if (call.method !== COUNT || block !== 'pending') return next(call);
      let count = await countOf(first, next);
      while (held.has(count)) count++;
      return { result: toHex(count) };
    },
  };

  async function take(offer, next) {
    if (offer.nonce < (await countOf(offer.from, next))) return rpcError('nonce too low');
    const rival = held.get(offer.nonce);
    if (rival?.hash === offer.hash) return rpcError('already known');
    if (rival && !outbids(offer, rival)) {
      pool.refused.push(offer);
      return rpcError('replacement transaction underpriced');
    }
    held.set(offer.nonce, offer);
    pool.accepted.push(offer);
    return { result: offer.hash };
  }
  return pool;
}

/** A node that has seen nothing after the block at `height`. */
export const stuckAt = (height) => async (call, next) => {
  const { method, params } = call;
  const pinned = params.map((each) => (each === 'latest' || each === 'pending' ? toHex(height) : each));
  const answer = await next({ method, params: pinned });
  const number = answer.result?.blockNumber ?? answer.result?.number;
  return Number(number) > height ? { result: null } : answer;
};

/** Base: an oracle quotes the L1 fee, and the receipt says what was charged. */
export const l1Fees =
  ({ quoted, charged }) =>
  async (call, next) => {
    const [{ to, data } = {}] = call.params;
    if (call.method === 'eth_call' && to?.toLowerCase() === '0x420000000000000000000000000000000000000f') {
      return data.startsWith(toFunctionSelector('getL1FeeUpperBound(uint256)'))
        ? { result: toHex(quoted, { size: 32 }) }
        : rpcError('execution reverted');
    }
    const answer = await next(call);
    return call.method === 'eth_getTransactionReceipt' && answer.result
      ? { result: { ...answer.result, l1Fee: toHex(charged) } }
      : answer;
  };

/** HyperEVM: the next 8 nonces, the latest state alone, no tip and no `finalized` tag. */
export function hyperEvm() {
  const refused = [];
  const refuse = (call, text) => {
    refused.push(call);
    return rpcError(text);
  };
  async function rule(call, next) {
    const { method, params } = call;
    if (method === 'eth_maxPriorityFeePerGas') return { result: '0x0' };
    if (params[0] === 'finalized') return refuse(call, 'invalid block tag');
    if (STATE_READS.includes(method)) {
      if (params[1]?.startsWith('0x')) return refuse(call, 'only the latest block is supported');
      return next({ method, params: [params[0], 'latest'] });
    }
    if (method !== SEND) return next(call);
    const { from, nonce } = await decode(params[0]);
    return nonce >= (await countOf(from, next)) + 8 ? refuse(call, 'nonce too high') : next(call);
  }
  return { rule, refused };
}
