import type { Card } from '../views/card.js';
import { Address, Badge, Fact, Notice, Prose, Quote } from './parts.js';

export const chainOf = ({ chain, chainName }: { chain?: string; chainName?: string }) =>
  chainName && chainName !== chain ? `${chainName} (${chain})` : chain;

export const Account = ({ from }: Pick<Card, 'from'>) => (
  <Fact name="From">
    {from && (
      <>
        <p>{from.label && <Quote>{from.label}</Quote>}</p>
        <Address of={from.address} />
      </>
    )}
  </Fact>
);

export const Duplicate = ({ card: { decision, policy, requestId } }: { card: Card }) =>
  decision?.suspects.length ? (
    <Notice tone="bad">
      <b>{policy.reason}</b>{' '}
      <Prose
        text={`To approve is to pay again. If that was this payment, run \`waybill requests resolve ${requestId} --paid\`.`}
      />
    </Notice>
  ) : null;

/** Whole, since the part that is scrolled away could be the one that matters. */
export const Message = ({ card }: { card: Card }) => {
  const lines = card.messageLines ?? card.changeLines;
  return lines ? <pre class="message">{lines.join('\n')}</pre> : null;
};

/** Who has approved a request that needs several operators, and who has not. */
export function Signatures({ card: { decision } }: { card: Card }) {
  if (!decision?.quorum) return null;
  const { needed, signed, missing } = decision.quorum;
  return (
    <p class="signatures">
      <b>
        {signed.length} of {needed} approvals
      </b>
      {signed.map((name) => (
        <Badge tone="good" key={name}>
          {name} signed
        </Badge>
      ))}
      {missing.map((name) => (
        <Badge key={name}>{name} has not</Badge>
      ))}
    </p>
  );
}
