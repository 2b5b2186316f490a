import type * as z from 'zod';
import type { Block } from '../../core/intent.js';
import { parseJson } from '../../core/json.js';
import { scrub } from '../../core/text.js';
import type { Endpoint } from '../rpc/endpoint.js';
import { NodeFault, RpcError } from '../rpc/faults.js';
import { type Coins, ugnotIn } from './coins.js';
import { causeOf, decodeExecution, type Execution, type Outcome } from './results.js';
import {
  Account,
  BroadcastAnswer,
  CoinList,
  ConsensusParams,
  FullBlock,
  GasPrice,
  Genesis,
  Mempool,
  MinedTransaction,
  PackageStatus,
  QueryAnswer,
  Session,
  Status,
} from './schemas.js';

interface GnoAccount {
  coins: Coins;
  accountNumber: bigint;
  sequence: number;
}

export interface GnoSession extends Omit<GnoAccount, 'coins'> {
  allowPaths: string[];
  /** In seconds of block time. 0 is never. */
  expiresAt: number;
  spendLimit: bigint;
  /** What is left of the limit at a block's time, in ugnot. */
  remaining(timestamp: number): bigint;
}

const base64 = (data: string | Uint8Array) => Buffer.from(data).toString('base64');
const seconds = (time: Date) => Math.floor(time.getTime() / 1000);

function decodeSimulation(bytes: Buffer): Execution {
  try {
    if (bytes.length > 0) return decodeExecution(bytes);
  } catch {
    // Reported below, as an empty answer is.
  }
  throw new NodeFault('a malformed answer to a simulation');
}

/** One gno.land node. Hashes are lower-case hex. A node that gives no usable answer throws a `NodeFault`. */
export class GnoClient {
  constructor(readonly endpoint: Endpoint) {}

  async status(): Promise<{ chainId: string; head: Block; time: Date }> {
    const { node_info, sync_info } = await this.endpoint.ask(Status, 'status', {});
    const { latest_block_height: number, latest_block_hash: hash, latest_block_time: time } = sync_info;
    return { chainId: node_info.network, head: { number, hash, timestamp: seconds(time) }, time };
  }

  /** A refusal by the application is a result with `error` set. A height pins accounts, and not realms. */
  async query(
    path: string,
    data: string | Uint8Array = '',
    height = 0,
  ): Promise<Outcome & { value: Buffer }> {
    const params = { path, data: base64(data), height: `${height}`, prove: false };
    const { response } = await this.endpoint.ask(QueryAnswer, 'abci_query', params);
    return { ...response.ResponseBase, value: response.Value };
  }

