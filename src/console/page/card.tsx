import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Card } from '../views/card.js';
import { ClickGuard } from './click-guard.js';
import { ask, type Fault, useAnswer } from './client.js';
import { type Question, useDialog } from './dialog.js';
import { Flows } from './flows.js';
import { Address, Asker, Badge, ErrorBox, Fact, Notice, Prose, Quote, StateBadge, Summary } from './parts.js';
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

export const chainOf = ({ chain, chainName }: { chain?: string; chainName?: string }) =>
  chainName && chainName !== chain ? `${chainName} (${chain})` : chain;

const outcome = (words: string, { requestId }: Card) => (
  <>
    {words} <a href={`#/requests/${requestId}`}>Follow it</a>
  </>
);

const Account = ({ from }: Pick<Card, 'from'>) => (
  <Fact name="From">
    {from && (
      <>
        <p>{from.label && <Quote>{from.label}</Quote>}</p>
        <Address of={from.address} />
      </>
    )}
  </Fact>
);

const Duplicate = ({ card: { decision, policy, requestId } }: { card: Card }) =>
  decision?.suspects.length ? (
    <Notice tone="bad">
      <b>{policy.reason}</b>{' '}
      <Prose
        text={`To approve is to pay again. If that was this payment, run \`waybill requests resolve ${requestId} --paid\`.`}
      />
    </Notice>
  ) : null;

/** Whole, since the part that is scrolled away could be the one that matters. */
const Message = ({ card }: { card: Card }) =>
  card.messageLines ? <pre class="message">{card.messageLines.join('\n')}</pre> : null;

/** What distinguishes a request from others of the same amount and payee. */
const Identity = ({ card, children }: { card: Card; children?: ComponentChildren }) => (
  <>
    <Duplicate card={card} />
    {card.decision?.isAsked === false && (
      <Notice tone="warn">This was only simulated. Nobody has asked for it to be carried out.</Notice>
    )}
    <dl class="facts">
      <Fact name="For">{card.url && <code>{card.url}</code>}</Fact>
      <Fact name={card.decision?.isAsked ? 'Asked by' : 'Simulated by'}>
        <Asker {...card.asker} />
      </Fact>
      <Account from={card.from} />
      <Fact name="Idempotency key">
        {!card.payout && (card.idempotencyKey ? <Quote>{card.idempotencyKey}</Quote> : 'None')}
      </Fact>
      <Fact name="Its memo">{!card.payout && (card.memo ? <Quote>{card.memo}</Quote> : 'None')}</Fact>
      <Fact name="Chain">{chainOf(card)}</Fact>
      {children}
    </dl>
  </>
);

function riskToAcknowledge({ decision, risk, isPartial, messageLines }: Card): string | undefined {
  if (decision?.suspects.length) return 'That transaction was another payment. Pay this one too.';
  if (risk === 'arbitrary' && messageLines) return 'I know what this signature permits. It may move funds.';
  if (risk === 'arbitrary' || isPartial) return 'I know what this code does. It may do more than is shown.';
  return undefined;
}

const approval = (card: Card, digest: string, rows?: Rows): Question => ({
  title: rows ? 'Approve this payout?' : 'Approve this request?',
  body: (
    <>
      <Flows card={card} />
      <Message card={card} />
      {rows && <Payout rows={rows} />}
      <Identity card={card}>
        <Fact name="Fee, at most">{card.proposal?.sum ?? card.feeCeiling}</Fact>
        <Fact name="You sign">
          <code>{digest}</code>
        </Fact>
      </Identity>
    </>
  ),
  acknowledge: riskToAcknowledge(card),
  field: 'passphrase',
  verb: 'Sign and approve',
  async act(passphrase) {
    const { requestId, decision } = card;
    await ask('approve', { requestId, digest, suspects: decision?.suspects, passphrase });
    return outcome('Approved.', card);
  },
});

const rejection = (card: Card): Question => ({
  title: card.proposal ? 'Refuse the higher fee?' : 'Reject this request?',
  body: (
    <>
      <Summary {...card} />
      <Identity card={card} />
      <p class="muted">
        {card.proposal && 'The transaction stays signed, and can still be mined. '}The agent sees your reason.
      </p>
    </>
  ),
  field: 'reason',
  verb: 'Reject',
  isDangerous: true,
  async act(reason) {
    await ask('reject', { requestId: card.requestId, reason: reason.trim() || undefined });
    return outcome('Rejected.', card);
  },
});

function Particulars({ card }: { card: Card }) {
  return (
    <details open={card.decision && card.kind !== 'transfer' && !card.payout}>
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
              disabled={decision.denial !== undefined || (card.payout && !rows)}
              onClick={() => openDialog(approval(card, decision.digest, rows))}
            >
              Approve
            </button>
          </ClickGuard>
        )}
      </footer>
    </article>
  );
}
