import { type Account, owns, signerOn } from '../../core/account.js';
import { hasCode, WaybillError } from '../../core/errors.js';
import { assetKey, transfersOf } from '../../core/intent.js';
import { counted } from '../../core/text.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { expireLapsed } from '../checks/expiry.js';
import type { Engine } from '../engine.js';
import { cancelUnsigned } from '../signing/steps.js';
import type { Request } from '../state/archive.js';
import { authorised, needsQuorum } from '../state/authority.js';
import { accountOf } from '../state/lookup.js';
import { assertNoConnectToken } from '../state/owners.js';
import type { State } from '../state/state.js';
import { readBalance } from './accounts.js';
import { makeChange } from './changes.js';

function inUse(message: string): WaybillError {
  return new WaybillError('account_in_use', {
    message,
    hint: 'Move the funds out and let its requests end. `--force` deletes it anyway: export it first, unless its key is in a remote signer.',
  });
}

/** Refuses if one of our requests pays the account and is open or began after line `since`: its balance may miss it. */
function assertNothingIncoming(state: State, accountId: string, since: number): void {
  const addresses = Object.values(accountOf(state, accountId).addresses);
  const requests = state.openRequests();
  for (const { id } of state.newestFirst()) {
    const request = state.request(id);
    if (!request || request.seq <= since) break;
    requests.push(request);
  }
  const paysAccount = ({ intent }: Request) => transfersOf(intent).some(({ to }) => addresses.includes(to));
  const incoming = requests.find(paysAccount);
  if (incoming) throw inUse(`Request ${incoming.id} pays this account.`);
}

/** Call before reading the balance of an account that is to be removed, and give `removeAccount` the result. */
export function checkNothingIncoming(engine: Engine, accountId: string): Promise<number> {
  return engine.read((state) => {
    assertNothingIncoming(state, accountId, Infinity);
    return state.head.seq;
  });
}

async function assertEmpty(engine: Engine, account: Account): Promise<void> {
  const known = await engine.read(({ lanes }) => [
    ...[...lanes.values()].filter((lane) => owns(account, lane)).map(({ chain }) => chain),
    ...(account.binding ? [account.binding.chain] : []),
  ]);
  // A server's chains may be set in its client's configuration, which this process does not see.
  const unconfigured = known.find((chain) => !engine.drivers.has(chain));
  if (unconfigured)
    throw inUse(`${unconfigured} is not configured here, so the account's funds there cannot be checked.`);
  for (const { info } of engine.drivers.values()) {
    if (signerOn(account, info) === undefined) continue;
    const listed = await engine.read(({ policy }) => Object.keys(policy.chains[info.id]?.assets ?? {}));
    const builtIn = (info.tokens ?? []).map(({ address }) => assetKey(address));
    const assets = new Set(['native', ...builtIn, ...listed]);
    const balances = await Promise.all(
      [...assets].map((asset) =>
        readBalance(engine, account.accountId, info.id, asset).catch((error: unknown) => {
          // A token that is not on this node holds nothing.
          if (!hasCode(error, 'unsupported_asset')) throw error;
        }),
      ),
    );
    if (balances.some((balance) => balance?.baseUnits))
      throw inUse(`The account still has funds on ${info.id}.`);
  }
}

export async function deleteAccount(
  engine: Engine,
  actor: Actor,
  id: string,
  force: boolean,
  operator?: Operator,
): Promise<Account> {
  const account = await engine.read((state) => accountOf(state, id));
  const since = force ? undefined : await checkNothingIncoming(engine, account.accountId);
  if (!force) await assertEmpty(engine, account);
  await removeAccount(engine, actor, account.accountId, { force, since, operator, sparesOnlyCopy: !force });
  return account;
}

/** Unless it is forced, the caller has checked that the account holds nothing. */
export function removeAccount(
  engine: Engine,
  actor: Actor,
  accountId: string,
  {
    force = false,
    since = Infinity,
    operator,
    sparesOnlyCopy = false,
  }: { force?: boolean; since?: number; operator?: Operator; sparesOnlyCopy?: boolean } = {},
): Promise<void> {
  return engine.ledger.commit(actor, async (commit) => {
    assertNoConnectToken(actor);
    const { onlyCopy } = accountOf(commit.state, accountId);
    const deleted = { type: 'AccountDeleted', accountId, forced: force } as const;
    // No request may be cancelled for a deletion that is refused or has to wait.
    const signed = !needsQuorum(commit.state, deleted) && authorised(commit.state, deleted, operator);
    expireLapsed(commit);
    if (!force) assertNothingIncoming(commit.state, accountId, since);
    const open = commit.state.openRequests().filter(({ intent }) => intent.accountId === accountId);
    if (open.length > 0 && !force) throw inUse(`The account has ${counted(open.length, 'open request')}.`);
    // Empty balances prove little: the key may hold assets that Waybill never reads, on this chain or another.
    if (onlyCopy && sparesOnlyCopy) {
      throw new WaybillError('account_in_use', {
        message: 'The vault has the only copy of its key, and it may hold funds that Waybill cannot see.',
        hint: `Back it up with \`waybill account export ${accountId}\`, then delete it. \`waybill account delete --force\` destroys the key without that.`,
      });
    }
    if (!signed) await makeChange(engine, commit, deleted, operator);
    // Signed ones stay watched: their bytes need no key.
    for (const request of open) cancelUnsigned(commit, request);
    if (signed) commit.act(signed);
    commit.afterCommit(() => engine.custody.remove(accountId));
  });
}
