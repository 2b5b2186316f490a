import { RequestCard } from './card.js';
import type { Overview } from './client.js';
import { counted, Empty, Heading } from './parts.js';

export function Inbox({ overview: { inbox, waiting, onlySimulated } }: { overview: Overview }) {
  const more = waiting + onlySimulated - inbox.length;
  return (
    <>
      <Heading title="Inbox">
        {waiting > 0 && `${counted(waiting, 'request')} waiting for a decision, oldest first. `}
        {onlySimulated > 0 && `${counted(onlySimulated, 'simulation')} that nobody has asked to carry out.`}
      </Heading>
      {inbox.length === 0 && (
        <Empty title="Nothing waits for you">A request appears here as soon as an agent makes it.</Empty>
      )}
      {inbox.map((card) => (
        <RequestCard card={card} key={card.requestId} />
      ))}
      {more > 0 && <p class="muted">{more} more follow these.</p>}
    </>
  );
}
