import { z } from 'zod';
import { readTransaction } from '../../chains/evm/activity/read.js';
import { parseAddress } from '../../chains/evm/address.js';
import { parseAsset } from '../../chains/evm/tokens.js';
import { chainIdOf } from '../../config/tokens.js';
import { parseAmount } from '../../core/amounts.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import { Amount, Asset, TimeArgument } from '../../core/fields.js';
import { LIMITS } from '../../core/limits.js';
import { payeeNamed } from '../../core/payees.js';
import type { Engine, WaitOptions } from '../../engine/index.js';
import { arrivalsIn, assetsOf, blindSpots, paymentsView } from './incoming.js';
import { type Scan, scanAccount } from './scan.js';
import type { ScanStore } from './scan-store.js';
import { type Place, type Watch, watch } from './watched.js';

const FASTEST_POLL_MS = 250;

export const IncomingFilter = z.strictObject({
  asset: Asset.optional().describe('Only this one: "native", or a named token.'),
  from: z.string().max(128).optional().describe("Only from this address or payee's name."),
  minAmount: Amount.optional().describe('Only payments of at least this, in whole units. It needs asset.'),
  since: TimeArgument.optional().describe(
    'Only in blocks at or after this ISO time. By default, since the account was added.',
  ),
  transactionId: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^0x[0-9a-f]{64}$/, 'is not 0x and 64 hex digits')
    .optional()
    .describe('Only what this transaction paid.'),
  limit: z.int().min(1).max(LIMITS.pageSize).default(20),
  cursor: z.string().max(128).optional().describe("The last page's nextCursor."),
});

type Arrival = ReturnType<typeof arrivalsIn>[number];

interface Asking {
  filter: z.infer<typeof IncomingFilter>;
  /** How long to wait for a payment. */
  wait: WaitOptions;
  /** When to answer with what a long scan has read so far, on the `elapsed` clock. */
  scanUntil: number;
  owner?: string;
}

async function matcher(engine: Engine, watched: Watch, { from, minAmount, ...filter }: Asking['filter']) {
  const { id, tokens = [] } = watched.info;
  const asset = filter.asset && parseAsset({ id, chainId: chainIdOf(id), tokens }, filter.asset);
  if (asset && asset !== 'native' && !tokens.some(({ address }) => address === asset))
    throw new WaybillError('unsupported_asset', {
      message: 'Only named tokens are looked for.',
      hint: 'The operator can name a token under `tokens` in config.toml.',
    });
  if (minAmount !== undefined && !asset) throw invalidArgument('A least amount needs an asset.');
  const least =
    asset && minAmount
      ? parseAmount(minAmount, (await assetsOf(watched, [asset]))(asset).decimals, 'minAmount')
      : 0n;
  const sender =
    from &&
    (await engine.read(
      ({ payees }) => payeeNamed(payees, from)?.address ?? parseAddress(from, 'from', chainIdOf(id)),
    ));
  // A block's time is in whole seconds.
  const since = filter.since === undefined ? 0 : Math.floor(Date.parse(filter.since) / 1000);
  return ({ counterparty, change, block, ...entry }: Arrival) =>
    (!asset || entry.asset === asset) &&
    (!sender || counterparty === sender) &&
    change >= least &&
    block.timestamp >= since;
}

/**
 * What an account has received, newest first. A wait ends once a matching payment has its confirmations. With neither
 * `since` nor a transaction, only one that was not confirmed at the first look ends it, or an old payment would.
 */
export async function listIncoming(
  engine: Engine,
  store: ScanStore,
  place: Place,
  { filter, wait, scanUntil, owner }: Asking,
) {
  const { clock } = engine;
  const { transactionId, limit, cursor } = filter;
  const watched = await watch(engine, place);
  const matches = await matcher(engine, watched, filter);
  const sinceMs =
    filter.since === undefined ? watched.addedAt : Math.floor(Date.parse(filter.since) / 1000) * 1000;
  const newestFirst = (entries: Scan['entries']) => arrivalsIn(entries).filter(matches).reverse();
  const pageIn = (all: Arrival[]) => {
    const start = cursor === undefined ? 0 : all.findIndex(({ id }) => id === cursor);
    return start < 0 ? [] : all.slice(start);
  };

  async function look() {
    if (transactionId !== undefined)
      return watched.observe(async (node, view) => {
        const [{ status, entries }, finalityOf] = await Promise.all([
          readTransaction(node, watched.address, transactionId),
          watched.finalityIn(view),
        ]);
        return { found: newestFirst(entries), finalityOf, transaction: status, warnings: [] };
      });
    const isPageFull = (scan: Scan) => scan.isCurrent && pageIn(newestFirst(scan.entries)).length > limit;
    const isEnough = (scan: Scan) =>
      isPageFull(scan) || clock.elapsed() >= Math.max(scanUntil, wait.until) || wait.signal?.aborted === true;
    const scan = await scanAccount(engine, store, watched, { sinceMs, isEnough });
    const warnings = blindSpots({ ...scan, isComplete: scan.isComplete || isPageFull(scan) }, sinceMs);
    return {
      found: pageIn(newestFirst(scan.entries)),
      finalityOf: scan.finalityOf,
      transaction: undefined,
      warnings,
    };
  }

  const paidIn = ({ found, finalityOf }: Awaited<ReturnType<typeof look>>) =>
    found.filter(({ block }) => finalityOf(block) !== 'unconfirmed');
  const isWaiting = clock.elapsed() < wait.until;
  let seen = await look();
  const isFromNow = filter.since === undefined && transactionId === undefined;
  const old = new Set(isFromNow ? paidIn(seen).map(({ id }) => id) : []);
  const lowest = isFromNow ? (paidIn(seen)[0]?.block.number ?? 0) : 0;
  const hasArrived = () => paidIn(seen).some(({ id, block }) => !old.has(id) && block.number >= lowest);
  const isDecided = () =>
    hasArrived() ||
    seen.transaction === 'failed' ||
    (seen.transaction === 'mined' && seen.found.length === 0);
  while (!isDecided() && clock.elapsed() < wait.until && !wait.signal?.aborted) {
    await clock.sleep(
      Math.min(Math.max(watched.info.pollMs, FASTEST_POLL_MS), wait.until - clock.elapsed()),
      wait,
    );
    seen = await look();
  }
  const { found, finalityOf, transaction, warnings } = seen;
  return {
    ...place,
    address: watched.address,
    transaction,
    /** For a wait or a transaction: whether what was asked for has come, and has its confirmations. */
    received: isWaiting || transactionId !== undefined ? hasArrived() : undefined,
    payments: await paymentsView(engine, watched, found.slice(0, limit), finalityOf, owner),
    nextCursor: found[limit]?.id,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}
