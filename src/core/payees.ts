import { z } from 'zod';
import { LIMITS } from './limits.js';
import { isPrintable } from './text.js';

/** An entry of the address book. */
export interface Payee {
  name: string;
  address: string;
}

export interface AddressBook {
  /** By `payeeKey`. */
  byName: Map<string, Payee>;
  byEnds: Map<string, Payee[]>;
  /** Every address that a name has had, by `payeeKey`. It outlasts a removal. */
  addresses: Map<string, string[]>;
}

export const emptyAddressBook = (): AddressBook => ({
  byName: new Map(),
  byEnds: new Map(),
  addresses: new Map(),
});

/** Names that differ only in case, spacing or invisible characters are one name. */
export const payeeKey = (name: string): string =>
  name
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(/\s+/g, ' ')
    .toLowerCase();

/** Text that is meant as an address, even if it is a wrong one. It is never read as a name. */
export const looksLikeAddress = (text: string): boolean =>
  /^(0x|g1\w{20}|gno\.land\/|[0-9a-f]{30})/.test(payeeKey(text));

export const PayeeName = z
  .string()
  .trim()
  .max(LIMITS.payeeNameChars)
  .refine((name) => isPrintable(name) && payeeKey(name) !== '', 'must be printable text')
  .refine((name) => !looksLikeAddress(name), 'must not begin like an address');

/** People check only the two ends of an address, so address poisoning matches those. */
export const endsOf = (address: string): string => `${address.slice(0, 6)}${address.slice(-4)}`.toLowerCase();

/** The payees whose addresses begin and end like this one, its own included. */
export const payeesLike = (book: AddressBook, address: string): Payee[] =>
  book.byEnds.get(endsOf(address)) ?? [];

export const payeeNamed = (book: AddressBook, name: string): Payee | undefined =>
  book.byName.get(payeeKey(name));

export const nameOfPayee = (book: AddressBook, address = ''): string | undefined =>
  payeesLike(book, address).find((each) => each.address.toLowerCase() === address.toLowerCase())?.name;

/** An address, and any that its payee had before: an invoice that was paid to one of them is paid. */
export function addressesOf(book: AddressBook, address = ''): string[] {
  const name = nameOfPayee(book, address);
  return (name !== undefined && book.addresses.get(payeeKey(name))) || [address];
}

export function dropPayee(book: AddressBook, name: string): void {
  const payee = payeeNamed(book, name);
  if (!payee) return;
  book.byName.delete(payeeKey(name));
  book.byEnds.set(
    endsOf(payee.address),
    payeesLike(book, payee.address).filter((each) => payeeKey(each.name) !== payeeKey(name)),
  );
}

/** Replaces any payee of the same name. */
export function putPayee(book: AddressBook, { name, address }: Payee): void {
  dropPayee(book, name);
  book.byName.set(payeeKey(name), { name, address });
  book.addresses.set(payeeKey(name), [...new Set([...(book.addresses.get(payeeKey(name)) ?? []), address])]);
  book.byEnds.set(endsOf(address), [...payeesLike(book, address), { name, address }]);
}

/** An address for people, with its name if it has one. A name is quoted, since a file may have supplied it. */
export const withName = (address: string, name: string | undefined): string =>
  name === undefined ? address : `${address} (${JSON.stringify(name)})`;
