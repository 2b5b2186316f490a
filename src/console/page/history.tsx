import { useEffect, useState } from 'preact/hooks';
import type { StateName } from '../../machines/states.js';
import { type Overview, useAnswer } from './client.js';
import { ENDINGS, PATH } from './diagram.js';
import { Asker, Empty, ErrorBox, Heading, Quote, StateBadge, Summary, When } from './parts.js';

const FILTERS = ['text', 'state', 'token', 'account', 'chain', 'since', 'until'] as const;
type Filters = Partial<Record<(typeof FILTERS)[number], string>>;

function filtersInUrl(): Filters {
  const given = new URLSearchParams(location.hash.replace(/^[^?]*/, ''));
  return Object.fromEntries(FILTERS.map((name) => [name, given.get(name) || undefined]));
}

/** It replaces the address, so that Back leaves the page and does not undo each letter. */
function putInUrl(filters: Filters): void {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  history.replaceState(null, '', `#/history${query && `?${query}`}`);
}

/** The start of a day, or of the next, in the reader's time zone. */
function midnight(date: string | undefined, daysLater: number): string | undefined {
  const time = new Date(`${date}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

export function History({ overview: { accounts, tokens, journal } }: { overview: Overview }) {
  const [filters, setFilters] = useState(filtersInUrl);
  useEffect(() => {
    const follow = () => setFilters(filtersInUrl());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [pages, setPages] = useState<number[]>([]);
  const query = {
    ...filters,
    state: filters.state as StateName | undefined,
    since: midnight(filters.since, 0),
    until: midnight(filters.until, 1),
    before: pages.at(-1),
  };
  const { value, fault } = useAnswer('history', query, journal.length);
  const older = value?.before;

  const field = (name: keyof Filters) => ({
    value: filters[name] ?? '',
    onInput(event: Event) {
      const given = (event.currentTarget as HTMLInputElement).value;
      const changed = { ...filtersInUrl(), [name]: given || undefined };
      putInUrl(changed);
      setFilters(changed);
      setPages([]);
    },
  });
  const choice = (label: string, name: keyof Filters, values: string[], texts = values) => (
    <label>
      {label}
      <select {...field(name)}>
        <option value="">Any</option>
        {values.map((each, index) => (
          <option value={each} key={each}>
            {texts[index]}
          </option>
        ))}
      </select>
    </label>
  );
  const tokenNames = tokens.map(({ name }) => name);
  const accountIds = accounts.map(({ accountId }) => accountId);
  const accountLabels = accounts.map(({ label }) => label);
  const chains = new Set(accounts.flatMap(({ lanes }) => lanes.map(({ chain }) => chain)));

  return (
    <>
      <Heading title="History">Every request, newest first.</Heading>
      <search class="filters">
        <label class="wide">
          Search
          <input
            type="search"
            maxLength={256}
            placeholder="Payee, address, amount, hash, key or memo"
            {...field('text')}
          />
        </label>
        {choice('State', 'state', [...PATH, ...ENDINGS])}
        {choice('Token', 'token', tokenNames)}
        {choice('Account', 'account', accountIds, accountLabels)}
        {choice('Chain', 'chain', [...chains])}
        <label>
          From
          <input type="date" max="9999-12-30" {...field('since')} />
        </label>
        <label>
          To
          <input type="date" max="9999-12-30" {...field('until')} />
        </label>
      </search>
      <ErrorBox fault={fault} />
      {value?.rows.length === 0 && <Empty title="No requests">None matches these filters.</Empty>}
      <ul class="panel rows">
        {value?.rows.map((row) => (
          <li key={row.requestId}>
            <a href={`#/requests/${row.requestId}`}>
              <Summary {...row} />
              <StateBadge {...row} />
              {(row.idempotencyKey ?? row.memo) && (
                <small>
                  {row.idempotencyKey && (
                    <>
                      Key <Quote>{row.idempotencyKey}</Quote>
                    </>
                  )}
                  {row.idempotencyKey && row.memo && ' · '}
                  {row.memo && (
                    <>
                      Memo <Quote>{row.memo}</Quote>
                    </>
                  )}
                </small>
              )}
              <small class="muted">
                <When at={row.createdAt} /> · <Asker {...row.asker} />
                {row.chain && ` · ${row.chain}`}
              </small>
            </a>
          </li>
        ))}
      </ul>
      <div class="actions">
        {pages.length > 0 && (
          <button type="button" onClick={() => setPages(pages.slice(0, -1))}>
            Newer
          </button>
        )}
        {older && (
          <button type="button" onClick={() => setPages([...pages, older])}>
            Older
          </button>
        )}
      </div>
    </>
  );
}
