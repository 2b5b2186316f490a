import { bytesToHex } from 'viem/utils';
import type { Clock } from '../../core/clock.js';
import type { ChainDriver, History } from '../../core/driver.js';
import type { Block } from '../../core/intent.js';
import type { Reply } from '../../core/outcomes.js';
import type { SwapService } from '../../core/swap.js';
import { routerOf } from '../../core/swap-routers.js';
import { BATCH_SIZE, type Endpoint, NodeFault, orUndefined, RpcError } from '../rpc/endpoint.js';
import { lostReply, Pool } from '../rpc/pool.js';
import type { Transport } from '../rpc/transport.js';
import { evmCodec } from './codec.js';
import { type EvmChainConfig, endpointsOf } from './config.js';
import { later } from './execution.js';
import { KINDS, kindOf } from './kinds.js';
import { NATIVE_DECIMALS } from './native.js';
import { assertCommonGenesis, identify, isFollowing, type Network, type Node, readHeader } from './node.js';
import { NonceSearch } from './nonce-search.js';
import { revalidate, simulate } from './preflight.js';
import { interpret } from './replies.js';
import { rulesFor } from './rules.js';
import { normaliseSwap, SWAP, type SwapParts, simulateSwap } from './swap/simulate.js';
import { planSwapStep } from './swap/steps.js';
import { namedTokens } from './tokens.js';
import { EvmView } from './view.js';

// What follows this soon on a read need not wait for the node to be identified again.
const IDENTITY_LASTS_MS = 2000;
const BUMP_AFTER_MS = 30_000;

