import { bytesToHex } from 'viem/utils';
import { max } from '../../core/amounts.js';
import type { Clock } from '../../core/clock.js';
import type { ChainDriver, KnownHistory } from '../../core/driver.js';
import { invariant } from '../../core/errors.js';
import type { Block } from '../../core/intent.js';
import type { Reply } from '../../core/outcomes.js';
import { BATCH_SIZE } from '../rpc/batch-limit.js';
import type { Endpoint } from '../rpc/endpoint.js';
import { NodeFault, orUndefined } from '../rpc/faults.js';
import { lostReply, Pool } from '../rpc/pool.js';
import type { Connect } from '../rpc/transport.js';
import { isDevelopment } from '../traits.js';
import { evmCodec } from './codec.js';
import { type EvmChainConfig, endpointsOf, makesBlocksOnDemand, namesOf } from './config.js';
import { later } from './execution.js';
import { type DriverParts, type EvmKinds, kindOf } from './kinds.js';
import { LeastTip } from './least-tip.js';
import {
  assertCommonGenesis,
  identify,
  isFollowing,
  type Network,
  type Node,
  quickCheck,
  readHeader,
} from './node.js';
import { NonceSearch } from './nonce-search.js';
import { revalidate, simulate } from './preflight.js';
import { rulesFor } from './rules.js';
import { type Sending, sendRaw } from './send.js';
import { EvmView } from './view.js';

// For this long after a node is identified, a call need not wait for it to be identified again.
const IDENTITY_LASTS_MS = 2000;
const BUMP_AFTER_MS = 30_000;
// Within a second, and within the 100 requests a minute that HyperEVM's public node allows.
const FASTEST_POLL_MS = 800;
const SLOWEST_POLL_MS = 4000;

