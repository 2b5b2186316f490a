import type { Account } from '../core/account.js';
import type { State } from '../engine/index.js';

export const accountView = ({ accountId, label, createdAt, addresses, binding, signer }: Account) => ({
  accountId,
  label,
  createdAt,
  addresses,
  /** The names in `addresses` that Waybill signs for. Funds at the others move only with an exported key. */
  canPayFrom: binding ? Object.keys(addresses) : ['evm'],
  /** Where its key is, if that is not the vault. */
  signer,
});

export type AccountView = ReturnType<typeof accountView>;

/** Keys that are bound to a chain belong to that chain's tools. */
export const wallets = ({ accounts }: State): Account[] =>
  [...accounts.values()].filter(({ binding }) => !binding);

export const usedChains = ({ accounts, lanes }: State): string[] =>
  [...lanes.values(), ...[...accounts.values()].flatMap(({ binding }) => binding ?? [])].map(
    ({ chain }) => chain,
  );
