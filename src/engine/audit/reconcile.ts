import { signerOn } from '../../core/account.js';
import type { ChainView, MinedTransaction } from '../../core/chain-view.js';
import { canonicalJson } from '../../core/digest.js';
import type { ChainDriver } from '../../core/driver.js';
import { toWaybillError } from '../../core/errors.js';
import type { Inclusion } from '../../core/outcomes.js';
import { attemptOf } from '../../machines/context.js';
import { settingOf } from '../lanes/lanes.js';
import type { Request } from '../replay/archive.js';
import { type LaneRef, laneKey, laneRefOf, type State } from '../replay/state.js';
import { Scan, type Source } from './scan.js';

const BATCH = 25;
const STRANGERS_NAMED = 20;

export interface Discrepancy extends LaneRef {
  kind: 'unchecked' | 'missing' | 'block' | 'outcome' | 'sender' | 'amount' | 'fee' | 'unexplained_nonce';
  message: string;
  requestId?: string;
  nonce?: number;
  transactionId?: string;
}

export interface Tally {
  /** Mined transactions that were held against their receipts. */
  checked: number;
  /** Signed requests that the journal does not yet have in a block. */
  pending: number;
  /** Nonces of strangers that the journal has adopted. */
  adopted: number;
  /** Signed requests of a chain that has since been reset, which no node can show. */
  beforeReset: number;
}

interface Surveyed extends LaneRef {
  driver: ChainDriver;
  setting: ReturnType<typeof settingOf>;
  mined: number;
}

function differences(request: Request, found: MinedTransaction | undefined): [Discrepancy['kind'], string][] {
  const { inclusion, intent, nonce } = request;
  if (!found || !inclusion) return [['missing', 'The node has no receipt for this transaction.']];
  const attempt = attemptOf(request, inclusion.hash);
  const spell = (transfers: MinedTransaction['transfers']) =>
    transfers.map(({ amountBaseUnits, asset, to }) => `${amountBaseUnits} ${asset} to ${to}`);
  // Coin that arrived was read from balances, which a node forgets.
  const logged = ({ moved = [] }: Inclusion) => moved.filter(({ from }) => from !== undefined);
  const ours = {
    outcome: [inclusion.outcome, found.outcome],
    sender: [
      [intent.lane.signer, nonce],
      [found.signer, found.nonce ?? nonce],
    ],
    amount: inclusion.moved
      ? [logged(inclusion), logged(found)]
      : [
          attempt?.purpose === 'cancel'
            ? []
            : spell(intent.outflows.filter(({ kind }) => kind === 'transfer')),
          spell(found.transfers),
        ],
    fee: [inclusion.feePaid ?? null, found.feePaid ?? null],
  };
  const pairs = Object.entries({
    block: [inclusion.block.hash, found.block.hash],
    ...(inclusion.outcome !== 'foreign' && ours),
  });
  return pairs.flatMap(([kind, [journal, chain]]) => {
    const [said, seen] = [canonicalJson(journal), canonicalJson(chain)];
    return said === seen
      ? []
      : [[kind as Discrepancy['kind'], `The journal has ${said}, and the chain ${seen}.`]];
  });
}

const unchecked = ({ chain, signer }: LaneRef, why: string): Discrepancy => ({
  kind: 'unchecked',
  chain,
  signer,
  message: `It could not be checked: ${why}`,
});

async function checkRequest(
  { driver, setting, chain, signer }: Surveyed,
  request: Request,
): Promise<Discrepancy[]> {
  const about = { requestId: request.id, nonce: request.nonce, transactionId: request.inclusion?.hash };
  try {
    const found = await driver.observe(setting.history, (view) =>
      view.transaction(about.transactionId ?? '', request.inclusion?.moved && request.intent),
    );
    return differences(request, found).map(([kind, message]) => ({ kind, chain, signer, ...about, message }));
  } catch (error) {
    return [{ ...unchecked({ chain, signer }, toWaybillError(error).message), ...about }];
  }
}

