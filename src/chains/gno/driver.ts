import type { Clock } from '../../core/clock.js';
import type { ChainDriver, KnownHistory } from '../../core/driver.js';
import { hasCode, invalidArgument } from '../../core/errors.js';
import type { Operation } from '../../core/intent.js';
import type { Reply } from '../../core/outcomes.js';
import { NodeFault, RpcError } from '../rpc/faults.js';
import { lostReply } from '../rpc/pool.js';
import type { GnoClient } from './client.js';
import { gnoCodec } from './codec.js';
import { GNOT_DECIMALS } from './coins.js';
import type { NodeConnection } from './connection.js';
import { replyOf } from './failures.js';
import type { GnoKinds } from './kinds.js';
import { identify, type Node } from './node.js';
import { revalidate, simulate, simulateHandover } from './preflight.js';
import { trial } from './trial.js';
import { GnoView } from './view.js';

const notOffered = () =>
  invalidArgument('That cannot be done to a gno.land chain with this tool.', 'Use the gno tools.');

/** `routes` holds the nodes of this chain's profiles by `routeOf`, and may grow. */
export function gnoDriver(
  chainId: string,
  routes: ReadonlyMap<string, NodeConnection>,
  clock: Clock,
  blocksOnDemand: boolean,
  kinds: GnoKinds,
): ChainDriver {
  const codec = gnoCodec(chainId);
  const network = { chainId, clock, blocksOnDemand };

  function kindOf({ type }: Operation) {
    const kind = kinds.get(type);
    if (!kind) throw notOffered();
    return kind;
  }

  /** Two development chains share an id, so a lane keeps to its own node. Without it, any on its history will do. */
  async function use<T>(history: KnownHistory, work: (node: Node) => Promise<T>, pausesMs?: number[]) {
    const chosen = routes.get(history.route ?? '');
    let failure: unknown;
    for (const route of chosen ? [chosen] : routes.values()) {
      const ask = async (client: GnoClient) =>
        work(await identify(client, network, history, route === chosen));
      try {
        return await route.use(ask, pausesMs);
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
      operationTypes: [...kinds].flatMap(([name, kind]) => ('build' in kind ? name : [])),
      sendWindow: 64,
      sendsAtOnce: 1,
      // The pool is first come, first served.
      bumpAfterBlocks: Infinity,
      blocksOnDemand,
      pollMs: chainId === 'dev' ? 200 : 1000,
    },
    codec,
    normalise: (operation) => kindOf(operation) && operation,
    simulate: (signer, operation, options, feeBudget) =>
      use(options.history, (node) => {
        const kind = kindOf(operation);
        return 'build' in kind
          ? simulate(node, codec, kind, { signer, operation, options, feeBudget })
          : simulateHandover(node, signer, kind);
      }),
    async revalidate(intent, options) {
      if (!('build' in kindOf(intent.operation))) throw notOffered();
      return use(options.history, (node) => revalidate(node, intent));
    },
    trial: (history, request, bytes) => use(history, (node) => trial(node, request, bytes)),
    observe: (history, read) => use(history, (node) => read(new GnoView(node, kinds))),
    send: (history, { bytes, hash }) =>
      use(history, (node) => broadcast(node, bytes, hash), []).catch(lostReply),
    close() {
      for (const route of routes.values()) route.close();
    },
  };
}
