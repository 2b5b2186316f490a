import { signerOn } from '../../core/account.js';
import { type ChainView, type MinedTransaction, RECENT_BLOCKS } from '../../core/chain-view.js';
import { canonicalJson } from '../../core/digest.js';
import type { ChainDriver } from '../../core/driver.js';
import { toWaybillError } from '../../core/errors.js';
import type { MessageFinding } from '../../core/message.js';
import type { Inclusion, OutsideTransaction } from '../../core/outcomes.js';
import { highest, sizeOf } from '../../core/ranges.js';
import { attemptOf } from '../../machines/context.js';
import { hasOutcome } from '../commands/status.js';
import { queryOf } from '../flows/message.js';
import { hasPublicKey, type LaneOptions, laneOptionsOf } from '../lanes/lanes.js';
import type { Request } from '../state/archive.js';
import { type LaneRef, laneKey, laneRefOf, type State } from '../state/state.js';
import { Scan, type Source } from './scan.js';

const BATCH = 25;
const OUTSIDE_LISTED = 20;
const MISSING =
  'The chain does not have this transaction, in the block that the journal names or in its index.';

interface Discrepancy extends LaneRef {
  kind: 'unchecked' | 'missing' | 'block' | 'outcome' | 'sender' | 'amount' | 'fee' | 'unexplained_nonce';
  message: string;
  requestId?: string;
  nonce?: number;
  transactionId?: string;
}

export interface Tally {
  /** Mined transactions and ended messages that were compared with the chain. */
  checked: number;
  /** Signed requests that the journal does not yet have in a block. */
  pending: number;
  /** Nonces of outside transactions that the journal has adopted. */
  adopted: number;
  /** Outside transactions that no node could show, including those from before a key was imported. */
  unseen: number;
  /** Signed requests of a chain that has since been reset, which no node can show. */
  beforeReset: number;
}

interface LaneToCheck extends LaneRef {
  /** The journal need not explain transactions from before this time. */
  sinceMs?: number;
}

interface Surveyed extends LaneToCheck {
  driver: ChainDriver;
  laneOptions: LaneOptions;
  mined: number;
}

function differences(
  request: Request,
  found: MinedTransaction | undefined,
  coinLog: RegExp,
): [Discrepancy['kind'], string][] {
  const { inclusion, intent, nonce } = request;
  if (!found || !inclusion) return [['missing', MISSING]];
  const isSameBlock = found.block.hash === inclusion.block.hash;
  if (isSameBlock && found.outcome === 'unknown' && inclusion.outcome !== 'unknown')
    return [['unchecked', 'It is in its block, and the node can no longer show what it did.']];
  const isCancel = attemptOf(request, inclusion.hash)?.purpose === 'cancel';
  const expected = isCancel ? [] : intent.outflows.filter(({ kind }) => kind === 'transfer');
  const spell = (transfers: MinedTransaction['transfers']) =>
    transfers.map(({ amountBaseUnits, asset, to }) => `${amountBaseUnits} ${asset} to ${to}`);
  // Incoming native coin may have been read from old balances, which nodes prune, so it is not compared.
  const logged = ({ moved = [] }: Inclusion) =>
    moved.filter(
      ({ asset, to }) => !coinLog.test(asset) && !(asset === 'native' && to === intent.lane.signer),
    );
  const ours = {
    outcome: [inclusion.outcome, found.outcome],
    sender: [
      [intent.lane.signer, nonce],
      [found.signer, found.nonce ?? nonce],
    ],
    amount: inclusion.moved ? [logged(inclusion), logged(found)] : [spell(expected), spell(found.transfers)],
    // The journal has none where the receipt was gone.
    fee: [inclusion.feePaid ?? found.feePaid ?? null, found.feePaid ?? null],
  };
  const pairs = Object.entries({
    block: [inclusion.block.hash, found.block.hash],
    ...(inclusion.outcome !== 'foreign' && ours),
  });
  return pairs.flatMap(([kind, [journal, chain]]) => {
    const [said, seen] = [canonicalJson(journal), canonicalJson(chain)];
    if (said === seen) return [];
    return [[kind as Discrepancy['kind'], `The journal has ${said}, and the chain ${seen}.`]];
  });
}

