import type { ComponentChildren } from 'preact';
import type { Card } from '../views/card.js';
import type { Fault } from './client.js';

type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'plain';
type Parent = { children?: ComponentChildren };

const TONES: Record<string, Tone> = {
  confirmed: 'good',
  approved: 'busy',
  signed: 'busy',
  broadcast: 'busy',
  simulated: 'warn',
  unknown: 'warn',
  partial: 'warn',
  failed: 'bad',
  rejected: 'bad',
  replaced: 'bad',
};
export const toneOf = (state: string): Tone => TONES[state] ?? 'plain';

export const Badge = ({ tone = 'plain', children }: Parent & { tone?: Tone }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const StateBadge = ({ state, final }: Pick<Card, 'state' | 'final'>) => (
  <Badge tone={toneOf(state)}>{state === 'confirmed' && !final ? 'confirmed, not final' : state}</Badge>
);

/** The full address, in groups of four for checking by eye. The gaps are not copied with it. */
export function Address({ of }: { of: string }) {
  return (
    <code class="address">
      {of.match(/^0x.{4}|.{1,4}/gu)?.map((group, index) => (
        <span key={index}>{group}</span>
      ))}
    </code>
  );
}

export const Summary = ({ payment, summary }: Pick<Card, 'payment' | 'summary'>) => (
  <p class="summary">
    {payment ? (
      <>
        <b>{payment.sum}</b> <span class="muted">to</span> <Payee name={payment.payee} />{' '}
        <Address of={payment.to} />
      </>
    ) : (
      summary
    )}
  </p>
);

/** Untrusted text, quoted so that it cannot pass for Waybill's own. */
export const Quote = ({ children }: Parent) => <q dir="auto">{children}</q>;

/** The address book's name for an address. Only an operator can set one. */
export const Payee = ({ name }: { name?: string }) =>
  name === undefined ? null : <bdi class="payee">{name}</bdi>;

export const Asker = ({ token, via, name }: Card['asker']) => (
  <span class="asker">
    <b>
      {token ??
        { mcp: 'An agent on stdio', cli: 'The CLI', library: 'A program', console: 'The console' }[
          via as string
        ] ??
        via}
    </b>
    {name && (
      <span class="muted">
        {' as '}
        <Quote>{name}</Quote>
      </span>
    )}
  </span>
);

/** The engine's messages mark commands with backticks. */
export const Prose = ({ text }: { text: string }) => (
  <>{text.split('`').map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</>
);

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
export const When = ({ at }: { at: string }) => (
  <time dateTime={at} title={at}>
    {WHEN.format(new Date(at))}
  </time>
);

export const Notice = ({ tone, children }: Parent & { tone: Tone }) => (
  <div class={`notice ${tone}`}>{children}</div>
);

export const ErrorBox = ({ fault }: { fault?: Fault }) =>
  fault ? (
    <div class="notice bad" role="alert">
      <b>{fault.body.message}</b> <Prose text={fault.body.hint ?? ''} />
    </div>
  ) : null;

/** A name and its value, or nothing if there is no value. */
export const Fact = ({ name, children }: Parent & { name: string }) =>
  children === undefined || children === false || children === '' ? null : (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );

export const Empty = ({ title, children }: Parent & { title: string }) => (
  <div class="empty">
    <h2>{title}</h2>
    <p>{children}</p>
  </div>
);

export const Heading = ({ title, children }: Parent & { title: string }) => (
  <header class="heading">
    <h1 tabIndex={-1}>{title}</h1>
    {children && <p>{children}</p>}
  </header>
);

/** Only the bar's length passes through a float. The figures beside it are exact. */
export function Meter(props: {
  spent: string;
  perDay: string;
  remaining: string;
  unit: string;
  period?: string;
}) {
  const { spent, perDay, remaining, unit, period = '24 hours' } = props;
  const share = Number(perDay) > 0 ? Math.min(Number(spent) / Number(perDay), 1) : 1;
  return (
    <div class={`meter ${share >= 1 ? 'bad' : share >= 0.8 ? 'warn' : 'good'}`}>
      <p>
        <span>
          <b>{spent}</b> of {perDay} {unit} in {period}
        </span>
        <span class="muted">{remaining} left</span>
      </p>
      <svg aria-hidden="true">
        <rect width={`${share * 100}%`} height="100%" />
      </svg>
    </div>
  );
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