export function evmDriver(
  config: EvmChainConfig,
  clock: Clock,
  connect: (url: URL) => Transport,
  swapService?: SwapService,
): ChainDriver {
  const { chainId, rpcUrls, genesis } = config;
  const id = `eip155:${chainId}`;
  const rules = rulesFor(chainId);
  const tokens = namedTokens(chainId, config.tokens);
  const network: Network = {
    id,
    chainId,
    rules,
    tokens,
    genesis,
    feeMode: config.feeMode ?? rules.feeMode,
    clock,
    checksCheckpoint: rpcUrls.length > 1,
  };
  const endpoints = endpointsOf(config, clock, connect);
  const pool = new Pool(id, endpoints, clock);
  const codec = evmCodec(chainId);
  const search = new NonceSearch();
  const identified = new Map<Endpoint, Node>();

  async function reach(endpoint: Endpoint, history: History): Promise<Node> {
    try {
      const node = await identify(network, endpoint, history);
      identified.set(endpoint, node);
      return node;
    } catch (fault) {
      identified.delete(endpoint);
      throw fault;
    }
  }

  const use = <T>(history: History, work: (node: Node) => Promise<T>) =>
    pool.use(async (endpoint) => work(await reach(endpoint, history)));

  const recently = (endpoint: Endpoint): Node | undefined => {
    const node = identified.get(endpoint);
    return node && clock.elapsed() - node.observedAt.elapsed < IDENTITY_LASTS_MS ? node : undefined;
  };

  /** Saves a round trip: reads at the block last seen travel with the identification, and stand if it is still the latest. */
  const useAtOnce = <T>(history: History, work: (node: Node) => Promise<T>) =>
    pool.use(async (endpoint) => {
      const last = recently(endpoint);
      const reaching = reach(endpoint, history);
      const early = last && later(work(last));
      const node = await reaching;
      return early && node.head.hash === last.head.hash ? early : work(node);
    });

  /** A node that has fallen behind still answers, and would hide every new block. It is used only if all have. */
  async function viewOf(node: Node, history: History): Promise<EvmView> {
    if (!isFollowing(node)) {
      const { answers } = await pool.askOthers(node.endpoint, (other) => identify(network, other, history));
      if (answers.some(isFollowing)) throw new NodeFault('it has fallen behind another node');
    }
    return new EvmView(node, pool, history, search);
  }

  /** A failover must not move a request to a fork. Only if every URL has lost the simulation's block was that a reorg. */
  async function assertHasBlock(node: Node, block: Block, history: History): Promise<void> {
    const has = async (endpoint: Endpoint) =>
      (await orUndefined(readHeader(endpoint, block.number)))?.hash === block.hash;
    if (endpoints.length === 1 || (await has(node.endpoint))) return;
    const { answers, alone } = await pool.askOthers(node.endpoint, (other) =>
      identify(network, other, history).then(() => has(other)),
    );
    if (alone || (answers.length === endpoints.length - 1 && !answers.includes(true))) return;
    throw new NodeFault('it lacks the block of the simulation');
  }

  async function sendTo(
    endpoint: Endpoint,
    history: History,
    bytes: Uint8Array,
    hash: string,
  ): Promise<Reply> {
    const node = recently(endpoint);
    if (!node || node.genesis !== history.genesis) await reach(endpoint, history);
    try {
      const answer = await endpoint.writeWithOthers('eth_sendRawTransaction', [bytesToHex(bytes)]);
      if (typeof answer === 'string' && answer.toLowerCase() === hash) return { kind: 'accepted' };
      throw new NodeFault('it answered with another hash');
    } catch (fault) {
      const reply = fault instanceof RpcError ? interpret(fault) : undefined;
      if (reply && reply.kind !== 'unknown') return reply;
      throw fault;
    }
  }

  /** A simulation may be what binds a new lane to this node's first block. */
  const useToSimulate: SwapParts['use'] = ({ history }, work) =>
    use(history, async (node) => {
      if (!history.genesis) await assertCommonGenesis(node, endpoints);
      return work(node);
    });

  const swaps: SwapParts | undefined =
    swapService && routerOf(id) ? { network, codec, service: swapService, use: useToSimulate } : undefined;

  return {
    info: {
      id,
      family: 'evm',
      name: rules.name,
      native: { symbol: config.nativeSymbol ?? rules.symbol, decimals: NATIVE_DECIMALS },
      tokens,
      operationTypes: [...KINDS.keys(), ...(swaps ? [SWAP] : [])],
      sendWindow: config.sendWindow ?? rules.sendWindow,
      sendsAtOnce: BATCH_SIZE,
      bumpAfterBlocks:
        config.bumpAfterBlocks ?? (rules.blockMs > 0 ? Math.ceil(BUMP_AFTER_MS / rules.blockMs) : 3),
      pollMs: Math.min(Math.max(rules.blockMs / 2, rules.blockMs > 0 ? 500 : 100), 2000),
    },
    codec,
    normalise: (operation) =>
      swaps && operation.type === SWAP
        ? normaliseSwap(operation, network)
        : kindOf(operation).normalise(operation, network),
    simulate: (signer, operation, setting, feeBudget) =>
      swaps && operation.type === SWAP
        ? simulateSwap(swaps, signer, operation, setting, feeBudget)
        : useToSimulate(setting, (node) => simulate(node, codec, { signer, operation, setting, feeBudget })),
    revalidate: (intent, setting) =>
      useAtOnce(setting.history, async (node) => {
        await assertHasBlock(node, intent.block, setting.history);
        return revalidate(node, codec, intent, setting);
      }),
    planStep:
      swaps &&
      ((intent, order, setting) => {
        const onItsChain: SwapParts['use'] = ({ history }, work) =>
          use(history, async (node) => {
            await assertHasBlock(node, order.after ?? intent.block, history);
            return work(node);
          });
        return planSwapStep({ ...swaps, use: onItsChain }, intent, order, setting);
      }),
    observe: (history, read) => use(history, async (node) => read(await viewOf(node, history))),
    send: (history, { bytes, hash }) =>
      // One round only: the engine journals the reply and decides when to send again.
      pool.use((endpoint) => sendTo(endpoint, history, bytes, hash), []).catch(lostReply),
    close: () => pool.close(),
  };
}
