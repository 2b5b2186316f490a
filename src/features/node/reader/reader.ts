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
import { nodeReads } from './node-reads.js';
import type { NodeHealth, NodeProblem, NodeReader, NodeReads, Source } from './types.js';

// A node that hangs costs a whole time-out to ask, so while another answers it is asked only this often.
const REST_MS = 10_000;

const Syncing = z
  .literal(false)
  .or(z.object({ currentBlock: SmallQuantity, highestBlock: SmallQuantity }).partial().catch({}));

interface Checkup extends Omit<NodeHealth, 'head'> {
  head?: Header;
}

const UNREACHABLE: Checkup = { problem: 'unreachable', syncPct: null };

const isLagging = (problem: NodeProblem | undefined) => problem === 'syncing' || problem === 'behind';

/** Reads from the first URL while it is well, and otherwise from the next that is. Nothing is dialled until asked. */
export function evmReader(config: EvmChainConfig, clock: Clock, connect: Connect): NodeReader {
  const chain = `eip155:${config.chainId}`;
  const endpoints = endpointsOf(config, clock, connect);
  const restsUntil = new Map<Endpoint, number>();
  let localGenesis: string | undefined;

  /** One round trip. Some builds never admit to syncing, so the age of the head counts as well. */
  async function examine(endpoint: Endpoint, known: string | undefined): Promise<Checkup> {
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
    // A chain id can outlive a reset, so with nothing else to go by a fallback must begin as the local node does.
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

  const checkUp = (endpoint: Endpoint, known: string | undefined) =>
    examine(endpoint, known).catch((fault: unknown) => {
      if (fault instanceof NodeFault) return UNREACHABLE;
      throw fault;
    });

  /** Undefined if the node gave no answer. */
  async function attempt<T>(
    endpoint: Endpoint,
    { head, genesis }: Checkup,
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

  function noAnswer(ailments: (NodeProblem | undefined)[]): WaybillError {
    const isElsewhere = ailments.every((each) => each === 'other_chain' || each === 'other_genesis');
    const said = ailments.map((each, index) => `URL ${index + 1}: ${each}`).join('; ');
    return new WaybillError(isElsewhere ? 'chain_id_mismatch' : 'chain_unreachable', {
      message: `No node of ${chain} gave a usable answer. ${said}.`,
      hint: isElsewhere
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
      const [{ head, ...checkup }, peers] = await Promise.all([
        checkUp(local, known),
        local.read(SmallQuantity.or(z.int()), 'net_peerCount').catch(() => undefined),
      ]);
      if (head) restsUntil.delete(local);
      return { ...checkup, head: head && blockOf(head), peers };
    },

    async read(known, work) {
      const resting = endpoints.filter((each) => clock.elapsed() < (restsUntil.get(each) ?? 0));
      const found = new Map(resting.map((each) => [each, UNREACHABLE]));
      const ailments = () => endpoints.map((each) => found.get(each)?.problem);
      const sourceOf = (endpoint: Endpoint): Source => {
        const [sourceReason] = ailments();
        const source = endpoint === endpoints[0] ? 'local-node' : 'public-rpc';
        return { source, ...(sourceReason && { sourceReason }) };
      };
      for (const endpoint of [...endpoints.filter((each) => !resting.includes(each)), ...resting]) {
        const checkup = await checkUp(endpoint, known);
        found.set(endpoint, checkup);
        if (checkup.problem && checkup !== UNREACHABLE) continue;
        const result = await attempt(endpoint, checkup, sourceOf(endpoint), work);
        restsUntil.set(endpoint, result ? 0 : clock.elapsed() + REST_MS);
        if (result) return result;
        found.set(endpoint, UNREACHABLE);
      }
      for (const [endpoint, checkup] of found) {
        if (!isLagging(checkup.problem)) continue;
        const result = await attempt(endpoint, checkup, { ...sourceOf(endpoint), stale: true }, work);
        if (result) return result;
      }
      throw noAnswer(ailments());
    },

    close() {
      for (const endpoint of endpoints) endpoint.close();
    },
  };
}
