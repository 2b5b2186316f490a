import { type Outflow, transfersOf } from '../../core/intent.js';
import { endsOf } from '../../core/payees.js';
import { Table } from '../../journal/index/table.js';
import type { Actor } from '../../journal/line.js';
import { attemptOf, signedAtOf } from '../../machines/context.js';
import type { Status } from '../../machines/request.js';
import type { StateName } from '../../machines/states.js';

/** A request as the journal has it. Never changed: each line makes a new one. */
export interface Request extends Status {
  id: string;
  /** Of its first line. */
  seq: number;
  /** Of its latest line. */
  version: number;
  /** Each line that moved it, its steps' too, with the state that the line left it in. */
  trail: readonly (readonly [seq: number, state: StateName])[];
  /** Of the line that proposed a higher ceiling. */
  raiseProposedAt?: number;
  updatedAt: string;
  askedBy: Actor;
  /** What the address book called its recipient when it was opened. */
  payee?: string;
}

/** The attempt that is being sent. */
export const currentAttempt = (request: Request) => attemptOf(request, request.current);

/** The block that it was last simulated on: just before signing, or else when it was opened. */
export const checkedBlockOf = ({ revalidation, intent }: Request) => revalidation?.block ?? intent.block;

/** The fields that searches filter on, at a tenth of a request's size. */
export function summaryOf(request: Request) {
  const { id, seq, state, settled, askedBy, intent } = request;
  const { accountId, chain, owner, simulatedAt } = intent;
  return {
    id,
    seq,
    state,
    settled,
    askedBy,
    accountId,
    chain,
    owner,
    isStep: intent.step && true,
    simulatedAt,
    signedAt: signedAtOf(request),
  };
}
export type RequestSummary = ReturnType<typeof summaryOf>;

export interface Recipient {
  address: string;
  payments: number;
  /** An agent with a budget can make an address look familiar by paying it dust. It cannot raise this. */
  approved: number;
  lastAt: string;
}

/** The part of the state that grows with history, kept apart so that a long replay can do without it. */
export interface Archive {
  opened(request: Request): void;
  settled(request: Request): void;
  get(id: string): Request | undefined;
  /** The settled requests whose ids begin so. */
  beginningWith(prefix: string): Iterable<Request>;
  /** Makes a request findable by an idempotency key or a hash. With no `id`, the name is free again. */
  link(name: string, id: string | undefined): void;
  resolve(name: string): string | undefined;
  /** The ids under all names that begin so, in the order of the names. */
  linked(prefix: string): Iterable<string>;
  /** All requests that began before a line. An open one is as it began: `State.newestFirst` has it as it is. */
  newestFirst(beforeSeq: number): Iterable<RequestSummary>;
  /** Addresses paid on a chain that look like this one, itself included. With an `owner`, by that connect token alone. */
  recipientsLike(chain: string, address: string, owner?: string): readonly Recipient[];
  /** The id of the latest settled request that made, or may have made, this transfer. */
  lastPaid(chain: string, transfer: Outflow, owner?: string): string | undefined;
}

/** Sorts later lines first. */
export const descending = (seq: number): string => `${9e15 - Math.min(seq, 8e15)}`;

const scope = (chain: string, owner?: string) =>
  owner === undefined ? chain : `${chain}/${JSON.stringify(owner)}`;

const recipientRow = (chain: string, address: string, owner?: string) =>
  `recipient ${scope(chain, owner)} ${endsOf(address)}`;

const paidRow = (chain: string, { to, asset, amountBaseUnits }: Outflow, owner?: string) =>
  `paid ${scope(chain, owner)} ${to} ${asset} ${amountBaseUnits}`;

function countRecipients(
  table: Table,
  { id, intent, approval, updatedAt, state }: Request,
  owner?: string,
): void {
  const paid = transfersOf(intent).filter(({ amountBaseUnits }) => amountBaseUnits !== '0');
  for (const flow of paid) if (flow.kind === 'transfer') table.set(paidRow(intent.chain, flow, owner), id);
  if (state !== 'confirmed') return;
  for (const to of new Set(paid.map(({ to }) => to))) {
    const key = recipientRow(intent.chain, to, owner);
    const recipients = table.get<Recipient[]>(key) ?? [];
    const known = recipients.find(({ address }) => address.toLowerCase() === to.toLowerCase());
    const { address = to, payments = 0, approved = 0, lastAt = '' } = known ?? {};
    const recipient: Recipient = {
      address,
      payments: payments + 1,
      approved: approved + (approval?.by === 'operator' ? 1 : 0),
      lastAt: updatedAt > lastAt ? updatedAt : lastAt,
    };
    table.set(key, [...recipients.filter((each) => each !== known), recipient]);
  }
}

export function archiveIn(table: Table): Archive {
  const list = (request: Request) => table.set(`brief ${descending(request.seq)}`, summaryOf(request));
  return {
    opened: list,
    settled(request) {
      list(request);
      table.set(`request ${request.id}`, request);
      const { state, intent } = request;
      if ((state !== 'confirmed' && state !== 'unknown') || intent.step || intent.rows) return;
      for (const owner of new Set([undefined, intent.owner])) countRecipients(table, request, owner);
    },
    get: (id) => table.get(`request ${id}`),
    beginningWith: (prefix) => table.values(`request ${prefix}`),
    link: (name, id) => table.set(`link ${name}`, id ?? null),
    resolve: (name) => table.get<string | null>(`link ${name}`) ?? undefined,
    linked: (prefix) => table.values(`link ${prefix}`),
    newestFirst: (beforeSeq) => table.values('brief ', descending(beforeSeq - 1)),
    recipientsLike: (...recipient) => table.get(recipientRow(...recipient)) ?? [],
    lastPaid: (...transfer) => table.get(paidRow(...transfer)),
  };
}

export const memoryArchive = (): Archive => archiveIn(new Table());

/** Remembers nothing, so memory follows the open requests alone. */
export const NO_ARCHIVE: Archive = {
  opened() {},
  settled() {},
  get: () => undefined,
  beginningWith: () => [],
  link() {},
  resolve: () => undefined,
  linked: () => [],
  newestFirst: () => [],
  recipientsLike: () => [],
  lastPaid: () => undefined,
};
