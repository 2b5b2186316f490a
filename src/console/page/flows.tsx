import type { Card } from '../views/card.js';
import { Address, Badge, counted, Notice, Payee, Quote } from './parts.js';

type Leaving = Card['leaves'][number];

const VERBS: Record<string, string> = {
  transfer: 'Leaves',
  allowance: 'May be taken',
  tolerance: 'May also leave',
  storage_deposit: 'Deposit',
};

function RecipientBadge({ history, ownAccount }: Leaving) {
  if (ownAccount !== undefined)
    return (
      <Badge>
        In this vault, as <Quote>{ownAccount}</Quote>
      </Badge>
    );
  if (!history) return null;
  if (!history.paid) return <Badge tone="warn">New recipient</Badge>;
  const { payments, approved } = history.paid;
  const before = `Paid ${counted(payments, 'time')} before`;
  return approved > 0 ? (
    <Badge tone="good">{before}</Badge>
  ) : (
    <Badge tone="warn">{before}, never by an operator</Badge>
  );
}

/** A long amount is set smaller, so that it fits a phone's line whole. */
function Sum({ of }: { of: string }) {
  const digits = of.indexOf(' ');
  return <strong class={digits > 24 ? 'longest' : digits > 15 ? 'long' : undefined}>{of}</strong>;
}

const Token = ({ address }: { address?: string }) =>
  address ? (
    <small class="muted">
      The token is <Address of={address} />
    </small>
  ) : null;

/** What leaves and arrives, and any warnings. */
export function Flows({ card }: { card: Card }) {
  const { leaves, arrives, proposal } = card;
  return (
    <div class="flows">
      {proposal && (
        <Notice tone="warn">
          This is already signed. It asks to raise its fee ceiling to <b>{proposal.sum}</b>, to{' '}
          {proposal.purpose === 'cancel' ? 'cancel it' : 'speed it up'}.
        </Notice>
      )}
      {leaves.length === 0 && <p class="summary">{card.summary}</p>}
      {leaves.map((flow, index) => (
        <div class="flow" key={index}>
          <p>
            <span class="eyebrow">
              {VERBS[flow.kind]}
              {flow.isMaximum && ', at most'}
            </span>
            <Sum of={flow.sum} />
          </p>
          {flow.to === undefined ? (
            <p>
              <span class="eyebrow">To</span>The payees of its rows
            </p>
          ) : (
            <p>
              <span class="eyebrow">
                {flow.kind === 'allowance' ? 'By' : 'To'} <Payee name={flow.payee} />{' '}
                <RecipientBadge {...flow} />
              </span>
              <Address of={flow.to} />
            </p>
          )}
          <Token address={flow.token} />
          {flow.history?.resembles && (
            <Notice tone="bad">
              <b>This is not the address that you know, though it begins and ends like it:</b>
              <Address of={flow.history.resembles} />
            </Notice>
          )}
        </div>
      ))}
      {arrives.map((flow, index) => (
        <div class={flow.isOurs ? 'flow arrives' : 'flow'} key={index}>
          <p>
            <span class="eyebrow">
              {flow.isOurs ? 'Arrives here' : 'The recipient gets'},{' '}
              {flow.isMinimum ? 'at least' : 'as simulated'}
            </span>
            <Sum of={flow.sum} />
          </p>
          <p>
            <span class="eyebrow">At</span>
            <Address of={flow.to} />
          </p>
          <Token address={flow.token} />
        </div>
      ))}
      {card.kind !== 'transfer' && leaves.length > 0 && <p>{card.summary}</p>}
      {card.call && (
        <div class="call">
          <code>{card.call.signature}</code>
          <ol>
            {card.call.args.map(({ text, payee }, index) => (
              <li key={index}>
                <code>{text}</code> <Payee name={payee} />
              </li>
            ))}
          </ol>
        </div>
      )}
      {card.isPartial && <Notice tone="warn">The simulation could not see all that this does.</Notice>}
      {card.warnings.map((warning) => (
        <Notice tone="warn" key={warning}>
          {warning}
        </Notice>
      ))}
    </div>
  );
}