  /** Undefined for an address that has never received coins. */
  async account(address: string, height?: number): Promise<GnoAccount | undefined> {
    const account = (await this.#json(Account.nullable(), `auth/accounts/${address}`, height))?.BaseAccount;
    if (!account) return undefined;
    return { coins: account.coins, accountNumber: account.account_number, sequence: account.sequence };
  }

  /** Undefined if it was never granted, or was revoked. An expired one is still there. */
  async session(master: string, address: string, height?: number): Promise<GnoSession | undefined> {
    const path = `auth/accounts/${master}/session/${address}`;
    const found = await this.#json(Session, path, height, /SessionNotFound|UnknownAddress/);
    if (!found) return undefined;
    const { BaseAccount: account, ...grant } = found.BaseSessionAccount;
    const spendLimit = ugnotIn(grant.spend_limit);
    return {
      accountNumber: account.account_number,
      sequence: account.sequence,
      allowPaths: found.allow_paths ?? [],
      expiresAt: grant.expires_at,
      spendLimit,
      // The chain restarts a lapsed period only at the next spend, so its figure can be stale.
      remaining: (timestamp) =>
        grant.spend_period > 0 && timestamp >= grant.spend_reset + grant.spend_period
          ? spendLimit
          : spendLimit - ugnotIn(grant.spend_used),
    };
  }

  async balances(address: string, height?: number): Promise<Coins> {
    return (await this.#json(CoinList, `bank/balances/${address}`, height)) ?? new Map();
  }

  /** So many ugnot for so much gas. */
  async gasPrice(): Promise<{ price: bigint; gas: bigint }> {
    const { price = '', gas = 0n } = (await this.#json(GasPrice, 'auth/gasprice')) ?? {};
    return gas > 0n ? { price: ugnotIn(price), gas } : { price: 0n, gas: 1n };
  }

  /** A parameter of the virtual machine. Undefined on a chain that lacks it. */
  async parameter<T>(schema: z.ZodType<T>, name: string): Promise<T | undefined> {
    const { error, data } = await this.query(`params/vm:p:${name}`);
    return error ? undefined : schema.safeParse(parseJson(data.toString())).data;
  }

  /** Undefined on a chain that is too old to park packages. */
  async packageStatus(path: string): Promise<PackageStatus | undefined> {
    const { error, data } = await this.query('vm/qpkgmeta_json', path);
    return error ? undefined : PackageStatus.safeParse(parseJson(data.toString())).data;
  }

  async maxGas(): Promise<bigint> {
    return (await this.endpoint.ask(ConsensusParams, 'consensus_params', {})).consensus_params.Block.MaxGas;
  }

  async simulate(transaction: Uint8Array): Promise<Execution> {
    const answer = await this.query('.app/simulate', transaction);
    const execution = answer.error
      ? { ...answer, gasWanted: 0n, gasUsed: 0n }
      : decodeSimulation(answer.value);
    // Code that panics has been given its gas by then. An internal error before that is the node's own.
    const { error, gasUsed, log } = execution;
    if (error?.type === '/std.InternalError' && gasUsed === 0n && !/recovered/.test(log))
      throw new NodeFault(scrub(causeOf(execution)));
    return execution;
  }

  /** Undefined if it was never sent, is pending or was dropped: the node says the same of all three. */
  async transaction(hash: string): Promise<{ height: number; result: Execution; bytes: Buffer } | undefined> {
    try {
      const params = { hash: base64(Buffer.from(hash, 'hex')) };
      const found = await this.endpoint.ask(MinedTransaction, 'tx', params);
      if (found.hash !== hash) throw new NodeFault('a malformed answer to tx');
      return { height: found.height, result: found.tx_result, bytes: found.tx };
    } catch (fault) {
      if (fault instanceof RpcError && fault.says(/could not find tx/i)) return undefined;
      throw fault;
    }
  }

  async block(height: number): Promise<Block & { transactions: Buffer[] }> {
    const { block_meta, block } = await this.endpoint.ask(FullBlock, 'block', { height: `${height}` });
    if (block_meta.header.height !== height) throw new NodeFault('a malformed answer to block');
    return {
      number: height,
      hash: block_meta.block_id.hash,
      timestamp: seconds(block_meta.header.time),
      transactions: block.data.txs ?? [],
    };
  }

  /** Those of the transactions that ran before the first block, each with the time of the block that it came from. */
  async genesisSignatures(): Promise<{ signature: Buffer; timestamp: number }[]> {
    const { txs } = (await this.endpoint.ask(Genesis, 'genesis', {})).genesis.app_state;
    return (txs ?? []).flatMap(({ tx, metadata }) => {
      const timestamp = Number(metadata?.timestamp ?? 0);
      return (tx.signatures ?? []).map(({ signature }) => ({ signature, timestamp }));
    });
  }

  /** `complete` is false if the pool holds more than the node lists. */
  async pool(): Promise<{ transactions: Buffer[]; complete: boolean }> {
    const { total, txs } = await this.endpoint.ask(Mempool, 'unconfirmed_txs', { limit: '100' });
    return { transactions: txs ?? [], complete: total <= (txs?.length ?? 0) };
  }

  /** No error means that it is in the mempool, and nothing more. */
  async broadcast(transaction: Uint8Array): Promise<Pick<Outcome, 'error' | 'log'> & { hash: string }> {
    const reply = await this.endpoint.write('broadcast_tx_sync', { tx: base64(transaction) });
    const answer = BroadcastAnswer.safeParse(reply);
    if (!answer.success) throw new NodeFault('a malformed answer to a broadcast');
    return answer.data;
  }

  async #json<T>(schema: z.ZodType<T>, path: string, height?: number, absent?: RegExp) {
    const { error, data } = await this.query(path, '', height);
    if (error && absent?.test(error.type)) return undefined;
    const parsed = schema.safeParse(error ? undefined : parseJson(data.toString()));
    if (!parsed.success) throw new NodeFault(`no usable answer to the query ${path.split('/', 2).join('/')}`);
    return parsed.data;
  }
}
