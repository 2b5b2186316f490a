import type { ComponentChildren } from 'preact';
import type { Card } from '../views/card.js';
import { Account, chainOf, Duplicate, Message, Signatures } from './card-parts.js';
import { ask } from './client.js';
import type { Question } from './dialog.js';
import { Flows } from './flows.js';
import { Asker, Fact, Notice, Quote, Summary } from './parts.js';
import { Payout, type Rows } from './payout.js';

/** Says what came of a decision, and on which request. */
const outcome = (
  words: string,
  { requestId, leaves: [flow], payment, kind, idempotencyKey }: Card,
  more?: string,
) => (
  <span>
    <b>{words}</b> {flow?.sum ?? kind.replaceAll('_', ' ')}
    {payment?.payee && (
      <>
        {' '}
        to <Quote>{payment.payee}</Quote>
      </>
    )}
    {idempotencyKey && kind !== 'payout' && (
      <>
        , key <Quote>{idempotencyKey}</Quote>
      </>
    )}
    . {more} <a href={`#/requests/${requestId}`}>Follow it</a>
  </span>
);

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
        {!card.payout &&
          !card.changeLines &&
          (card.idempotencyKey ? <Quote>{card.idempotencyKey}</Quote> : 'None')}
      </Fact>
      <Fact name="Its memo">
        {!card.payout && !card.changeLines && (card.memo ? <Quote>{card.memo}</Quote> : 'None')}
      </Fact>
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

export const approval = (card: Card, digest: string, rows?: Rows): Question => ({
  title: `Approve this ${rows || card.changeLines ? card.kind : 'request'}?`,
  body: (
    <>
      <Flows card={card} />
      <Message card={card} />
      {rows && <Payout rows={rows} />}
      <Signatures card={card} />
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
  challenge: card.decision?.challenge,
  async act(_text, proof) {
    const { requestId, decision } = card;
    const after = await ask('approve', { requestId, digest, suspects: decision?.suspects, ...proof });
    if (after.decision) return outcome('You have signed:', card, after.waiting?.message);
    return outcome('Approved:', card, after.waiting?.cause && `It waits. ${after.waiting.cause.message}`);
  },
});

export const rejection = (card: Card): Question => ({
  title: card.proposal ? 'Refuse the higher fee?' : 'Reject this request?',
  body: (
    <>
      <Summary {...card} />
      <Identity card={card} />
      <p class="muted">
        {card.proposal && 'The transaction stays signed, and can still be mined. '}
        {card.decision?.quorum && 'One rejection ends it, whoever has approved. '}Whoever asked sees your
        reason.
      </p>
    </>
  ),
  field: 'reason',
  verb: 'Reject',
  isDangerous: true,
  async act(text) {
    await ask('reject', { requestId: card.requestId, reason: text('text').trim() || undefined });
    return outcome('Rejected:', card);
  },
});
