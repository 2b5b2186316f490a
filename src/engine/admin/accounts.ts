import { type Account, type AccountRecord, mainAddress } from '../../core/account.js';
import { WaybillError } from '../../core/errors.js';
import { LIMITS } from '../../core/limits.js';
import { type RemoteKey, SIGNER_NAMES } from '../../core/remote-signer.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Secret } from '../../custody/secret.js';
import type { Actor } from '../../journal/line.js';
import { oneAtATime } from '../../util/one-at-a-time.js';
import type { Engine } from '../engine.js';
import { laneOptionsOf } from '../lanes/lanes.js';
import { accountOf, addressOn } from '../state/lookup.js';
import { assertNoConnectToken } from '../state/owners.js';
import type { State } from '../state/state.js';
import { makeChange } from './changes.js';

/** Part of the account limit is reserved for the CLI, so that agents cannot use it all and lock the operator out. */
function assertRoom({ accounts }: State, actor: Actor): void {
  const most = LIMITS.accounts - (actor.kind === 'cli' ? 0 : LIMITS.walletsPerCaller);
  if (accounts.size < most) return;
  throw new WaybillError('too_many_requests', {
    message: `This home has ${accounts.size} accounts, and this caller may add one only while it has fewer than ${most}.`,
    hint: 'Nothing was added. Use an account that exists. The operator makes room with `waybill account delete`.',
  });
}

export async function addAccount(
  engine: Engine,
  actor: Actor,
  secret: Secret,
  about: Pick<AccountRecord, 'label' | 'origin' | 'shared' | 'onlyCopy'>,
): Promise<Account> {
  // Deriving inside `oneAtATime` leaves the journal's lock free for other processes between two accounts.
  return oneAtATime(engine, async () => {
    await engine.read((state) => assertRoom(state, actor));
    const addresses = await (await import('../../custody/derive.js')).deriveAddresses(secret);
    return commitAccount(engine, actor, secret, { ...about, addresses });
  });
}

/** Asks the signer for its address, and for one signature, so that nobody funds an account that cannot pay. */
export async function addRemoteAccount(
  engine: Engine,
  actor: Actor,
  key: RemoteKey,
  about: Pick<AccountRecord, 'label' | 'shared'>,
): Promise<Account> {
  const { address, pinned } = await engine.custody.tryRemote(key);
  const secret = { type: 'remote', value: JSON.stringify(pinned) } as const;
  return storeAccount(engine, actor, secret, {
    ...about,
    origin: 'imported',
    signer: key.type,
    addresses: { evm: address },
  });
}

const identityOf = ({ addresses, binding }: Omit<AccountRecord, 'accountId'>) =>
  `${binding?.chain} ${mainAddress({ addresses })}`;

/** Each account rewrites and syncs the vault, so a burst that went in one commit would hold the lock for seconds. */
export const storeAccount: typeof commitAccount = (engine, ...rest) =>
  oneAtATime(engine, () => commitAccount(engine, ...rest));

/** `admit` runs under the lock, and throws to refuse. */
function commitAccount(
  engine: Engine,
  actor: Actor,
  secret: Secret,
  about: Omit<AccountRecord, 'accountId'>,
  admit?: (state: State) => void,
): Promise<Account> {
  const record: AccountRecord = { accountId: engine.parts.newId(), ...about };
  return engine.ledger.commit(actor, async (commit) => {
    assertNoConnectToken(actor);
    admit?.(commit.state);
    const existing = [...commit.state.accounts.values()].find(
      (other) => identityOf(other) === identityOf(record),
    );
    if (existing) {
      throw new WaybillError('account_exists', {
        message: `That key is already account ${existing.accountId}.`,
        hint: 'Use that account.',
        accountId: existing.accountId,
      });
    }
    assertRoom(commit.state, actor);
    // The key is stored first, so that nobody is ever shown an address whose key a crash could lose.
    await engine.custody.add(record, secret);
    commit.act({ type: 'AccountAdded', account: record });
    return accountOf(commit.state, record.accountId);
  });
}

export async function readBalance(engine: Engine, accountId: string, chain: string, asset: string) {
  const driver = engine.driver(chain);
  const { address, history } = await engine.read((state) => {
    const signer = addressOn(accountOf(state, accountId), driver.info);
    return { address: signer, history: laneOptionsOf(state, { chain, signer }).history };
  });
  // A development chain may have been reset. Reading a balance skips that check, which would end its requests.
  const expected = engine.isDevelopment(chain) ? { route: history.route } : history;
  const balance = await driver.observe(expected, (view) => view.balance(address, asset));
  return { address, ...balance };
}

/** From now on the account signs no new request. What it has signed stays watched, and can be cancelled. */
export function retireAccount(engine: Engine, actor: Actor, accountId: string): Promise<void> {
  return engine.ledger.commit(actor, (commit) => {
    assertNoConnectToken(actor);
    if (!accountOf(commit.state, accountId).retired) commit.act({ type: 'AccountRetired', accountId });
  });
}

export function assertKeyHeld(account: Account): Account {
  if (!account.signer) return account;
  throw new WaybillError('key_not_held', {
    message: `The key of this account is in ${SIGNER_NAMES[account.signer]}. Waybill has never held it, so there is nothing to export.`,
    hint: 'Back it up where it is kept. To change keys, pay the funds to another account.',
  });
}

/** The export is journalled before the secret is read. */
export async function exportAccount(
  engine: Engine,
  actor: Actor,
  id: string,
  operator?: Operator,
): Promise<{ account: Account; secret: Secret }> {
  const account = await engine.ledger.commit(actor, async (commit) => {
    const found = assertKeyHeld(accountOf(commit.state, id));
    await makeChange(engine, commit, { type: 'AccountExported', accountId: found.accountId }, operator);
    return found;
  });
  return { account, secret: await engine.custody.reveal(account.accountId) };
}