const unchecked = ({ chain, signer }: LaneRef, why: string): Discrepancy => ({
  kind: 'unchecked',
  chain,
  signer,
  message: `It could not be checked: ${why}`,
});

/** Of a signed message that the journal has as used, or as dead. */
function messageDifferences(
  { state, observation }: Request,
  found: MessageFinding | undefined,
): [Discrepancy['kind'], string][] {
  if (state !== 'confirmed') {
    const where = found?.hash ? ` in ${found.hash}` : '';
    return found?.outcome === 'used'
      ? [['outcome', `The journal has it as unused, and the chain as used${where}.`]]
      : [];
  }
  if (found?.outcome === 'unknown')
    return [['unchecked', 'Its nonce is spent, and the node does not show on what.']];
  if (found?.outcome !== 'used')
    return [['missing', 'The chain does not show it used, for that payee and amount.']];
  if (!found.hash || found.block.hash === observation?.block.hash) return [];
  return [['block', `The journal has ${observation?.block.hash}, and the chain ${found.block.hash}.`]];
}

async function checkRequest(
  { driver, laneOptions, chain, signer }: Surveyed,
  request: Request,
  coinLog: RegExp,
): Promise<Discrepancy[]> {
  const { id, nonce, inclusion, observation, intent } = request;
  const about = { chain, signer, requestId: id, nonce, transactionId: (inclusion ?? observation)?.hash };
  const compare = async (view: ChainView) =>
    request.signature
      ? messageDifferences(
          request,
          await view.messageOutcome?.(
            queryOf(request, { confirmedHeight: view.head.number, finalHeight: view.head.number }),
          ),
        )
      : differences(
          request,
          await view.transaction(inclusion?.hash ?? '', inclusion?.moved && intent, inclusion?.block),
          coinLog,
        );
  try {
    const found = await driver.observe(laneOptions.history, compare);
    return found.map(([kind, message]) => ({ kind, ...about, message }));
  } catch (error) {
    const { message, details } = toWaybillError(error);
    const nodeText = details.untrustedNodeText ? ` ${JSON.stringify(details.untrustedNodeText)}` : '';
    return [{ ...unchecked(about, message + nodeText), ...about }];
  }
}

export const describeOutside = ({ transfers, to }: OutsideTransaction): string =>
  transfers
    .map((each) => `It sent ${each.amountBaseUnits} base units of ${each.asset} to ${each.to}.`)
    .join(' ') || `It moved no funds that could be read${to ? `, and called ${to}` : ''}.`;

async function listOutside(
  view: ChainView,
  { chain, signer, mined, sinceMs }: Surveyed,
  from: number,
): Promise<Discrepancy[]> {
  const nonces = highest([[from, mined]], OUTSIDE_LISTED).reverse();
  const found = await view.transactionsAt(signer, nonces, RECENT_BLOCKS);
  const which = mined - from === 1 ? `Nonce ${from} is` : `Nonces ${from} to ${mined - 1} are`;
  return nonces.flatMap((nonce) => {
    const transaction = found.find((each) => each.nonce === nonce);
    if (sinceMs !== undefined && (transaction?.block.timestamp ?? 0) * 1000 < sinceMs) return [];
    const message = `${which} used on chain and not in the journal. ${transaction ? describeOutside(transaction) : '`waybill account sync` searches further for this one.'}`;
    return { kind: 'unexplained_nonce', chain, signer, nonce, transactionId: transaction?.hash, message };
  });
}

/**
 * Every lane, and every place where an account could have been used without one. What an imported key did before
 * its import is not the journal's to explain, unless the journal is known to have lost lines.
 */
