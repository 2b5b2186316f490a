import { Fragment } from 'preact';
import { useState } from 'preact/hooks';
import { type Answer, type Overview, useAnswer } from './client.js';
import { Empty, ErrorBox, Heading, Meter, Quote } from './parts.js';

type Spent = Answer<'spending'>;
type Day = Spent['days'][number];

const keyOf = (each: { chain: string; accountId?: string; asset: string }) =>
  `${each.chain} ${each.accountId} ${each.asset.toLowerCase()}`;

const DATE = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
const [TOP, BASE] = [22, 150];

const usedOn = (day: Day | undefined) => Number(day?.paid ?? 0) + Number(day?.allowed ?? 0);

function Chart({ dates, days, limit, unit }: { dates: string[]; days: Day[]; limit?: string; unit: string }) {
  const most = Math.max(Number(limit ?? 0), ...days.map((day) => usedOn(day) + Number(day.pending))) || 1;
  const heightOf = (amount: number) => (amount > 0 ? Math.max((amount / most) * (BASE - TOP), 2) : 0);
  const across = (slots: number) => `${(slots / dates.length) * 100}%`;
  const ruled = Number(limit ?? most);
  const ruleY = BASE - heightOf(ruled);
  return (
    <svg
      class="chart"
      role="img"
      aria-label={`${unit} spent on each of the last ${dates.length} days. The table follows.`}
    >
      <line class="base" x2="100%" y1={BASE} y2={BASE} />
      {dates.map((date, index) => {
        const day = days.find((each) => each.day === date);
        const [paid, pending] = [heightOf(usedOn(day)), heightOf(Number(day?.pending ?? 0))];
        const bar = { x: across(index + 0.15), width: across(0.7), rx: 2 };
        return (
          <g key={date}>
            <title>{`${date}: ${day?.paid ?? 0} ${unit} paid, ${day?.pending ?? 0} pending`}</title>
            <rect class="paid" {...bar} y={BASE - paid} height={paid} />
            <rect class="pending" {...bar} y={BASE - paid - pending} height={pending} />
            {index % 3 === 1 && (
              <text class="date" x={across(index + 0.5)} y={BASE + 18}>
                {DATE.format(new Date(date))}
              </text>
            )}
          </g>
        );
      })}
      <line class={limit ? 'limit' : 'base'} x2="100%" y1={ruleY} y2={ruleY} />
      <text y={ruleY - 7}>
        {limit
          ? `Daily limit, ${limit} ${unit}`
          : `About ${Number(most.toPrecision(3))} ${unit}. No daily limit`}
      </text>
    </svg>
  );
}

function Figures({ days }: { days: Day[] }) {
  return (
    <details>
      <summary>Figures</summary>
      <table>
        <thead>
          <tr>
            {['Day (UTC)', 'Paid', 'Pending', 'Allowed', 'Fees'].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {days.map(({ day, paid, pending, allowed = '0', fees }) => (
            <tr key={day}>
              {[day, paid, pending, allowed, fees].map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}

const CAUSES = {
  today: 'paid today (UTC), as in the table',
  earlier: 'paid before midnight UTC, and less than 24 hours ago',
  pending: 'signed, and not yet paid',
  allowed: 'allowed to a spender',
  unpaid:
    'was signed and ended unpaid. It counts for 24 hours all the same, since only a node says that it did not pay:',
  other:
    'counted beyond what was paid: the tolerance of a token, or what outside transactions moved after a restore',
};
const FEES_HELD =
  'counted beyond what was paid: an open request counts at its fee ceiling and, with an operator, an ended one at the highest fee that was signed';

/** A meter, and why it differs from today's row of the table if it does. */
function Explained({
  meter,
  unit,
  other = CAUSES.other,
}: {
  meter: Spent['last24Hours'][number];
  unit: string;
  other?: string;
}) {
  const { parts } = meter;
  return (
    <>
      <Meter {...meter} unit={unit} />
      {parts.some(({ cause }) => cause !== 'today') && (
        <ul class="muted parts" aria-label="What the meter counts">
          {parts.map(({ cause, amount, requests }) => (
            <li key={cause}>
              <b>{amount}</b> {cause === 'other' ? other : CAUSES[cause]}
              {requests.map(({ requestId, state }) => (
                <Fragment key={requestId}>
                  {' '}
                  <a href={`#/requests/${requestId}`}>{state}</a>
                </Fragment>
              ))}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

export function Spending({ overview }: { overview: Overview }) {
  // It replays the journal, so it is not asked for again at every line.
  const [asked, setAsked] = useState(overview.journal.length);
  const { value, fault } = useAnswer('spending', {}, asked);
  const series = new Map(
    [
      ...(value?.feesLast24Hours ?? []).map((each) => ({ ...each, asset: 'native' })),
      ...(value?.longerPeriods ?? []),
      ...(value?.last24Hours ?? []),
      ...(value?.days ?? []),
    ].map((each) => [keyOf(each), each]),
  );
  return (
    <>
      <Heading title="Spending">
        Bars are UTC days, and pale where not yet paid. A limit runs over any 24 hours.{' '}
        {asked !== overview.journal.length && (
          <button type="button" class="link" onClick={() => setAsked(overview.journal.length)}>
            Show the latest
          </button>
        )}
      </Heading>
      <ErrorBox fault={fault} />
      {!value && !fault && <p class="muted">Replaying the journal…</p>}
      {value && series.size === 0 && (
        <Empty title="Nothing spent">No payment was signed in the last two weeks.</Empty>
      )}
      {value?.dollars?.length ? (
        <section class="panel">
          <header>
            <h2>Dollar stablecoins</h2>
            <span class="muted">All accounts and chains</span>
          </header>
          {value.dollars.map((each) => (
            <Meter key={each.period} {...each} perDay={each.limit} unit="dollars" />
          ))}
        </section>
      ) : null}
      {value &&
        [...series].map(([key, { chain, accountId, asset, assetName }]) => {
          const unit = assetName ?? asset;
          const rolling = value.last24Hours.find((each) => keyOf(each) === key);
          const fees =
            asset === 'native' && value.feesLast24Hours.find((each) => keyOf({ ...each, asset }) === key);
          const days = value.days.filter((each) => keyOf(each) === key);
          const label = overview.accounts.find((each) => each.accountId === accountId)?.label;
          return (
            <section class="panel" key={key}>
              <header>
                <h2>{unit}</h2>
                <span class="muted">
                  {label ? <Quote>{label}</Quote> : 'A deleted account'} on {chain}
                </span>
              </header>
              {rolling && <Explained meter={rolling} unit={unit} />}
              {value.longerPeriods
                .filter((each) => keyOf(each) === key)
                .map((each) => (
                  <Meter key={each.period} {...each} perDay={each.limit} unit={unit} />
                ))}
              {fees && <Explained meter={fees} unit="in network fees" other={FEES_HELD} />}
              <Chart dates={value.dates} days={days} limit={rolling?.perDay} unit={unit} />
              <Figures days={days} />
            </section>
          );
        })}
    </>
  );
}
