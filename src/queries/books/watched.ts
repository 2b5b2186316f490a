import type { Hex } from 'viem';
import type { Watched } from '../../chains/evm/activity/coin.js';
import type { Entry } from '../../chains/evm/activity/span.js';
import { entriesOfValue } from '../../chains/evm/activity/transfers.js';
import { blockAt } from '../../chains/evm/authorizations.js';
import { evmCall } from '../../chains/evm/call.js';
import { NATIVE } from '../../chains/evm/native.js';
import type { Node } from '../../chains/evm/node.js';
import { nodeIn } from '../../chains/evm/view.js';
import type { ChainView } from '../../core/chain-view.js';
import type { Block } from '../../core/intent.js';
import { isOurs } from '../../core/outcomes.js';
import {
  accountOf,
  addressOn,
  depthOf,
  type Engine,
  laneOptionsOf,
  type Request,
  search,
} from '../../engine/index.js';

const HOUR_MS = 60 * 60_000;

export interface Place {
  accountId: string;
  chain: string;
}

/** The requests that an account made on a chain since a time, newest first. */
export async function requestsSince(
  engine: Engine,
  { accountId, chain }: Place,
  timeMs: number,
): Promise<Request[]> {
  const requests: Request[] = [];
  const found = search(engine, (summary, state) => {
    if (Date.parse(summary.simulatedAt) < timeMs) return 'older';
    return summary.accountId === accountId && summary.chain === chain ? state.request(summary.id) : undefined;
  });
  for await (const request of found) {
    if (request === 'older') break;
    requests.push(request);
  }
  return requests;
}

function entriesOfRequest({ intent, inclusion, attempts }: Request): Entry[] {
  if (!inclusion?.feePaid || !isOurs(inclusion) || inclusion.twin) return [];
  const { hash, block, feePaid, outcome, details, moved = [] } = inclusion;
  const { signer } = intent.lane;
  const { to = details?.contractAddress, value } = evmCall(intent.call);
  const isSent = outcome === 'succeeded' && attempts.find((each) => each.hash === hash)?.purpose !== 'cancel';
  const sent = { hash, from: signer as Hex, to: to as Hex | undefined, value: BigInt(value) };
  const coin = { block, hash, asset: NATIVE };
  const gained = moved.filter((each) => each.asset === NATIVE && each.to === signer && each.from !== signer);
  return [
    ...(isSent ? entriesOfValue(signer, sent, block) : []),
    ...gained.map(
      ({ from, amountBaseUnits }): Entry => ({
        kind: 'transfer',
        ...coin,
        counterparty: from,
        change: BigInt(amountBaseUnits),
      }),
    ),
    { kind: 'fee', ...coin, change: -BigInt(feePaid) },
  ];
}

/** Less those whose block is not final, and is no longer on the node's chain. */
async function stillMined(node: Node, requests: readonly Request[]): Promise<Request[]> {
  const open = new Map(
    requests.flatMap(({ settled, inclusion }) =>
      inclusion && !settled ? [[inclusion.block.hash, inclusion.block.number]] : [],
    ),
  );
  const kept = await Promise.all([...open].map(([hash, number]) => blockAt(node, number, hash)));
  return requests.filter(
    ({ settled, inclusion }) => settled || kept.some((block) => block?.hash === inclusion?.block.hash),
  );
}

export type Finality = 'unconfirmed' | 'confirmed' | 'final';

/** An account on an EVM chain, with all that reading its history there needs. */
export async function watch(engine: Engine, place: Place) {
  const { accountId, chain } = place;
  const driver = engine.driver(chain);
  const { address, account, history, depths } = await engine.read((state) => {
    const found = accountOf(state, accountId);
    const signer = addressOn(found, driver.info);
    return {
      address: signer,
      account: found,
      history: laneOptionsOf(state, { chain, signer }).history,
      depths: state.depthsOn(chain),
    };
  });
  const isDevelopment = engine.isDevelopment(chain);
  // The margin allows for a chain whose clock differs from this machine's.
  const addedAt = isDevelopment ? 0 : Date.parse(account.createdAt) - HOUR_MS;
  const watched: Watched = {
    address,
    emptyBefore: account.origin === 'created' ? addedAt : undefined,
    ownSince: async (node, timeMs) =>
      (await stillMined(node, await requestsSince(engine, place, timeMs - HOUR_MS)))
        .reverse()
        .flatMap(entriesOfRequest),
  };
  return {
    ...watched,
    ...place,
    label: account.label,
    info: driver.info,
    isDevelopment,
    /** Where its history begins unless an earlier time is asked for, in milliseconds. */
    addedAt,
    /** A development chain may have been reset, which is no reason to refuse a reading. */
    observe: <T>(read: (node: Node, view: ChainView) => Promise<T>) =>
      driver.observe(isDevelopment ? {} : history, (view) => read(nodeIn(view), view)),
    async finalityIn(view: ChainView): Promise<(block: Block) => Finality> {
      const finalHeight = depths.finalDepth === undefined ? await view.finalHeight() : undefined;
      return (block) => {
        const { deep, final } = depthOf(block, view.head, depths, finalHeight);
        if (!deep) return 'unconfirmed';
        return final ? 'final' : 'confirmed';
      };
    },
  };
}
export type Watch = Awaited<ReturnType<typeof watch>>;