export function evmDriver(
  config: EvmChainConfig,
  clock: Clock,
  connect: Connect,
  kinds: EvmKinds = {},
): ChainDriver {
  const { chainId, rpcUrls, genesis } = config;
  const names = namesOf(config);
  const { id, tokens } = names;
  const rules = rulesFor(chainId);

  const network: Network = {
    id,
    chainId,
    rules,
    tokens,
    genesis,
    feeMode: config.feeMode ?? rules.feeMode,
    clock,
    checksLastFinal: rpcUrls.length > 1,
    blocksOnDemand: makesBlocksOnDemand(config),
    tips: new LeastTip(max(rules.minimumTip, config.minimumTip), clock),
  };
  const endpoints = endpointsOf(config, clock, connect);
  const pool = new Pool(id, endpoints, clock);
  const seriesKind = (name: string) => {
    const kind = kinds[name];
    return kind && 'planStep' in kind ? kind : undefined;
  };
  const codec = evmCodec(chainId, seriesKind);
  const search = new NonceSearch();
  const identified = new Map<Endpoint, Node>();

  async function reach(endpoint: Endpoint, history: KnownHistory): Promise<Node> {
    try {
      const node = await identify(network, endpoint, history);
      identified.set(endpoint, node);
      return node;
    } catch (fault) {
      identified.delete(endpoint);
      throw fault;
    }
  }

  const use = <T>(history: KnownHistory, work: (node: Node) => Promise<T>) =>
    pool.use(async (endpoint) => work(await reach(endpoint, history)));

  const recently = (endpoint: Endpoint): Node | undefined => {
    const node = identified.get(endpoint);
    return node && clock.elapsed() - node.observedAt.elapsed < IDENTITY_LASTS_MS ? node : undefined;
  };

  /** Saves a round trip: `work` starts at the last block seen while the node is identified, and reruns if that is stale. */
  const useAtOnce = <T>(history: KnownHistory, work: (node: Node) => Promise<T>) =>
    pool.use(async (endpoint) => {
      const last = recently(endpoint);
      const reaching = reach(endpoint, history);
      const early = last && later(work(last));
      const node = await reaching;
      return early && node.head.hash === last.head.hash ? early : work(node);
    });

  /** A node that has fallen behind still answers, and would hide every new block. It is used only if all have. */
  async function viewOf(node: Node, history: KnownHistory): Promise<EvmView> {
    if (!isFollowing(node)) {
      const { answers } = await pool.askOthers(node.endpoint, (other) => identify(network, other, history));
      if (answers.some(isFollowing)) throw new NodeFault('it has fallen behind another node');
    }
    return new EvmView(node, pool, history, search);
  }

  /** A failover must not move a request to a fork. Only if every URL has lost the simulation's block was that a reorg. */
  async function assertHasBlock(node: Node, block: Block, history: KnownHistory): Promise<void> {
    const has = async (endpoint: Endpoint) =>
      (await orUndefined(readHeader(endpoint, block.number)))?.hash === block.hash;
    if (endpoints.length === 1 || (await has(node.endpoint))) return;
    const { answers, alone } = await pool.askOthers(node.endpoint, (other) =>
      identify(network, other, history).then(() => has(other)),
    );
    if (alone || (answers.length === endpoints.length - 1 && !answers.includes(true))) return;
    throw new NodeFault('it lacks the block of the simulation');
  }

  /** One round only: the engine journals the reply and decides when to send again. */
  function send(history: KnownHistory, sending: Sending): Promise<Reply> {
    let refusal: Reply | undefined;
    const sendTo = async (endpoint: Endpoint) => {
      const last = recently(endpoint);
      const isKnown = last && (!last.genesis || last.genesis === history.genesis);
      const reply = await sendRaw(isKnown ? last : await reach(endpoint, history), sending);
      if (reply.kind !== 'refused' && reply.kind !== 'underpriced') return reply;
      // Another URL may have other rules. If none takes it, a fee that can be raised is the answer to act on.
      if (refusal?.kind !== 'underpriced') refusal = reply;
      throw new NodeFault(reply.text);
    };
    return pool.use(sendTo, []).catch((fault: unknown) => refusal ?? lostReply(fault));
  }

  /** A simulation may be what binds a new lane to this node's first block. */
  const useToSimulate: DriverParts['use'] = ({ history }, work) =>
    use(history, async (node) => {
      if (!history.genesis) await assertCommonGenesis(node, endpoints);
      return work(node);
    });

  return {
    info: {
      ...names,
      family: 'evm',
      operationTypes: Object.keys(kinds),
      sendWindow: config.sendWindow ?? rules.sendWindow,
      sendsAtOnce: BATCH_SIZE,
      bumpAfterBlocks:
        config.bumpAfterBlocks ?? (rules.blockMs > 0 ? Math.ceil(BUMP_AFTER_MS / rules.blockMs) : 3),
      blocksOnDemand: network.blocksOnDemand,
      pollMs:
        rules.blockMs > 0 ? Math.min(Math.max(rules.blockMs / 2, FASTEST_POLL_MS), SLOWEST_POLL_MS) : 100,
    },
    codec,
    normalise: (operation) => kindOf(kinds, operation).normalise(operation, network),
    simulate(signer, operation, options, feeBudget) {
      const kind = kindOf(kinds, operation);
      if ('simulate' in kind)
        return kind.simulate({ network, codec, use: useToSimulate }, signer, operation, options, feeBudget);
      return useToSimulate(options, (node) =>
        simulate(node, codec, kind, { signer, operation, options, feeBudget }),
      );
    },
    revalidate: (intent, options) =>
      useAtOnce(options.history, async (node) => {
        const kind = kindOf(kinds, intent.operation);
        invariant('dryRun' in kind, 'a series is signed step by step');
        await assertHasBlock(node, intent.block, options.history);
        return revalidate(node, codec, kind, intent, options);
      }),
    async planStep(intent, order, options) {
      const kind = seriesKind(intent.operation.type);
      invariant(kind, 'a process that signs a step has its kind');
      const onItsChain: DriverParts['use'] = ({ history }, work) =>
        use(history, async (node) => {
          await assertHasBlock(node, order.after ?? intent.block, history);
          return work(node);
        });
      return kind.planStep({ network, codec, use: onItsChain }, intent, order, options);
    },
    observe: (history, read) => use(history, async (node) => read(await viewOf(node, history))),
    // A development chain may be reset at any time, which only identifying its node shows.
    quickCheck: isDevelopment(id)
      ? undefined
      : async (questions) => pool.latest && quickCheck(pool.latest, questions),
    send: (history, { bytes, ...known }) => send(history, { raw: bytesToHex(bytes), ...known }),
    close: () => pool.close(),
  };
}
