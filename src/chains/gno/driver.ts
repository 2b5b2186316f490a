import type { Clock } from '../../core/clock.js';
import type { ChainDriver, KnownHistory } from '../../core/driver.js';
import { hasCode } from '../../core/errors.js';
import type { Reply } from '../../core/outcomes.js';
import { ERRANDS, simulateErrand } from '../../features/gno/kinds/handovers.js';
import { NodeFault, RpcError } from '../rpc/faults.js';
import { lostReply } from '../rpc/pool.js';
import { gnoCodec } from './codec.js';
import { GNOT_DECIMALS } from './coins.js';
import type { NodeConnection } from './connection.js';
import { replyOf } from './failures.js';
import { notOffered, SIGNED_KINDS } from './messages.js';
import { identify, type Node } from './node.js';
import { revalidate, simulate } from './preflight.js';
import { trial } from './trial.js';
import { GnoView } from './view.js';

const normalise: ChainDriver['normalise'] = (operation) => {
  if (SIGNED_KINDS.includes(operation.type) || ERRANDS.has(operation.type)) return operation;
  throw notOffered();
};

/** `routes` holds the nodes of this chain's profiles by `routeOf`, and may grow. */
export function gnoDriver(
  chainId: string,
  routes: ReadonlyMap<string, NodeConnection>,
  clock: Clock,
  blocksOnDemand: boolean,
): ChainDriver {
  const codec = gnoCodec(chainId);

  /** Two development chains share an id, so a lane keeps to its own node. Without it, any on its history will do. */
  async function use<T>(
    history: KnownHistory,
    work: (node: Node) => Promise<T>,
    pausesMs?: number[],
  ): Promise<T> {
    const chosen = routes.get(history.route ?? '');
    let failure: unknown;
    for (const route of chosen ? [chosen] : routes.values()) {
      try {
        return await route.use(
          async (client) =>
            work(await identify(client, { chainId, clock, blocksOnDemand }, history, route === chosen)),
          pausesMs,
        );
      } catch (error) {
        if (!hasCode(error, 'chain_unreachable', 'chain_id_mismatch', 'history_mismatch')) throw error;
        failure ??= error;
      }
    }
    throw failure;
  }

  async function broadcast({ client }: Node, bytes: Uint8Array, hash: string): Promise<Reply> {
    try {
      const answer = await client.broadcast(bytes);
      if (answer.error) return replyOf(answer);
      if (answer.hash !== hash) throw new NodeFault('it answered with another hash');
      return { kind: 'accepted' };
    } catch (fault) {
      if (fault instanceof RpcError && fault.says(/already exists in cache/i)) return { kind: 'known' };
      if (fault instanceof RpcError && fault.says(/mempool is full|too large/i))
        return { kind: 'refused', text: fault.message };
      throw fault;
    }
  }

  return {
    info: {
      id: `gno:${chainId}`,
      family: 'gno',
      boundKeysOnly: true,
      name: `gno.land ${chainId}`,
      native: { symbol: 'GNOT', decimals: GNOT_DECIMALS },
      operationTypes: SIGNED_KINDS,
      sendWindow: 64,
      sendsAtOnce: 1,
      // The pool is first come, first served.
      bumpAfterBlocks: Infinity,
      blocksOnDemand,
      pollMs: chainId === 'dev' ? 200 : 1000,
    },
    codec,
    normalise,
    simulate: (signer, operation, options, feeBudget) =>
      use(options.history, (node) => {
        const handover = ERRANDS.get(operation.type);
        return handover
          ? simulateErrand(node, signer, handover)
          : simulate(node, codec, { signer, operation, options, feeBudget });
      }),
    revalidate: (intent, options) => use(options.history, (node) => revalidate(node, intent)),
    trial: (history, request, bytes) => use(history, (node) => trial(node, request, bytes)),
    observe: (history, read) => use(history, (node) => read(new GnoView(node))),
    send: (history, { bytes, hash }) =>
      use(history, (node) => broadcast(node, bytes, hash), []).catch(lostReply),
    close() {
      for (const route of routes.values()) route.close();
    },
  };
}
