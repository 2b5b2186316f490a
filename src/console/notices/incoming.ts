import { blockAt } from '../../chains/evm/authorizations.js';
import { signerOn } from '../../core/account.js';
import type { Block } from '../../core/intent.js';
import type { Engine } from '../../engine/index.js';
import { wallets } from '../../queries/accounts-view.js';
import { type Arrival, arrivalsIn, paymentsView } from '../../queries/books/incoming.js';
import { scanAccount, UNSURE_BLOCKS } from '../../queries/books/scan.js';
import type { ScanStore } from '../../queries/books/scan-store.js';
import { type Place, watch } from '../../queries/books/watched.js';
import { idOf, type Notice } from '../../queries/notices.js';
import type { Cursor, Told } from './cursor.js';

const MARK_AGE_MS = 20 * 60_000;

export const watchedPlaces = (engine: Engine): Promise<Place[]> =>
  engine.read((state) =>
    [...engine.drivers.values()].flatMap(({ info }) =>
      wallets(state).flatMap((account) =>
        info.family === 'evm' && signerOn(account, info) !== undefined
          ? { accountId: account.accountId, chain: info.id }
          : [],
      ),
    ),
  );

/** The notices that are due for one account on one chain, and what the cursor holds once they are delivered. */
export async function incomingNotices(
  engine: Engine,
  scans: ScanStore,
  place: Place,
  cursor: Required<Cursor>['incoming'],
  signal: AbortSignal,
) {
  const watched = await watch(engine, place);
  const key = `${place.chain} ${watched.address}`;
  const before = cursor.accounts[key] ?? { height: -1, since: cursor.since, open: {}, reorgs: 0 };
  const { height, since, open } = before;
  const sinceMs = Math.floor(Date.parse(since) / 1000) * 1000;
  // A scan's last mark can be some minutes older than the moment at which it was made.
  const startMs = Date.parse(cursor.since) - MARK_AGE_MS;
  const scan = await scanAccount(engine, scans, watched, { sinceMs, isEnough: () => signal.aborted });
  if (!scan.isComplete) return undefined;
  // A development chain that was reset has used the old heights again, in later blocks.
  const isNew = ({ number, timestamp }: Block) =>
    number > height ? timestamp * 1000 >= sinceMs : height >= 0 && timestamp * 1000 > sinceMs;
  // After a scan was lost, a net sum may hold payments that were told one by one.
  const lastTold = Math.max(
    height,
    ...Object.values(open).map(({ blockReference }) => Number(blockReference)),
  );
  const isUntold = ({ id, block, after }: Arrival) =>
    !after || open[`${id} ${block.hash}`] || (after.number >= lastTold && after.timestamp * 1000 >= startMs);
  const arrivals = arrivalsIn(scan.entries).filter((each) => isNew(each.block) && isUntold(each));
  const payments = new Map(
    (await paymentsView(engine, watched, arrivals, scan.finalityOf)).map((payment) => [
      `${payment.paymentId} ${payment.blockHash}`,
      { ...place, address: watched.address, ...payment },
    ]),
  );

  const told: Told = { ...before, open: { ...open } };
  const notices: Notice[] = [];
  const timestamp = new Date(engine.clock.now()).toISOString();
  const tell = (type: Notice['type'], id: string, data: Notice['data']) =>
    notices.push({ id: idOf(`${type} ${key} ${id} ${told.reorgs}`), type, timestamp, data });
  const known = new Map<string, Told['open'][string]>(payments);
  for (const [id, data] of Object.entries(open)) {
    const number = Number(data.blockReference);
    // A node that is merely behind has not undone anything.
    if (known.has(id) || number > scan.to.number) continue;
    const block = await watched.observe((node) => blockAt(node, number, data.blockHash));
    if (block) known.set(id, { ...data, finality: scan.finalityOf(block) });
    else {
      tell('payment.reverted', id, { ...data, finality: undefined });
      delete told.open[id];
      told.reorgs++;
    }
  }
  for (const [id, data] of known) {
    const [number, was] = [Number(data.blockReference), open[id]?.finality];
    if (data.finality === 'unconfirmed') continue;
    if (!was) tell('payment.received', id, data);
    else if (was !== 'final' && data.finality === 'final') tell('payment.final', id, data);
    told.open[id] = was === 'final' ? { ...data, finality: was } : data;
    if (data.finality !== 'final' || number > scan.to.number - UNSURE_BLOCKS) continue;
    delete told.open[id];
    if (`${data.time}` >= told.since) Object.assign(told, { height: number, since: data.time });
  }
  return notices.length > 0 || told.height !== height ? { notices, key, told } : undefined;
}
