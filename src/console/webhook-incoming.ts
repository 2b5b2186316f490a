import { signerOn } from '../core/account.js';
import type { Block } from '../core/intent.js';
import type { Engine } from '../engine/index.js';
import { wallets } from '../queries/accounts-view.js';
import { arrivalsIn, paymentsView } from '../queries/books/incoming.js';
import { scanAccount } from '../queries/books/scan.js';
import type { ScanStore } from '../queries/books/scan-store.js';
import { type Place, watch } from '../queries/books/watched.js';
import { idOf, type Notice } from '../queries/notices.js';
import type { Cursor, Told } from './webhook-cursor.js';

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
  const { height, since, open }: Told = cursor.accounts[key] ?? { height: -1, since: cursor.since, open: {} };
  const sinceMs = Math.floor(Date.parse(since) / 1000) * 1000;
  const scan = await scanAccount(engine, scans, watched, { sinceMs, isEnough: () => signal.aborted });
  if (!scan.isComplete) return undefined;
  // A development chain that was reset has used the old heights again, in later blocks.
  const isNew = ({ number, timestamp }: Block) =>
    number > height ? timestamp * 1000 >= sinceMs : height >= 0 && timestamp * 1000 > sinceMs;
  const arrivals = arrivalsIn(scan.entries).filter(({ block }) => isNew(block));
  const payments = new Map(
    (await paymentsView(engine, watched, arrivals, scan.finalityOf)).map((payment) => [
      `${payment.paymentId} ${payment.blockHash}`,
      { ...place, address: watched.address, ...payment },
    ]),
  );

  const timestamp = new Date(engine.clock.now()).toISOString();
  const notices: Notice[] = [];
  const tell = (type: Notice['type'], id: string, data: Notice['data']) =>
    notices.push({ id: idOf(`${type} ${key} ${id}`), type, timestamp, data });
  const told: Told = { height, since, open: { ...open } };
  for (const [id, data] of Object.entries(open)) {
    // A node that is merely behind has not undone anything.
    if (payments.has(id) || Number(data.blockReference) > scan.to.number) continue;
    tell('payment.reverted', id, { ...data, finality: undefined });
    delete told.open[id];
  }
  for (const [id, data] of payments) {
    if (data.finality === 'unconfirmed') continue;
    if (!open[id]) tell('payment.received', id, data);
    else if (data.finality === 'final') tell('payment.final', id, data);
    if (data.finality === 'confirmed') told.open[id] = data;
    else {
      delete told.open[id];
      Object.assign(told, { height: Number(data.blockReference), since: data.time });
    }
  }
  return { notices, key, told };
}
