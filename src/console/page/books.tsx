import { useState } from 'preact/hooks';
import { ask, type Fault, useAnswer } from './client.js';
import { Address, Badge, ErrorBox, Notice, Payee, When } from './parts.js';

type Place = { accountId: string; chain: string };

const FINALITY = { unconfirmed: 'warn', confirmed: 'busy', final: 'good' } as const;

export function MoneyIn({ place, version }: { place: Place; version: unknown }) {
  const [cursors, setCursors] = useState<string[]>([]);
  const { value, fault } = useAnswer('incoming', { ...place, cursor: cursors.at(-1) }, version);
  const older = value?.nextCursor;
  return (
    <section class="flows" aria-label="Money in">
      <h3>Money in</h3>
      <ErrorBox fault={fault} />
      {!value && !fault && <p class="muted">Reading the chain…</p>}
      {value?.payments.length === 0 && <p class="muted">No payments.</p>}
      {value && value.payments.length > 0 && (
        <table class="ledger">
          <thead>
            <tr>
              <th>Time</th>
              <th>From</th>
              <th class="number">Amount</th>
              <th>Finality</th>
            </tr>
          </thead>
          <tbody>
            {value.payments.map(
              ({
                paymentId,
                time,
                from,
                payee,
                resembles,
                transactionId,
                amount,
                assetName,
                finality,
                ownTransaction,
              }) => (
                <tr key={paymentId}>
                  <td>
                    <When at={time} />
                  </td>
                  <td>
                    <Payee name={payee} />
                    {from ? <Address of={from} /> : 'Not known. It was found by the balance.'}
                    {ownTransaction && <Badge>By this account's own transaction</Badge>}
                    {transactionId && (
                      <small class="muted">
                        <code>{transactionId}</code>
                      </small>
                    )}
                    {resembles && (
                      <Notice tone="bad">
                        It only begins and ends like <Address of={resembles} />
                      </Notice>
                    )}
                  </td>
                  <td class="number">
                    {amount} {assetName}
                  </td>
                  <td>
                    <Badge tone={FINALITY[finality]}>{finality}</Badge>
                  </td>
                </tr>
              ),
            )}
          </tbody>
        </table>
      )}
      {value?.warnings?.map((warning) => (
        <Notice tone="warn" key={warning}>
          {warning}
        </Notice>
      ))}
      {(older || cursors.length > 0) && (
        <div class="actions">
          {cursors.length > 0 && (
            <button type="button" onClick={() => setCursors(cursors.slice(0, -1))}>
              Newer
            </button>
          )}
          {older && (
            <button type="button" onClick={() => setCursors([...cursors, older])}>
              Older
            </button>
          )}
        </div>
      )}
    </section>
  );
}

/** The answer needs the session's header, so a plain link could not fetch it. */
function save(name: string, lines: string[]): void {
  // The mark makes a spreadsheet read the file as UTF-8.
  const file = new Blob(['\ufeff', ...lines.map((line) => `${line}\n`)], { type: 'text/csv' });
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(file),
    download: name,
  });
  link.click();
  URL.revokeObjectURL(link.href);
}

export function StatementForm({ place, address }: { place: Place; address?: string }) {
  const [progress, setProgress] = useState<{ isBusy?: boolean; fault?: Fault }>({});
  async function onSubmit(event: SubmitEvent) {
    event.preventDefault();
    const values = new FormData(event.currentTarget as HTMLFormElement);
    const [from, to] = ['from', 'to'].map((name) => `${values.get(name)}` || undefined);
    setProgress({ isBusy: true });
    try {
      const { lines } = await ask('statement', { ...place, from, to });
      save(
        `${['statement', address?.slice(0, 10), place.chain.replace(':', '-'), from, to].filter(Boolean).join('_')}.csv`,
        lines,
      );
      setProgress({});
    } catch (fault) {
      setProgress({ fault: fault as Fault });
    }
  }
  return (
    <>
      <form class="statement" aria-label="Statement" onSubmit={onSubmit}>
        <label>
          From (UTC)
          <input type="date" name="from" max="9999-12-30" />
        </label>
        <label>
          To (UTC)
          <input type="date" name="to" max="9999-12-30" />
        </label>
        <button type="submit" disabled={progress.isBusy}>
          {progress.isBusy ? 'Reading the chain…' : 'Download statement'}
        </button>
      </form>
      <ErrorBox fault={progress.fault} />
    </>
  );
}
