import { isDevelopment } from '../../../chains/traits.js';
import { WaybillError } from '../../../core/errors.js';
import { isChainOn } from '../../../policy/policy.js';
import { chainFor } from '../../../tools/implied.js';
import type { Context } from '../../../tools/tool.js';
import type { NodeReads } from '../reader/node-reads.js';
import type { Source } from '../reader/types.js';

/** A chain's reader, and the genesis hash that the home's lanes have recorded for it. */
export async function readerOf({ engine, node }: Context, chain: string) {
  const reader = node?.get(chain);
  const [isOn, lanes] = await engine.read(
    (state) => [isChainOn(state.policy, chain), [...state.lanes.values()]] as const,
  );
  if (!reader || !isOn) {
    throw new WaybillError('unsupported_chain', {
      message: `${chain} is ${reader ? 'off, since other chains have a policy and it has none' : 'not a configured EVM chain'}.`,
      hint: 'The operator sets it up in config.toml.',
    });
  }
  // After a chain is reset, lanes move to the new genesis one by one, so they may disagree.
  const [genesis, other] = new Set(lanes.flatMap((lane) => (lane.chain === chain && lane.genesis) || []));
  return { reader, genesis: other || isDevelopment(chain) ? undefined : genesis };
}

/** Reads from the local node or its fallback, and adds which it was to the result. */
export async function readOn<T extends object>(
  context: Context,
  chain: string,
  work: (reads: NodeReads) => Promise<T>,
): Promise<T & Source> {
  const { reader, genesis } = await readerOf(context, chain);
  return reader.read(genesis, work);
}

/** The same, on the connect token's chain or the only one there is. */
export async function readChain<T extends object>(
  context: Context,
  work: (reads: NodeReads, chain: string) => Promise<T>,
): Promise<T & Source> {
  const chain = await chainFor(context);
  return readOn(context, chain, (reads) => work(reads, chain));
}
