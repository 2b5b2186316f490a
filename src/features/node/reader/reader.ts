import * as z from 'zod';
import { type EvmChainConfig, endpointsOf, makesBlocksOnDemand } from '../../../chains/evm/config.js';
import { readHeader } from '../../../chains/evm/node.js';
import { blockOf, type Header, SmallQuantity } from '../../../chains/evm/schemas.js';
import type { Endpoint } from '../../../chains/rpc/endpoint.js';
import { NodeFault, orUndefined, RpcError } from '../../../chains/rpc/faults.js';
import type { Connect } from '../../../chains/rpc/transport.js';
import { isDevelopment } from '../../../chains/traits.js';
import type { Clock } from '../../../core/clock.js';
import { WaybillError } from '../../../core/errors.js';
import { MAX_BLOCK_AGE_MS } from '../../../core/freshness.js';
import { type NodeReads, nodeReads } from './node-reads.js';
import type { NodeHealth, NodeProblem, NodeReader, Source } from './types.js';

// A node that hangs costs a whole time-out to ask, so while another answers it is asked only this often.
const BACKOFF_MS = 10_000;

const Syncing = z
  .literal(false)
  .or(z.object({ currentBlock: SmallQuantity, highestBlock: SmallQuantity }).partial().catch({}));

interface Health extends Omit<NodeHealth, 'head'> {
  head?: Header;
}

const UNREACHABLE: Health = { problem: 'unreachable', syncPct: null };

const isLagging = (problem: NodeProblem | undefined) => problem === 'syncing' || problem === 'behind';

/** Reads from the first URL while it is healthy, and otherwise from the next that is. It connects on first use. */
export function evmReader(config: EvmChainConfig, clock: Clock, connect: Connect): NodeReader {
  const chain = `eip155:${config.chainId}`;
  const endpoints = endpointsOf(config, clock, connect);
  const backoffUntil = new Map<Endpoint, number>();
  let localGenesis: string | undefined;

  /** One round trip. Some builds never admit to syncing, so the age of the head counts as well. */
  async function examine(endpoint: Endpoint, known: string | undefined): Promise<Health> {
    const [chainId, head, first, syncing] = await Promise.all([
      endpoint.read(SmallQuantity, 'eth_chainId'),
      readHeader(endpoint, 'latest'),
      orUndefined(readHeader(endpoint, 0)),
      orUndefined(endpoint.read(Syncing, 'eth_syncing')),
    ]);
    if (!head) return UNREACHABLE;
    const seen = { head, genesis: first?.hash, syncPct: null };
    if (chainId !== config.chainId) return { ...seen, problem: 'other_chain' };
    const isLocal = endpoint === endpoints[0];
    // A chain keeps its id after a reset, so with no known genesis a fallback must share the local node's.
    const expected = config.genesis ?? known ?? (isLocal ? undefined : localGenesis);
    if (expected && first && first.hash !== expected) return { ...seen, problem: 'other_genesis' };
    if (isLocal && !isDevelopment(chain)) localGenesis = first?.hash;
    if (syncing) {
      const { currentBlock = head.number, highestBlock } = syncing;
      const syncPct = highestBlock ? Math.min(Math.floor((100 * currentBlock) / highestBlock), 99) : null;
      return { ...seen, problem: 'syncing', syncPct };
    }
    const isOld = !makesBlocksOnDemand(config) && clock.now() - head.timestamp * 1000 > MAX_BLOCK_AGE_MS;
    return isOld ? { ...seen, problem: 'behind' } : { ...seen, syncPct: 100 };
  }

  const healthOf = (endpoint: Endpoint, known: string | undefined) =>
    examine(endpoint, known).catch((fault: unknown) => {
      if (fault instanceof NodeFault) return UNREACHABLE;
      throw fault;
    });

  /** Undefined if the node gave no answer. */
  async function attempt<T>(
    endpoint: Endpoint,
    { head, genesis }: Health,
    source: Source,
    work: (reads: NodeReads) => Promise<T>,
  ): Promise<(T & Source) | undefined> {
    try {
      return head && { ...(await work(nodeReads(endpoint, head, genesis))), ...source };
    } catch (fault) {
      if (!(fault instanceof NodeFault)) throw fault;
      if (!(fault instanceof RpcError)) return undefined;
      throw new WaybillError('rpc_error', {
        message: 'The node answered with an error.',
        hint: 'untrustedNodeText has what it said. Check the arguments.',
        untrustedNodeText: fault.message,
        ...source,
      });
    }
  }

  function noAnswer(problems: (NodeProblem | undefined)[]): WaybillError {
    const isWrongChain = problems.every((each) => each === 'other_chain' || each === 'other_genesis');
    const said = problems.map((each, index) => `URL ${index + 1}: ${each}`).join('; ');
    return new WaybillError(isWrongChain ? 'chain_id_mismatch' : 'chain_unreachable', {
      message: `No node of ${chain} gave a usable answer. ${said}.`,
      hint: isWrongChain
        ? 'The operator checks the RPC URLs. If the chain was reset, they correct genesis_hash and run `waybill account sync --reset`.'
        : 'Repeat the call shortly. If it lasts, the operator checks the RPC URLs.',
    });
  }

  return {
    addresses: config.addresses ?? {},
    explorerApi: config.explorerApi,

    async health(known) {
      const [local] = endpoints;
      if (!local) return { syncPct: null };
      const [{ head, ...health }, peers] = await Promise.all([
        healthOf(local, known),
        local.read(SmallQuantity.or(z.int()), 'net_peerCount').catch(() => undefined),
      ]);
      if (head) backoffUntil.delete(local);
      return { ...health, head: head && blockOf(head), peers };
    },

    async read(known, work) {
      const backedOff = endpoints.filter((each) => clock.elapsed() < (backoffUntil.get(each) ?? 0));
      const found = new Map(backedOff.map((each) => [each, UNREACHABLE]));
      const problems = () => endpoints.map((each) => found.get(each)?.problem);
      const sourceOf = (endpoint: Endpoint): Source => {
        const [sourceReason] = problems();
        const source = endpoint === endpoints[0] ? 'local-node' : 'public-rpc';
        return { source, ...(sourceReason && { sourceReason }) };
      };
      for (const endpoint of [...endpoints.filter((each) => !backedOff.includes(each)), ...backedOff]) {
        const health = await healthOf(endpoint, known);
        found.set(endpoint, health);
        if (health.problem && health !== UNREACHABLE) continue;
        const result = await attempt(endpoint, health, sourceOf(endpoint), work);
        backoffUntil.set(endpoint, result ? 0 : clock.elapsed() + BACKOFF_MS);
        if (result) return result;
        found.set(endpoint, UNREACHABLE);
      }
      for (const [endpoint, health] of found) {
        if (!isLagging(health.problem)) continue;
        const result = await attempt(endpoint, health, { ...sourceOf(endpoint), stale: true }, work);
        if (result) return result;
      }
      throw noAnswer(problems());
    },

    close() {
      for (const endpoint of endpoints) endpoint.close();
    },
  };
}
