import { WaybillError } from '../../core/errors.js';
import type { Row } from '../../core/intent.js';
import { invoiceOf } from '../../core/rows.js';
import { isCommitted, rowsLeft } from '../../machines/context.js';
import { invoiceTaken, keeperOfKey } from '../checks/invoices.js';
import { keyRetired } from '../checks/refusals.js';
import type { Request } from '../state/archive.js';
import { payerOfInvoice, statusOfRequest } from '../state/invoices.js';
import { holdersOf } from '../state/lookup.js';
import { mayBePaidOutside } from '../state/outside.js';
import { differingTerms } from '../state/rows.js';
import { laneRefOf, type State } from '../state/state.js';

const CAUSES_SHOWN = 3;

/** Where a row is in what the caller gave, such as line 4 of a file, and what is wrong with it. */
export interface Problem {
  position: number;
  message: string;
  /** What a node or a contract said of it. */
  untrustedNodeText?: string;
}

export interface AskedRow extends Pick<Row, 'idempotencyKey' | 'name' | 'memo' | 'operation'> {
  position: number;
  /** Any other names that the file gives its recipient. */
  otherNames?: readonly string[];
}

/** `noun` is what a position is called. Rows that have the same fault share a line. */
export function problemLines(problems: readonly Problem[], noun: string): string[] {
  const positions = new Map<string, number[]>();
  for (const { position, message } of problems.toSorted((a, b) => a.position - b.position))
    positions.set(message, [...(positions.get(message) ?? []), position]);
  return [...positions].map(
    ([message, each]) => `${noun}${each.length > 1 ? 's' : ''} ${each.join(', ')}: ${message}`,
  );
}

export function invalidRows(problems: readonly Problem[], noun: string, undone: string): WaybillError {
  const count = new Set(problems.map(({ position }) => position)).size;
  const said = problems.flatMap(({ position, untrustedNodeText: message }) =>
    message ? { position, message } : [],
  );
  return new WaybillError('invalid_rows', {
    message: count === 1 ? 'A row cannot be used.' : `${count} rows cannot be used.`,
    hint: `${undone} Correct them, or leave them out, and try again.`,
    problems: problemLines(problems, noun),
    untrustedNodeText: problemLines(said, noun).slice(0, CAUSES_SHOWN).join('; ') || undefined,
  });
}

/** Runs `check` on a row, and notes its fault in place of throwing. */
export function noting<T>(
  problems: Problem[],
  { position }: Pick<Problem, 'position'>,
  check: () => T,
): T | undefined {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof WaybillError) || error.code === 'io_error') throw error;
    const message = error.message.replace(/^to /, 'The recipient ');
    problems.push({ position, message, untrustedNodeText: error.details.untrustedNodeText?.toString() });
    return undefined;
  }
}

export function repeatedInvoices(
  rows: readonly Pick<AskedRow, 'position' | 'idempotencyKey'>[],
  noun: string,
): Problem[] {
  const first = new Map<string, number>();
  return rows.flatMap(({ position, idempotencyKey }) => {
    const earlier = first.get(invoiceOf(idempotencyKey));
    if (earlier === undefined) first.set(invoiceOf(idempotencyKey), position);
    const message = `The invoice ${JSON.stringify(idempotencyKey)} is also in ${noun.toLowerCase()} ${earlier}. Each row needs a number of its own.`;
    return earlier === undefined ? [] : { position, message };
  });
}

function conflict(key: string, holder: string, terms: string[], remedy = ''): WaybillError {
  const advice = terms.includes('recipient')
    ? " If it is another payee's invoice, put something before its number."
    : '';
  return new WaybillError('idempotency_conflict', {
    message: `The invoice ${JSON.stringify(key)} belongs to ${holder}, which differs in: ${terms.join(', ')}.${advice}${remedy}`,
    hint: 'Check that request first.',
  });
}

type Scope = { chain: string; owner?: string };

/** Whether a payment that the journal does not know of may have used this key. */
export function isRetired(state: State, key: string, owner: string | undefined): boolean {
  const [holder] = holdersOf(state, key, owner);
  const syncedAt = (holder && state.lane(laneRefOf(holder.intent))?.syncedAt) ?? 0;
  return (
    state.retiredKeys.has(key) || (holder !== undefined && !isCommitted(holder) && holder.seq < syncedAt)
  );
}

/** The request that has a row's invoice, if the payout's caller may see it. One that may have paid comes first. */
export function holderOfRow(
  state: State,
  row: Pick<Row, 'idempotencyKey' | 'operation'>,
  owner: string | undefined,
  nowMs: number,
): Request | undefined {
  const keeper = keeperOfKey(state, { ...row, owner }, nowMs);
  if (keeper && statusOfRequest(keeper) !== 'failed') return keeper;
  const payer = payerOfInvoice(state, row);
  return payer && (owner === undefined || payer.intent.owner === owner) ? payer : keeper;
}

/** The request that already has a row's invoice. Throws if that is for other terms. */
export function earlierOfRow(
  state: State,
  row: AskedRow,
  { chain, owner }: Scope,
  nowMs: number,
): Request | undefined {
  const { idempotencyKey: key } = row;
  const holder = holderOfRow(state, row, owner, nowMs);
  if (!holder && isRetired(state, key, owner)) throw keyRetired();
  if (!holder && payerOfInvoice(state, row)) throw invoiceTaken();
  const [lapsed] = holder ? [] : holdersOf(state, key, owner);
  const known = holder ?? (lapsed && mayBePaidOutside(state, lapsed) ? lapsed : undefined);
  if (!known) return undefined;
  const terms = differingTerms(state, chain, row, known.intent);
  if (terms.length > 0) throw conflict(key, `request ${known.id}`, terms);
  return holder;
}

/** Throws for a row that an approved payout is still to pay on other terms, since either could be paid first. */
export function checkAgainstApproved(state: State, { chain, owner }: Scope): (row: AskedRow) => void {
  const approved = new Map(
    state.openRequests().flatMap((payout) => {
      const { id, intent, rowRequests } = payout;
      if (!rowRequests || rowsLeft(payout) === 0 || intent.owner !== owner) return [];
      const left = (intent.rows ?? []).slice(rowRequests.length).filter(({ earlier }) => !earlier);
      return left.map(
        ({ idempotencyKey, operation }) => [idempotencyKey, { id, chain: intent.chain, operation }] as const,
      );
    }),
  );
  return (row) => {
    const other = approved.get(row.idempotencyKey);
    const terms = other ? differingTerms(state, chain, row, other) : [];
    if (terms.length > 0)
      throw conflict(
        row.idempotencyKey,
        `the approved payout ${other?.id}`,
        terms,
        ' To correct it, cancel that payout first.',
      );
  };
}
