import { useState } from 'preact/hooks';
import { type Answer, ask, type Fault, type Loaded, type Overview } from './client.js';
import { Badge, counted, ErrorBox, Fact, Heading, Notice, When } from './parts.js';

const RECEIVERS = { webhook: 'Webhook', ntfy: 'ntfy', slack: 'Slack' };

function Verification() {
  const [{ value, fault, isBusy }, set] = useState<Loaded<Answer<'verify'>> & { isBusy?: boolean }>({});
  function verify() {
    if (isBusy) return;
    set({ isBusy: true });
    ask('verify', {}).then(
      (report) => set({ value: report }),
      (error: Fault) => set({ fault: error }),
    );
  }
  return (
    <section class="panel">
      <header>
        <h2>Verification</h2>
        <button type="button" aria-disabled={isBusy} onClick={verify}>
          {isBusy ? 'Verifying…' : 'Verify now'}
        </button>
      </header>
      <p class="muted">
        Reads the file again, and checks every hash, transition and approval. Damage stops all signing.
      </p>
      <div role="status">
        {value && (
          <Notice tone="good">
            <b>The journal is sound.</b> It has {counted(value.length, 'line')},{' '}
            {counted(value.requests, 'request')} and {counted(value.operatorApprovals, 'operator approval')}.
          </Notice>
        )}
      </div>
      <ErrorBox fault={fault} />
    </section>
  );
}

export function Journal({ overview: { journal, receivers } }: { overview: Overview }) {
  return (
    <>
      <Heading title="Journal">Everything on these pages is derived from it.</Heading>
      <section class="panel">
        <dl class="list">
          <Fact name="Lines">{journal.length}</Fact>
          <Fact name="Last written">
            <When at={journal.writtenAt} />
          </Fact>
          <Fact name="Open requests">{journal.openRequests}</Fact>

          <Fact name="Last hash">
            <code>{journal.hash}</code>
          </Fact>
          <Fact name="Public key">
            <code>{journal.publicKey}</code>
          </Fact>
          {receivers.length === 0 && (
            <Fact name="Notices">
              <Badge>Off</Badge>
            </Fact>
          )}
          {receivers.map(({ name, fault, deliveredAt }) => (
            <Fact name={RECEIVERS[name]} key={name}>
              <Badge tone={fault ? 'bad' : 'good'}>{fault ? 'Held up' : 'On'}</Badge> {fault}{' '}
              {deliveredAt && (
                <span class="muted">
                  Last delivered <When at={deliveredAt} />
                </span>
              )}
            </Fact>
          ))}
        </dl>
      </section>
      <Verification />
    </>
  );
}
