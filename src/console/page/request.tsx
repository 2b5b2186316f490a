import { RequestCard } from './card.js';
import { type Overview, useAnswer } from './client.js';
import { Diagram } from './diagram.js';
import { ErrorBox, Heading, When } from './parts.js';

/** It replays the journal, so it is asked for again only when this request has moved. */
function Timeline({ requestId, version }: { requestId: string; version: number }) {
  const { value, fault } = useAnswer('timeline', { requestId }, version);
  if (!value) return fault ? <ErrorBox fault={fault} /> : <p class="muted">Replaying the journal…</p>;
  return (
    <section class="panel story" aria-label="Timeline">
      <Diagram {...value} />
      <ol class="timeline">
        {value.lines.map(({ seq, type, step, time, actor, detail, from, state }) => (
          <li key={seq} class={from === state ? '' : 'moved'}>
            <b>{step ? `${step}: ${type}` : type}</b>{' '}
            <small class="muted">
              <When at={time} /> · line {seq} · <bdi>{actor}</bdi>
            </small>
            {detail && <p class="muted">{detail}</p>}
          </li>
        ))}
      </ol>
    </section>
  );
}

export function RequestPage({ requestId, overview }: { requestId: string; overview: Overview }) {
  const { value, fault } = useAnswer('request', { requestId }, overview.now);
  return (
    <>
      <Heading title="Request">{value && <code>{value.card.requestId}</code>}</Heading>
      <ErrorBox fault={fault} />
      {value && <RequestCard card={value.card} />}
      {value && <Timeline requestId={requestId} version={value.version} />}
    </>
  );
}
