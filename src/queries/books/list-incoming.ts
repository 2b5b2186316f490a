import { z } from 'zod';
import { type Looked, readTransaction } from '../../chains/evm/activity/read.js';
import { parseAddress } from '../../chains/evm/address.js';
import { parseAsset } from '../../chains/evm/tokens.js';
import { chainIdOf } from '../../config/tokens.js';
import { parseAmount } from '../../core/amounts.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import { Amount, Asset, TimeArgument } from '../../core/fields.js';
import type { Block } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { looksLikeAddress, payeeNamed } from '../../core/payees.js';
import type { Engine, WaitOptions } from '../../engine/index.js';
import { type Arrival, arrivalsIn, assetsOf, blindSpots, paymentsView } from './incoming.js';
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
  cursor: z.string().max(160).optional().describe("The last page's nextCursor."),
});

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
  const sender = from && (await engine.read(({ payees }) => payeeNamed(payees, from)?.address));
  if (from && !sender && !looksLikeAddress(from))
    throw invalidArgument(
      "from is neither a sender's address nor the name of a payee.",
      'To list payments from a date on, give since.',
    );
  const address = from && (sender || parseAddress(from, 'from', chainIdOf(id)));
  return ({ counterparty, change, ...entry }: Arrival) =>
    (!asset || entry.asset === asset) && (!address || counterparty === address) && change >= least;
}

interface Seen {
  found: Arrival[];
  finalityOf: Scan['finalityOf'];
  warnings: string[];
  transaction?: Looked['status'];
}

const UNSURE =
  'The node has no state for its block, so it cannot show whether a contract sent coin within that transaction.';
const IN_SAME_BLOCK =
  'Coin came from a contract in the same block. The chain does not show whether that transaction sent it.';

async function lookAtTransaction(
  watched: Watch,
  hash: string,
  matches: (arrival: Arrival) => boolean,
  mayBeCoin: boolean,
): Promise<Seen> {
  return watched.observe(async (node, view) => {
    const [{ status, entries, isUnsure }, finalityOf] = await Promise.all([
      readTransaction(node, watched, hash),
      watched.finalityIn(view),
    ]);
    const found = arrivalsIn(entries).filter(matches);
    const warnings = [
      ...(isUnsure && mayBeCoin ? [UNSURE] : []),
      ...(found.some((each) => !each.hash) ? [IN_SAME_BLOCK] : []),
    ];
    return { found, finalityOf, warnings, transaction: status };
  });
}

/** Whether a block was still to come, or lacked its confirmations, when this was called. */
async function afterNow({ observe, finalityIn }: Watch): Promise<(block: Block) => boolean> {
  const [head, finalityOf] = await observe(async (_, view) => [view.head, await finalityIn(view)] as const);
  return (block) => block.number > head.number || finalityOf(block) === 'unconfirmed';
}

/**
 * What an account has received, newest first. A wait ends once somebody else's matching payment has its confirmations.
 * With neither `since` nor a transaction it must be a new one, or an old payment would end it.
 */
export async function listIncoming(
  engine: Engine,
  store: ScanStore,
  place: Place,
  { filter, wait, scanUntil, owner }: Asking,
) {
  const { clock } = engine;
  const { transactionId, limit, cursor, since, minAmount } = filter;
  const watched = await watch(engine, place);
  const matches = await matcher(engine, watched, filter);
  // A block's time is in whole seconds.
  const sinceMs = since === undefined ? watched.addedAt : Math.floor(Date.parse(since) / 1000) * 1000;
  const isWaiting = clock.elapsed() < wait.until;
  const isLater = ({ timestamp }: Block) => timestamp * 1000 >= sinceMs;
  const isInTime =
    since !== undefined ? isLater : isWaiting && !transactionId ? await afterNow(watched) : () => true;
  // A net sum may be of several payments, and of any time within its span.
  const isCertain = ({ hash, after }: Arrival) =>
    transactionId
      ? hash !== undefined
      : !after || (minAmount === undefined && isInTime({ ...after, number: after.number + 1 }));
  const hasArrived = ({ found, finalityOf }: Seen) =>
    found.some(
      (each) =>
        !each.isOwn && isCertain(each) && isInTime(each.block) && finalityOf(each.block) !== 'unconfirmed',
    );

  function seenIn(scan: Scan): Seen {
    const all = arrivalsIn(scan.entries).filter(matches).reverse();
    const start = cursor === undefined ? 0 : all.findIndex(({ id }) => id === cursor);
    if (start < 0 && scan.isComplete)
      throw invalidArgument(
        'cursor is not a nextCursor of this list, or a reorg has undone its payment.',
        'List again with no cursor.',
      );
    const found = start < 0 ? [] : all.slice(start);
    return {
      found,
      finalityOf: scan.finalityOf,
      warnings: blindSpots({ ...scan, isComplete: scan.isComplete || found.length > limit }),
    };
  }
  function isEnough(scan: Scan): boolean {
    if (clock.elapsed() >= Math.max(scanUntil, wait.until) || wait.signal?.aborted) return true;
    if (isWaiting && (clock.elapsed() >= wait.until || hasArrived(seenIn(scan)))) return true;
    return scan.isCurrent && seenIn(scan).found.length > limit;
  }
  const mayBeCoin = !filter.from && (filter.asset ?? 'native') === 'native';
  const look = async () =>
    transactionId
      ? lookAtTransaction(watched, transactionId, (each) => matches(each) && isInTime(each.block), mayBeCoin)
      : seenIn(await scanAccount(engine, store, watched, { sinceMs, isEnough }));

  let seen = await look();
  const isDecided = () =>
    hasArrived(seen) ||
    seen.transaction === 'failed' ||
    (seen.transaction === 'mined' && !seen.found.some(({ hash, isOwn }) => hash && !isOwn));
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
    received: isWaiting || transactionId ? hasArrived(seen) : undefined,
    payments: await paymentsView(engine, watched, found.slice(0, limit), finalityOf, owner),
    nextCursor: found[limit]?.id,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}
