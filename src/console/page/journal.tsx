import { useState } from 'preact/hooks';
import { type Answer, ask, type Fault, type Loaded, type Overview } from './client.js';
import { Badge, counted, ErrorBox, Fact, Heading, Notice, When } from './parts.js';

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

export function Journal({ overview: { journal, webhook } }: { overview: Overview }) {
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
          <Fact name="Operators">{journal.operators.join(', ')}</Fact>
          <Fact name="Last hash">
            <code>{journal.hash}</code>
          </Fact>
          <Fact name="Public key">
            <code>{journal.publicKey}</code>
          </Fact>
          <Fact name="Webhook">
            <Badge tone={webhook ? (webhook.fault ? 'bad' : 'good') : 'plain'}>
              {webhook ? (webhook.fault ? 'Held up' : 'On') : 'Off'}
            </Badge>{' '}
            {webhook?.fault}
          </Fact>
          <Fact name="Last delivery">{webhook?.deliveredAt && <When at={webhook.deliveredAt} />}</Fact>
        </dl>
      </section>
      <Verification />
    </>
  );
}
