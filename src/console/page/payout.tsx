import { useState } from 'preact/hooks';
import type { Answer } from './client.js';
import { Address, Badge, counted, Notice, Payee, Prose, Quote } from './parts.js';

export type Rows = Answer<'rows'>;
type Row = Rows['rows'][number];

const TONES = {
  waiting: 'plain',
  pending: 'busy',
  paid: 'good',
  failed: 'bad',
  unpaid: 'warn',
  unknown: 'warn',
} as const;
const WORDS = {
  waiting: 'to pay',
  pending: 'pending',
  paid: 'paid',
  paidBefore: 'paid before',
  failed: 'failed',
  unpaid: 'unpaid',
  unknown: 'unknown',
};
const WARNINGS_SHOWN = 10;

function Status({ status, isEarlier, isNew, requestId }: Row) {
  const badge = (
    <Badge tone={TONES[status]}>{WORDS[status === 'paid' && isEarlier ? 'paidBefore' : status]}</Badge>
  );
  return (
    <>
      {requestId ? <a href={`#/requests/${requestId}`}>{badge}</a> : badge}{' '}
      {isNew && <Badge tone="warn">New recipient</Badge>}
    </>
  );
}

/** What an operator must see even with the rows closed. */
function RowsInBrief({ counts, rows }: Rows) {
  const warned = rows.filter(({ status, warnings }) => status === 'waiting' && warnings.length > 0);
  const fresh = rows.filter(({ isNew }) => isNew);
  const strangers = fresh.filter(({ payee }) => payee === undefined).length;
  return (
    <>
      <p>
        {counted(rows.length, 'row')}:{' '}
        {Object.entries(counts)
          .map(([name, count]) => `${count} ${WORDS[name as keyof typeof WORDS]}`)
          .join(', ')}
        .
        {fresh.length > 0 &&
          ` ${fresh.length} to a new recipient${strangers > 0 ? `, of which ${strangers} to an address that is not a payee's` : ''}.`}
      </p>
      {warned.slice(0, WARNINGS_SHOWN).map(({ invoice, warnings }) => (
        <Notice tone="warn" key={invoice}>
          <Quote>{invoice}</Quote> {warnings.join(' ')}
        </Notice>
      ))}
      {warned.length > WARNINGS_SHOWN && (
        <Notice tone="warn">{warned.length - WARNINGS_SHOWN} more rows have warnings.</Notice>
      )}
    </>
  );
}

function RowsTable({ rows }: Rows) {
  return (
    <table class="ledger" aria-label="Rows">
      <thead>
        <tr>
          <th>Invoice</th>
          <th>To</th>
          <th class="number">Amount</th>
          <th>Status</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.invoice}>
            <td>
              <Quote>{row.invoice}</Quote>
              {row.memo && (
                <small class="muted">
                  <Quote>{row.memo}</Quote>
                </small>
              )}
            </td>
            <td>
              <Payee name={row.payee} />
              {row.untrustedName && (
                <small class="muted">
                  The file calls it <Quote>{row.untrustedName}</Quote>
                </small>
              )}
              <Address of={row.to} />
              {row.status === 'waiting' &&
                row.warnings.map((warning) => (
                  <Notice tone="warn" key={warning}>
                    {warning}
                  </Notice>
                ))}
              {row.reason && (
                <Notice tone="bad">
                  <Prose text={row.reason} />
                </Notice>
              )}
            </td>
            <td class="number">
              {row.amount} {row.assetName ?? row.asset}
            </td>
            <td>
              <Status {...row} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Payout({ rows }: { rows: Rows }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="flows">
      <RowsInBrief {...rows} />
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>Show the rows</summary>
        {isOpen && <RowsTable {...rows} />}
      </details>
    </div>
  );
}
