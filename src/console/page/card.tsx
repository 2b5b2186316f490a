import { useEffect, useState } from 'preact/hooks';
import type { Card } from '../views/card.js';
import { Account, chainOf, Duplicate, Message, Signatures } from './card-parts.js';
import { ClickGuard } from './click-guard.js';
import { type Fault, useAnswer } from './client.js';
import { approval, rejection } from './decisions.js';
import { useDialog, useOperator } from './dialog.js';
import { Flows } from './flows.js';
import { Asker, Badge, ErrorBox, Fact, Notice, Prose, Quote, StateBadge, When } from './parts.js';
import { Payout, type Rows } from './payout.js';

const HURRY_SECONDS = 60;

function TimeLeft({ until }: { until: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.max(Math.ceil((Date.parse(until) - now) / 1000), 0);
  const minutes = Math.floor(seconds / 60);
  const left =
    minutes >= 60
      ? `${Math.floor(minutes / 60)} h ${minutes % 60} min`
      : `${minutes}:${`${seconds % 60}`.padStart(2, '0')}`;
  return (
    <Badge tone={seconds <= HURRY_SECONDS ? 'bad' : 'plain'}>
      {seconds > 0 ? `${left} left` : 'Expired'}
    </Badge>
  );
}

function Particulars({ card }: { card: Card }) {
  return (
    <details open={card.decision && card.kind !== 'transfer' && !card.payout && !card.changeLines}>
      <summary>Particulars</summary>
      <dl class="list">
        <Fact name="Request">
          <a href={`#/requests/${card.requestId}`}>
            <code>{card.requestId}</code>
          </a>
        </Fact>
        <Fact name="Kind">{card.kind}</Fact>
        <Fact name="Idempotency key">{card.idempotencyKey && <Quote>{card.idempotencyKey}</Quote>}</Fact>
        {card.fields.map(({ name, lines }) => (
          <Fact name={name} key={name}>
            <pre>{lines.join('\n')}</pre>
          </Fact>
        ))}
        {card.steps?.map((step, index) => (
          <Fact name={`Step ${index + 1}`} key={index}>
            {step}
          </Fact>
        ))}
      </dl>
    </details>
  );
}

/** The rows are read apart from the card, since they can be many. It cannot be approved until they are there. */
function PayoutCard({ card }: { card: Card }) {
  const { value, fault } = useAnswer('rows', { requestId: card.requestId }, JSON.stringify(card.payout));
  return <Panel card={card} rows={value} fault={fault} />;
}

export const RequestCard = ({ card }: { card: Card }) =>
  card.payout ? <PayoutCard card={card} /> : <Panel card={card} />;

function Panel({ card, rows, fault }: { card: Card; rows?: Rows; fault?: Fault }) {
  const { decision, policy, from, waiting } = card;
  const openDialog = useDialog();
  const operator = useOperator();
  const quorum = decision?.quorum;
  // If a lower quorum has been applied since, any of its signers can complete it.
  const hasSigned = quorum?.signed.includes(operator) && quorum.signed.length < quorum.needed;
  return (
    <article class="panel request" aria-label={card.summary}>
      <header>
        <Asker {...card.asker} />
        {decision && !decision.isAsked && <Badge>Only simulated, not asked for</Badge>}
        {decision ? <TimeLeft until={decision.expiresAt} /> : <StateBadge {...card} />}
      </header>
      <Flows card={card} />
      <Message card={card} />
      <ErrorBox fault={fault} />
      {rows && <Payout rows={rows} />}
      <dl class="facts">
        {' '}
        <Fact name="For">{card.url && <code>{card.url}</code>}</Fact>
        <Fact name="A row of">{card.rowOf && <a href={`#/requests/${card.rowOf}`}>This payout</a>}</Fact>
        <Fact name="Delivered">{card.delivered !== undefined && (card.delivered ? 'Yes' : 'No')}</Fact>
        <Fact name="Chain">{chainOf(card)}</Fact>
        <Fact name={card.feePaid ? 'Fee paid' : 'Fee, at most'}>{card.feePaid ?? card.feeCeiling}</Fact>
        <Account from={from} />
        <Fact name="Policy">
          <code>{policy.rule}</code>
          <p>{policy.reason}</p>
        </Fact>
        <Fact name="Its memo">{card.memo && <Quote>{card.memo}</Quote>}</Fact>
        <Fact name="Approved by">{card.approvedBy}</Fact>
        <Fact name="Transaction">{card.transactionId && <code>{card.transactionId}</code>}</Fact>
        <Fact name="Signed">{card.signedElsewhere && 'Not by Waybill, as far as the journal shows'}</Fact>
        <Fact name="Block">{card.block}</Fact>
        <Fact name="Moved">{card.moved?.join('; ')}</Fact>
        <Fact name="The service said">{card.result && <code>{card.result}</code>}</Fact>
        <Fact name="Reason">{card.reason && <Quote>{card.reason}</Quote>}</Fact>
      </dl>
      {waiting && !decision && (
        <Notice tone="busy">
          <b>{waiting.message}</b> {waiting.cause?.message} <Prose text={waiting.next} />
        </Notice>
      )}
      <Duplicate card={card} />
      <Signatures card={card} />
      {card.expiredToken && (
        <Notice tone="warn">
          The connect token that asked expired on <When at={card.expiredToken} />, so its agent cannot follow
          this request.
        </Notice>
      )}
      {decision?.isFrozen && <Notice tone="busy">The home is frozen. Unfreeze it to approve this.</Notice>}
      {decision?.denial && (
        <Notice tone="bad">
          <b>{decision.denial.message}</b> <Prose text={decision.denial.hint} />
        </Notice>
      )}
      <footer>
        <Particulars card={card} />
        {decision && (
          <ClickGuard class="actions">
            <button type="button" onClick={() => openDialog(rejection(card))}>
              Reject
            </button>
            <button
              type="button"
              class="primary"
              disabled={
                hasSigned || decision.isFrozen || decision.denial !== undefined || (card.payout && !rows)
              }
              onClick={() => openDialog(approval(card, decision.digest, rows))}
            >
              {' '}
              {hasSigned ? 'You have signed' : 'Approve'}{' '}
            </button>
          </ClickGuard>
        )}
      </footer>
    </article>
  );
}
