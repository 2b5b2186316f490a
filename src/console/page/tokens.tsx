import { ClickGuard } from './click-guard.js';
import { ask, type Overview } from './client.js';
import { type Question, useDialog } from './dialog.js';
import { Badge, Empty, Fact, Heading, Meter, Notice, Quote, When } from './parts.js';

const revocation = (name: string): Question => ({
  title: `Revoke ${name}?`,
  body: (
    <p>Its next call is refused, and its pending requests are rejected. What is already signed carries on.</p>
  ),
  verb: 'Revoke',
  isDangerous: true,
  act: () => ask('revoke', { name }).then(() => `Revoked ${name}.`),
});

export function Tokens({ overview: { tokens, accounts } }: { overview: Overview }) {
  const openDialog = useDialog();
  const liveFirst = tokens.toSorted((a, b) => Number(b.status === 'live') - Number(a.status === 'live'));
  return (
    <>
      <Heading title="Tokens">
        Who may connect. Make one with <code>waybill token create</code>.
      </Heading>
      {tokens.length === 0 && <Empty title="No tokens">No agent can connect over HTTP.</Empty>}
      {liveFirst.map(
        ({ name, status, readOnly, accountId, chain, budget, pending, expiresAt, revokedAt }) => (
          <section class="panel" key={name} aria-label={name}>
            <header>
              <h2>{name}</h2>
              <Badge tone={status === 'live' ? 'good' : status === 'expired' ? 'warn' : 'plain'}>
                {status}
              </Badge>
              {status === 'live' && (
                <ClickGuard>
                  <button type="button" onClick={() => openDialog(revocation(name))}>
                    Revoke
                  </button>
                </ClickGuard>
              )}
            </header>
            <dl class="facts lane">
              <Fact name="May">
                {status !== 'live'
                  ? 'Nothing'
                  : readOnly
                    ? 'Only read'
                    : budget
                      ? 'Spend its budget, then ask'
                      : 'Read and ask'}
              </Fact>
              <Fact name="Account">
                {accountId && (
                  <Quote>{accounts.find((each) => each.accountId === accountId)?.label ?? accountId}</Quote>
                )}
              </Fact>
              <Fact name="Chain">{chain}</Fact>
              <Fact name="Pending">{!readOnly && pending}</Fact>
              <Fact name={status === 'expired' ? 'Expired' : 'Expires'}>
                {expiresAt ? <When at={expiresAt} /> : !revokedAt && 'Never'}
              </Fact>
              <Fact name="Revoked">{revokedAt && <When at={revokedAt} />}</Fact>
            </dl>
            {status === 'expired' && (
              <Notice tone="warn">
                It has expired, so its agent is refused. To issue it again, run{' '}
                <code>waybill token create</code> with the same name.
              </Notice>
            )}
            {status === 'live' &&
              budget?.map((each) => <Meter key={each.asset} {...each} unit={each.assetName} />)}
          </section>
        ),
      )}
    </>
  );
}
