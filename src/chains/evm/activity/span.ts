import type { Block } from '../../../core/intent.js';

/** A change of one account's balance, as the chain shows it. */
export interface Entry {
  kind: 'transfer' | 'fee';
  block: Block;
  /** Absent for coin that only the balances show. */
  hash?: string;
  /** `native`, or a token's checksummed address. */
  asset: string;
  /** In base units, and negative if it leaves. */
  change: bigint;
  counterparty?: string;
  /** For coin that only the balances show, if they do not show its block: the last block that was read before it. */
  after?: Block;
}

/** A block, with the account's coin and nonce there if the node still has that state. */
export interface Mark {
  block: Block;
  coin?: { balance: bigint; nonce: number };
}

/** The blocks after one mark, up to and including another. */
export interface Span {
  from: Mark;
  to: Mark;
}

export interface Activity {
  entries: Entry[];
  /** Where the node had no state, so that coin may have moved unseen. */
  gaps: Span[];
}

export const isWithin =
  ({ from, to }: Span) =>
  ({ block }: Pick<Entry, 'block'>): boolean =>
    block.number > from.block.number && block.number <= to.block.number;

export const netOf = (entries: readonly Entry[], asset: string): bigint =>
  entries.reduce((net, entry) => (entry.asset === asset ? net + entry.change : net), 0n);

export const joinActivity = (...parts: Activity[]): Activity => ({
  entries: parts.flatMap(({ entries }) => entries),
  gaps: parts.flatMap(({ gaps }) => gaps),
});

/** Reads from a mark towards a height on either side of it, and gives each span that it has finished, in that order. */
export type Reader = (mark: Mark, height: number) => AsyncIterable<Span & Activity>;
