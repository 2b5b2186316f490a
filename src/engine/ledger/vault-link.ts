import type { Signer } from '../../core/ed25519.js';
import { WaybillError } from '../../core/errors.js';
import type { Custody } from '../../custody/custody.js';
import { operatorKeys } from '../../custody/operator-keys.js';
import type { Vault } from '../../custody/vault.js';
import type { HeadMark } from '../../journal/head-mark.js';
import type { State } from '../state/state.js';
import type { Commit } from './commit.js';
import type { Replica } from './replica.js';

/** Ties the journal to its vault. Its methods run under the lock. */
export interface VaultLink {
  /** Gives the journal's key, and makes the vault if the home is new. */
  open(state: State): Promise<Signer>;
  /** Mends what a crash between the two stores has left. It runs before this process's first decision. */
  reconcileVault(commit: Commit, replica: Replica): Promise<void>;
  /** Takes in what other processes have done to the vault, once their lines have been read. */
  caughtUp(state: State): Promise<void>;
  appended(state: State): Promise<void>;
}

export function journalMissing(): WaybillError {
  return new WaybillError('journal_missing', {
    message: 'The vault belongs to a journal that is missing or empty. A new one would forget what was paid.',
    hint: 'Point Waybill at that journal, or restore a backup. If it is lost for good, run `waybill journal repair`.',
  });
}

export function journalMismatch(): WaybillError {
  return new WaybillError('journal_mismatch', {
    message: "This is not the vault's own journal.",
    hint: 'A vault serves one journal. Check WAYBILL_HOME, CRYPTO_MCP_WALLET_FILE and CRYPTO_MCP_TRANSFER_FILE.',
  });
}

/** Whether the journal lacks the last change of authority that the vault saw. */
function isRolledBack({ authority }: State, { anchor }: Vault): boolean {
  if (!anchor) return false;
  return anchor.seq === authority.seq ? anchor.hash !== authority.hash : anchor.seq > authority.seq;
}

/** Cutting a journal to before its first operator must not leave a home that anyone can unfreeze. */
export function restoreOperators(commit: Commit, vault: Vault): void {
  const keys = operatorKeys(vault);
  const recoveryKey = keys.recoveryKey();
  if (commit.state.operators.size > 0 || !recoveryKey) return;
  const operators = keys.all().map(({ name, publicKey }) => ({ name, publicKey }));
  commit.act({ type: 'OperatorsFounded', operators, recoveryKey });
}

/** Whether the journal lacks a line that was seen in it since it last lost any. */
async function lacksSeenLine(replica: Replica, mark: HeadMark | undefined): Promise<boolean> {
  const { publicKey = '', lostAt } = replica.state;
  for (const seen of [...(mark?.read(publicKey) ?? []), replica.indexer?.stray])
    if (seen && seen.time > lostAt && !(await replica.has(seen))) return true;
  return false;
}

export function linkVault(
  vault: Vault,
  custody: Custody,
  report: (message: string) => void,
  mark?: HeadMark,
): VaultLink {
  let noted: string | undefined;
  let loadedFor: string | undefined;
  return {
    async open(state) {
      if (!(await vault.load())) {
        if (state.head.seq > 0) {
          throw new WaybillError('vault_missing', {
            message: 'The journal exists and its vault does not. A new vault could not open its accounts.',
            hint: 'Check CRYPTO_MCP_WALLET_FILE, or restore the vault from a backup.',
          });
        }
        await vault.create();
      }
      if (state.head.seq === 0 && vault.anchor) throw journalMissing();
      const signer = vault.journalSigner();
      if (state.head.seq > 0 && state.publicKey !== signer.publicKey) throw journalMismatch();
      return signer;
    },

    async caughtUp({ authority, deletedAccounts }) {
      const edition = `${authority.hash} ${deletedAccounts.size}`;
      if (loadedFor === edition) return;
      custody.wipe((accountId) => deletedAccounts.has(accountId));
      await vault.load();
      loadedFor = edition;
    },

    async reconcileVault(commit, replica) {
      const { state } = commit;
      await vault.load();
      const isOlderCopy = state.head.seq > 0 && (await lacksSeenLine(replica, mark));
      if (state.head.seq === 0)
        commit.act({ type: 'JournalOpened', publicKey: vault.journalSigner().publicKey });
      if (isOlderCopy || isRolledBack(state, vault)) {
        restoreOperators(commit, vault);
        commit.act({ type: 'Frozen', cause: 'rolled_back' });
        report(
          'The journal lacks lines that it once had, as an older copy would, so the home is frozen. Run `waybill audit reconcile`.',
        );
      }
      for (const id of [...state.appliedChanges])
        if (state.open.has(id)) commit.record(id, { type: 'Applied' });

      for (const accountId of custody.accountIds()) {
        if (state.deletedAccounts.has(accountId)) await custody.remove(accountId);
        else if (!state.accounts.has(accountId))
          commit.act({ type: 'AccountAdded', account: custody.record(accountId) });
      }
      const held = new Set(custody.accountIds());
      for (const accountId of state.accounts.keys()) {
        if (!held.has(accountId))
          report(`The vault has no key for account ${accountId}. Send nothing to its addresses.`);
      }
      await vault.noteJournalFile();
      commit.afterCommit(() => this.appended(state));
      if (isOlderCopy) commit.afterCommit(async () => replica.indexer?.forgetStray());
    },

    async appended({ authority, recoveryKey, publicKey = '', head, time }) {
      mark?.write(publicKey, { ...head, time });
      if (noted === authority.hash) return;
      await vault.load();
      const keys = operatorKeys(vault);
      if (recoveryKey && keys.recoveryKey() !== recoveryKey) await keys.putRecoveryKey(recoveryKey);
      if (vault.anchor?.hash !== authority.hash) await vault.setAnchor(authority);
      noted = authority.hash;
    },
  };
}