function lanesToCheck(state: State, drivers: readonly ChainDriver[]): Map<string, LaneToCheck> {
  const possible = drivers.flatMap(({ info }) =>
    [...state.accounts.values()].flatMap((account) => {
      const signer = signerOn(account, info);
      if (signer === undefined || hasPublicKey(state, { chain: info.id, signer })) return [];
      const skipsEarlier = account.origin === 'imported' && state.lostAt === 0;
      const sinceMs = skipsEarlier ? Date.parse(account.createdAt) - 1000 : undefined;
      return { chain: info.id, signer, sinceMs };
    }),
  );
  const used = [...state.lanes.values()].map(({ chain, signer }) => ({ chain, signer }));
  return new Map([...possible, ...used].map((ref) => [laneKey(ref), ref]));
}

/**
 * Reads each lane's transaction count. Call it before reading the journal for `reconcile`, so that a payment made in
 * between does not look like an outside transaction.
 */
export async function readLaneCounts(earlier: State, drivers: readonly ChainDriver[]) {
  const lanes = new Map<string, Surveyed>();
  const unreachable: Discrepancy[] = [];
  for (const [key, ref] of lanesToCheck(earlier, drivers)) {
    const driver = drivers.find(({ info }) => info.id === ref.chain);
    const laneOptions = laneOptionsOf(earlier, ref);
    try {
      if (!driver) unreachable.push(unchecked(ref, 'the chain is not configured here.'));
      else {
        const { mined } = await driver.observe(laneOptions.history, (view) => view.counts(ref.signer));
        lanes.set(key, { ...ref, driver, laneOptions, mined });
      }
    } catch (error) {
      unreachable.push(unchecked(ref, toWaybillError(error).message));
    }
  }
  return { lanes, unreachable };
}

/** Compares the journal with the chains. It writes nothing. */
export async function* reconcile(
  source: Source,
  { lanes, unreachable }: Awaited<ReturnType<typeof readLaneCounts>>,
  tally: Tally,
): AsyncGenerator<Discrepancy> {
  yield* unreachable;
  const scan = new Scan(source);
  const explained = new Map<string, number>();
  let batch: Promise<Discrepancy[]>[] = [];
  const requests = scan.requests(({ entry: { event }, request }) => {
    if (event.type === 'Signed' && request) {
      const key = laneKey(laneRefOf(request.intent));
      explained.set(key, Math.max(explained.get(key) ?? 0, event.nonce + 1));
    }
    if (!('nextNonce' in event)) return;
    if (event.type === 'LaneSynced' || event.type === 'NoncesAdopted')
      tally.adopted += Math.max(event.nextNonce - (explained.get(laneKey(event)) ?? 0), 0);
    explained.set(laneKey(event), event.nextNonce);
  });
  for await (const request of requests) {
    const lane = lanes.get(laneKey(laneRefOf(request.intent)));
    const movesFunds = request.signature ? request.intent.outflows.length > 0 : request.nonce !== undefined;
    if (!lane || !movesFunds || request.inclusion?.outcome === 'void') continue;
    const { epoch } = request.intent.lane;
    if (epoch < lane.laneOptions.epoch) tally.beforeReset++;
    if (epoch !== lane.laneOptions.epoch) continue;
    const isDecided = request.signature
      ? hasOutcome(request) && request.state !== 'unknown'
      : request.inclusion;
    tally[isDecided ? 'checked' : 'pending']++;
    if (!isDecided) continue;
    batch.push(checkRequest(lane, request, source.registry.storedTraitsOf(lane.chain).format1CoinLog));
    if (batch.length >= BATCH) {
      yield* (await Promise.all(batch)).flat();
      batch = [];
    }
  }
  yield* (await Promise.all(batch)).flat();
  for (const [key, lane] of lanes) {
    tally.unseen += sizeOf(scan.state.lane(lane)?.unseen ?? []);
    const from = explained.get(key) ?? 0;
    if (lane.mined > from)
      yield* await lane.driver.observe(lane.laneOptions.history, (view) => listOutside(view, lane, from));
  }
}
