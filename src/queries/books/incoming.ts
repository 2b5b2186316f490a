import type { Entry, Span } from '../../chains/evm/activity/span.js';
import { NATIVE } from '../../chains/evm/native.js';
import { readAsset } from '../../chains/evm/tokens.js';
import { formatAmount } from '../../core/amounts.js';
import type { Block } from '../../core/intent.js';
import { nameOfPayee } from '../../core/payees.js';
import { type Engine, recipientHistory } from '../../engine/index.js';
import type { Scan } from './scan.js';
import type { Finality, Watch } from './watched.js';

export const timeOf = ({ timestamp }: Block): string => new Date(timestamp * 1000).toISOString();

/** The name and decimals of each asset. A node is asked only for a token that is not built in. */
export async function assetsOf({ info, observe }: Watch, assets: readonly string[]) {
  const described = [...new Set(assets)].map(async (asset) => {
    if (asset === NATIVE)
      return [asset, { assetName: info.native.symbol, decimals: info.native.decimals }] as const;
    const { name = asset, decimals } = info.tokens?.find(({ address }) => address === asset) ?? {};
    return [
      asset,
      { assetName: name, decimals: decimals ?? (await observe((node) => readAsset(node, asset))).decimals },
    ] as const;
  });
  const byAsset = new Map(await Promise.all(described));
  return (asset: string) => byAsset.get(asset) ?? { assetName: asset, decimals: 0 };
}

export interface Arrival extends Entry {
  /** A reorg does not change it, unless only its block identifies the payment. */
  id: string;
  /** The account's own transaction brought it, as a swap does. */
  isOwn: boolean;
}

export function arrivalsIn(entries: readonly Entry[]): Arrival[] {
  const counts = new Map<string, number>();
  const own = new Set(entries.flatMap(({ kind, hash }) => (kind === 'fee' ? [hash] : [])));
  return entries.flatMap((entry) => {
    if (entry.change <= 0n) return [];
    const place = `${entry.hash ?? entry.block.hash}:${entry.asset.toLowerCase()}`;
    counts.set(place, (counts.get(place) ?? 0) + 1);
    return { ...entry, id: `${place}:${counts.get(place)}`, isOwn: own.has(entry.hash) };
  });
}

/** With an `owner`, a sender is compared only with the addresses which that connect token has paid. */
export async function paymentsView(
  engine: Engine,
  watch: Watch,
  arrivals: readonly Arrival[],
  finalityOf: (block: Block) => Finality,
  owner?: string,
) {
  const describe = await assetsOf(
    watch,
    arrivals.map(({ asset }) => asset),
  );
  return engine.read((state) =>
    arrivals.map(({ id, counterparty: from, change, asset, block, hash, after, isOwn }) => ({
      paymentId: id,
      from,
      payee: nameOfPayee(state.payees, from),
      /** A known address that the sender's imitates. Do not copy the sender's to pay it. */
      resembles: from && recipientHistory(state, watch.chain, from, owner).resembles,
      amount: formatAmount(change, describe(asset).decimals),
      amountBaseUnits: `${change}`,
      asset,
      assetName: describe(asset).assetName,
      time: timeOf(block),
      /** It came at some time after this, and by `time`. It may be the sum of several payments. */
      after: after && timeOf(after),
      blockReference: `${block.number}`,
      blockHash: block.hash,
      transactionId: hash,
      finality: finalityOf(block),
      foundByBalance: hash === undefined || undefined,
      ownTransaction: isOwn || undefined,
    })),
  );
}

/** What a scan could not see, in words. */
export function blindSpots({ gaps, from, to, isCurrent, isComplete }: Scan): string[] {
  const isBlind = (gap: Span) => !gap.from.coin || !gap.to.coin;
  return [
    ...(isCurrent ? [] : [`The scan has reached only ${timeOf(to)}. Ask again to go on.`]),
    ...(isCurrent && !isComplete ? [`The scan goes back only to ${timeOf(from)}. Ask again to go on.`] : []),
    ...gaps
      .filter(isBlind)
      .map(
        (gap) =>
          `The node has no state from ${timeOf(gap.from.block)} to ${timeOf(gap.to.block)}, so coin that came then is not shown. Tokens are.`,
      ),
  ];
}
