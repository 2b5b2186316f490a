import type { Account, AccountRecord } from '../core/account.js';
import { isDevelopment } from '../core/chain-id.js';
import { WaybillError } from '../core/errors.js';
import { deriveAddresses } from '../custody/derive.js';
import type { Operator } from '../custody/operator-keys.js';
import type { Secret } from '../custody/secret.js';
import type { Actor } from '../journal/line.js';
import { authorised } from './authority.js';
import type { Engine } from './engine.js';
import { expireLapsed } from './expiry.js';
import { settingOf } from './lanes.js';
import { accountOf, addressOn } from './lookup.js';

export async function addAccount(
  engine: Engine,
  actor: Actor,
  secret: Secret,
  about: Pick<AccountRecord, 'label' | 'origin' | 'shared' | 'onlyCopy'>,
): Promise<Account> {
  const record: AccountRecord = {
    accountId: engine.parts.newId(),
    ...about,
    addresses: await deriveAddresses(secret),
  };
  return engine.ledger.commit(actor, async (tx) => {
    const twin = [...tx.state.accounts.values()].find(
      ({ addresses }) => addresses.evm === record.addresses.evm,
    );
    if (twin) {
      throw new WaybillError('account_exists', {
        message: `That key is already account ${twin.accountId}.`,
        hint: 'Use that account.',
        accountId: twin.accountId,
      });
    }
    // The key is stored first, so that nobody is ever shown an address whose key a crash could lose.
    await engine.custody.add(record, secret);
    tx.act({ type: 'AccountAdded', account: record });
    return accountOf(tx.state, record.accountId);
  });
}

export async function readBalance(engine: Engine, accountId: string, chain: string, asset: string) {
  const driver = engine.driver(chain);
  const { address, history } = await engine.ledger.read((state) => {
    const signer = addressOn(accountOf(state, accountId), driver.info);
    return { address: signer, history: settingOf(state, { chain, signer }).history };
  });
  // A development chain may have been reset, and a balance is no reason to end its requests.
  const balance = await driver.observe(isDevelopment(chain) ? {} : history, (view) =>
    view.balance(address, asset),
  );
  return { address, ...balance };
}

function inUse(message: string): WaybillError {
  return new WaybillError('account_in_use', {
    message,
    hint: 'Move the funds out and let its requests end. `--force` deletes it anyway: export it first.',
  });
}

async function assertEmpty(engine: Engine, account: Account): Promise<void> {
  const known = await engine.ledger.read(({ lanes, policy }) => [
    ...[...lanes.values()]
      .filter(({ signer }) => Object.values(account.addresses).includes(signer))
      .map(({ chain }) => chain),
    ...(account.onlyCopy ? Object.keys(policy.chains) : []),
  ]);
  // A server's chains may be set in its client's configuration, which this process does not see.
  const unseen = known.find((chain) => !engine.drivers.has(chain));
  if (unseen)
    throw inUse(`${unseen} is not configured here, so the account's funds there cannot be checked.`);
  if (account.onlyCopy && engine.drivers.size === 0) {
    throw inUse(
      'No chain is configured here, so its funds cannot be checked, and its key has never been exported.',
    );
  }
  for (const { info } of engine.drivers.values()) {
    if (account.addresses[info.family] === undefined) continue;
    const { baseUnits } = await readBalance(engine, account.accountId, info.id, 'native');
    if (baseUnits > 0n) throw inUse(`The account still has funds on ${info.id}.`);
  }
}

export async function deleteAccount(
  engine: Engine,
  actor: Actor,
  id: string,
  force: boolean,
  operator?: Operator,
): Promise<Account> {
  const account = await engine.ledger.read((state) => accountOf(state, id));
  const { accountId } = account;
  if (!force) await assertEmpty(engine, account);
  await engine.ledger.commit(actor, (tx) => {
    accountOf(tx.state, accountId);
    const deleted = authorised(tx.state, { type: 'AccountDeleted', accountId, forced: force }, operator);
    expireLapsed(tx);
    const open = tx.state.openRequests().filter(({ intent }) => intent.accountId === accountId);
    if (open.length > 0 && !force) throw inUse(`The account has ${open.length} open request(s).`);
    // Signed ones stay watched: their bytes need no key.
    for (const request of open) if (request.nonce === undefined) tx.record(request.id, { type: 'Cancelled' });
    tx.act(deleted);
    tx.afterwards(() => engine.custody.remove(accountId));
  });
  return account;
}

/** The export is on record before the secret is read. */
export async function exportAccount(
  engine: Engine,
  actor: Actor,
  id: string,
  operator?: Operator,
): Promise<{ account: Account; secret: Secret }> {
  const account = await engine.ledger.commit(actor, (tx) => {
    const found = accountOf(tx.state, id);
    tx.act(authorised(tx.state, { type: 'AccountExported', accountId: found.accountId }, operator));
    return found;
  });
  return { account, secret: await engine.custody.reveal(account.accountId) };
}
