import type { Clock } from '../../core/clock.js';
import { sha256 } from '../../core/digest.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import { Endpoint, type EndpointOptions } from '../rpc/endpoint.js';
import { Pool } from '../rpc/pool.js';
import type { Transport } from '../rpc/transport.js';
import { GnoClient } from './client.js';

// A large package takes a while to simulate.
const RPC_TIMEOUT_MS = 15_000;

/** Errors are the ordinary answers to a search for a transaction, and to a broadcast. */
const controlFor: EndpointOptions['controlFor'] = ({ method }) =>
  method === 'tx' || method === 'broadcast_tx_sync' ? undefined : { method: 'status', params: {} };

/** Names a node in the journal without writing its URL there. */
export const routeOf = (rpcUrl: string): string => sha256(new URL(rpcUrl).href).slice(0, 16);

/** One node, with the retries and deadline of a pool of one. */
export class NodeConnection {
  readonly #pool: Pool;
  readonly #client: GnoClient;

  constructor(
    readonly chainId: string,
    transport: Transport,
    clock: Clock,
  ) {
    const endpoint = new Endpoint({ transport, secrets: [], clock, timeoutMs: RPC_TIMEOUT_MS, controlFor });
    this.#client = new GnoClient(endpoint);
    this.#pool = new Pool(`gno:${chainId}`, [endpoint], clock);
  }

  use<T>(work: (client: GnoClient) => Promise<T>, pausesMs?: number[]): Promise<T> {
    return this.#pool
      .use(() => work(this.#client), pausesMs)
      .catch((error: unknown) => {
        throw hasCode(error, 'chain_unreachable') ? this.#unreachable(error) : error;
      });
  }

  close(): void {
    this.#pool.close();
  }

  #unreachable({ details }: WaybillError): WaybillError {
    const next =
      'Testnets are replaced often. If this one is gone, the user lists its successor under `[gno] testnets` in config.toml and runs `waybill gno profile add <name> --from-gnoweb <url>`.';
    return new WaybillError('chain_unreachable', {
      message: `The node of ${this.chainId} gave no usable answer.`,
      hint: `Try again shortly, with the same idempotency_key. ${this.chainId === 'dev' ? 'Check that the local node is running.' : next}`,
      ...details,
    });
  }
}
