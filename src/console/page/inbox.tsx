import { RequestCard } from './card.js';
import type { Overview } from './client.js';
import { counted, Empty, Heading } from './parts.js';

export function Inbox({ overview: { inbox, waiting } }: { overview: Overview }) {
  return (
    <>
      <Heading title="Inbox">
        {waiting > 0 && `${counted(waiting, 'request')} for you to decide, oldest first.`}
      </Heading>
      {waiting === 0 && (
        <Empty title="Nothing waits for you">A request appears here as soon as an agent makes it.</Empty>
      )}
      {inbox.map((card) => (
        <RequestCard card={card} key={card.requestId} />
      ))}
      {waiting > inbox.length && <p class="muted">{waiting - inbox.length} more follow these.</p>}
    </>
  );
}
