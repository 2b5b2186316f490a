import { encodeEventTopics, erc20Abi, type Hex, keccak256, pad, parseTransaction, toHex } from 'viem';
import type { Transport } from '../../src/chains/rpc/transport.js';
import type { Time } from '../../test/support/simulation/time.js';

export interface Network {
  name: string;
  chainId: number;
  blockMs: number;
  /** How long a block takes to become final, at worst. */
  finalityMs: number;
}

export const NETWORKS = {
  ethereum: { name: 'Ethereum', chainId: 1, blockMs: 12_000, finalityMs: 19 * 60_000 },
  base: { name: 'Base', chainId: 8453, blockMs: 2000, finalityMs: 20 * 60_000 },
  arbitrum: { name: 'Arbitrum', chainId: 42161, blockMs: 250, finalityMs: 20 * 60_000 },
  hyperEvm: { name: 'HyperEVM', chainId: 999, blockMs: 1000, finalityMs: 0 },
} satisfies Record<string, Network>;

const ROUND_TRIP_MS = 30;
const PLENTY = 10n ** 24n;
const FIRST_HEIGHT = 1_000_000;

interface Call {
  id: number;
  method: string;
  params: [
    Hex & { to?: Hex; data?: Hex; blockStateCalls?: [{ calls: { from: Hex; to: Hex; data: Hex }[] }] },
    string,
  ];
}

const word = (value: bigint) => toHex(value, { size: 32 });
const hashAt = (height: number) => pad(toHex(height + 1));
const isTransfer = (data = '') => data.startsWith('0xa9059cbb');
const isDecimals = (data = '') => data === '0x313ce567';

function logsOf(from: Hex, { to, data = '0x' }: { to?: Hex | null; data?: Hex }) {
  if (!isTransfer(data)) return [];
  const topics = encodeEventTopics({
    abi: erc20Abi,
    eventName: 'Transfer',
    args: { from, to: `0x${data.slice(34, 74)}` },
  });
  return [{ address: to, topics, data: `0x${data.slice(74)}` }];
}

/** A healthy node of a chain on simulated time, with one sender. Its next block takes whatever was sent, unless it `isFull`. */
export class TimedChain {
  isFull = false;
  refusesSends = false;
  sender: Hex = '0x';
  readonly used = { calls: 0, requests: 0 };
  readonly #sent = new Map<Hex, { raw: Hex; height: number }>();

  constructor(
    readonly network: Network,
    private readonly time: Time,
  ) {}

  /** When the last transaction's block was made, on the `elapsed` clock. */
  get minedAt(): number {
    return (
      (Math.max(...[...this.#sent.values()].map(({ height }) => height)) - FIRST_HEIGHT) *
      this.network.blockMs
    );
  }

  readonly transport: Transport = {
    post: async (body) => {
      const asked: Call | Call[] = JSON.parse(body);
      const calls = [asked].flat();
      this.used.requests++;
      this.used.calls += calls.length;
      await this.time.sleep(ROUND_TRIP_MS / 2);
      const answers = calls.map((call) =>
        this.refusesSends && call.method === 'eth_sendRawTransaction'
          ? { id: call.id, error: { code: -32000, message: 'not from you' } }
          : { id: call.id, result: this.#answer(call) },
      );
      await this.time.sleep(ROUND_TRIP_MS / 2);
      return {
        status: 200,
        retryAfter: undefined,
        body: JSON.stringify(Array.isArray(asked) ? answers : answers[0]),
      };
    },
    close() {},
  };

  #heightAt(elapsed: number): number {
    return FIRST_HEIGHT + Math.floor(elapsed / this.network.blockMs);
  }

  #heightOf(tag: string): number {
    if (tag === 'pending') return Infinity;
    if (tag === 'finalized') return this.#heightAt(this.time.elapsed - this.network.finalityMs);
    return tag === 'latest' ? this.#heightAt(this.time.elapsed) : Number(tag);
  }

  #block(tag: string) {
    const height = this.#heightOf(tag);
    const madeAt = this.time.trueNow - this.time.elapsed + (height - FIRST_HEIGHT) * this.network.blockMs;
    return {
      number: toHex(height),
      hash: hashAt(height),
      timestamp: toHex(Math.floor(madeAt / 1000)),
      baseFeePerGas: '0x3b9aca00',
    };
  }

  #receipt(hash: Hex) {
    const sent = this.#sent.get(hash);
    if (!sent || sent.height > this.#heightOf('latest')) return null;
    const place = { transactionHash: hash, blockNumber: toHex(sent.height), blockHash: hashAt(sent.height) };
    const logs = logsOf(this.sender, parseTransaction(sent.raw));
    return { ...place, status: '0x1', gasUsed: '0x5208', effectiveGasPrice: '0x3b9aca00', logs };
  }

  #simulate(calls: { from: Hex; to: Hex; data: Hex }[]) {
    let moved = 0n;
    return calls.map(({ from, to, data }) => {
      if (isTransfer(data)) moved = BigInt(`0x${data.slice(74)}`);
      const isSender = data.endsWith(this.sender.slice(2).toLowerCase());
      const balance = data.length === 66 ? PLENTY : PLENTY + (isSender ? -moved : moved);
      const returned = isTransfer(data) ? 1n : isDecimals(data) ? 6n : balance;
      return {
        status: '0x1',
        gasUsed: '0xc350',
        returnData: word(returned),
        logs: logsOf(from, { to, data }),
      };
    });
  }

  #answer({ method, params: [first, tag] }: Call): unknown {
    switch (method) {
      case 'eth_chainId':
        return toHex(this.network.chainId);
      case 'eth_blockNumber':
        return toHex(this.#heightOf('latest'));
      case 'eth_getBlockByNumber':
        return this.#block(first);
      case 'eth_getTransactionCount': {
        const counted = [...this.#sent.values()].filter(({ height }) => height <= this.#heightOf(tag));
        return toHex(new Set(counted.map(({ raw }) => parseTransaction(raw).nonce)).size);
      }
      case 'eth_getBalance':
        return toHex(PLENTY);
      case 'eth_getCode':
        return '0x';
      case 'eth_call':
        return first.data === '0x'
          ? '0x'
          : word(isDecimals(first.data) ? 6n : first.to?.startsWith('0x42') ? 1000n : PLENTY);
      case 'eth_simulateV1':
        return [{ calls: this.#simulate(first.blockStateCalls?.[0].calls ?? []) }];
      case 'eth_estimateGas':
        return '0x5208';
      case 'eth_gasPrice':
      case 'eth_maxPriorityFeePerGas':
        return '0x3b9aca00';
      case 'eth_sendRawTransaction':
        this.#sent.set(keccak256(first), {
          raw: first,
          height: this.isFull ? Infinity : this.#heightOf('latest') + 1,
        });
        return keccak256(first);
      case 'eth_getTransactionByHash':
        return this.#sent.has(first) ? { hash: first, from: this.sender } : null;
      case 'eth_getTransactionReceipt':
        return this.#receipt(first);
      default:
        throw new Error(`The simulated node has no ${method}.`);
    }
  }
}