async function nameStrangers(
  view: ChainView,
  { chain, signer, mined, setting }: Surveyed,
  from: number,
): Promise<Discrepancy[]> {
  const since = setting.history.checkpoint ?? view.head;
  const nonces = Array.from({ length: Math.min(mined - from, STRANGERS_NAMED) }, (_, index) => from + index);
  const which = mined - from === 1 ? `Nonce ${from} is` : `Nonces ${from} to ${mined - 1} are`;
  return Promise.all(
    nonces.map(async (nonce): Promise<Discrepancy> => {
      const user = await view.userOfNonce(signer, nonce, since);
      const paid =
        user &&
        (await view.transaction(user.hash))?.transfers.map(
          ({ amountBaseUnits, asset, to }) => ` It sent ${amountBaseUnits} base units of ${asset} to ${to}.`,
        );
      const message = `${which} used on chain and not in the journal.${paid?.join('') ?? ''}`;
      return { kind: 'unexplained_nonce', chain, signer, nonce, transactionId: user?.hash, message };
    }),
  );
}

/** Every lane, and every place where a key that was made here could have been used without one. */
function lanesToCheck(state: State, drivers: readonly ChainDriver[]): Map<string, LaneRef> {
  const made = [...state.accounts.values()].filter(({ origin }) => origin === 'created');
  const possible = drivers.flatMap(({ info }) =>
    made.flatMap((account) => signerOn(account, info) ?? []).map((signer) => ({ chain: info.id, signer })),
  );
  return new Map(
    [...possible, ...state.lanes.values()].map(({ chain, signer }) => [
      laneKey({ chain, signer }),
      { chain, signer },
    ]),
  );
}

/**
 * Reads each lane's count. This comes before the journal is read for `reconcile`, so that a payment made
 * meanwhile does not look like a stranger's.
 */
export async function survey(earlier: State, drivers: readonly ChainDriver[]) {
  const lanes = new Map<string, Surveyed>();
  const unreachable: Discrepancy[] = [];
  for (const [key, ref] of lanesToCheck(earlier, drivers)) {
    const driver = drivers.find(({ info }) => info.id === ref.chain);
    const setting = settingOf(earlier, ref);
    try {
      if (!driver) unreachable.push(unchecked(ref, 'the chain is not configured here.'));
      else
        lanes.set(key, {
          ...ref,
          driver,
          setting,
          mined: (await driver.observe(setting.history, (view) => view.counts(ref.signer))).mined,
        });
    } catch (error) {
      unreachable.push(unchecked(ref, toWaybillError(error).message));
    }
  }
  return { lanes, unreachable };
}

/** Holds the journal against the chains. It writes nothing. */
export async function* reconcile(
  source: Source,
  { lanes, unreachable }: Awaited<ReturnType<typeof survey>>,
  tally: Tally,
): AsyncGenerator<Discrepancy> {
  yield* unreachable;
  const scan = new Scan(source);
  const explained = new Map<string, number>();
  let batch: Promise<Discrepancy[]>[] = [];
  const requests = scan.requests(({ fact: { event }, request }) => {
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
    if (!lane || request.nonce === undefined || request.inclusion?.outcome === 'void') continue;
    const { epoch } = request.intent.lane;
    if (epoch < lane.setting.epoch) tally.beforeReset++;
    if (epoch !== lane.setting.epoch) continue;
    tally[request.inclusion ? 'checked' : 'pending']++;
    if (request.inclusion && batch.push(checkRequest(lane, request)) >= BATCH) {
      yield* (await Promise.all(batch)).flat();
      batch = [];
    }
  }
  yield* (await Promise.all(batch)).flat();
  for (const [key, lane] of lanes) {
    const from = explained.get(key) ?? 0;
    if (lane.mined > from)
      yield* await lane.driver.observe(lane.setting.history, (view) => nameStrangers(view, lane, from));
  }
}
