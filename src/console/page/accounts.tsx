import { MoneyIn, StatementForm } from './books.js';
import { RequestCard } from './card.js';
import { chainOf } from './card-parts.js';
import { type Overview, useAnswer } from './client.js';
import { Address, Badge, Empty, Fact, Heading, Notice, Quote } from './parts.js';

type Lane = Overview['accounts'][number]['lanes'][number];

const BALANCE_MS = 30_000;

function LaneFacts(props: {
  accountId: string;
  address?: string;
  lane: Lane;
  isStuck: boolean;
  now: number;
}) {
  const { accountId, address, lane, isStuck, now } = props;
  const { chain, nextNonce, inFlight, drift, lastError } = lane;
  const version = `${nextNonce} ${inFlight} ${Math.floor(now / BALANCE_MS)}`;
  const { value } = useAnswer('balances', { accountId, chain }, version);
  const trouble = lastError ?? value?.balances.find(({ fault }) => fault)?.fault;
  return (
    <>
      <dl class="facts lane">
        <Fact name="Chain">{chainOf(lane)}</Fact>
        <Fact name="Balance">
          {value?.balances.map(({ name, amount }) => (
            <p class="balance" key={name}>
              {amount === undefined ? `Unknown ${name}` : `${amount} ${name}`}
            </p>
          )) ?? '…'}
        </Fact>
        <Fact name="Next nonce">{nextNonce ?? 'None used'}</Fact>
        <Fact name="Lane">
          {drift !== undefined || isStuck ? (
            <Badge tone="bad">{drift === undefined ? 'Stuck' : 'Drifted'}</Badge>
          ) : (
            <Badge tone={inFlight ? 'busy' : 'good'}>{inFlight ? `${inFlight} in flight` : 'Clear'}</Badge>
          )}
        </Fact>
      </dl>
      {drift !== undefined && (
        <Notice tone="bad">
          The chain's count of nonces is {drift}, and the journal explains {nextNonce}. Nothing is signed here
          until you look into it with <code>waybill account sync</code>.
        </Notice>
      )}
      {trouble && <Notice tone="warn">{trouble}</Notice>}
      {lane.hasBooks && value?.balances[0]?.amount !== undefined && (
        <>
          <MoneyIn place={{ accountId, chain }} version={Math.floor(now / BALANCE_MS)} />
          <StatementForm place={{ accountId, chain }} address={address} />
        </>
      )}
    </>
  );
}

export function Accounts({ overview: { accounts, stuck, now } }: { overview: Overview }) {
  return (
    <>
      <Heading title="Accounts">A lane is one account on one chain. It sends in nonce order.</Heading>
      {accounts.length === 0 && (
        <Empty title="No accounts">
          Make one with <code>waybill account create</code>.
        </Empty>
      )}
      {accounts.map(({ accountId, label, address, lanes }) => (
        <section class="panel" key={accountId}>
          <header>
            <h2>
              <Quote>{label}</Quote>
            </h2>
            {address && <Address of={address} />}
          </header>
          {lanes.map((lane) => (
            <LaneFacts
              key={lane.chain}
              accountId={accountId}
              address={address}
              lane={lane}
              now={now}
              isStuck={stuck.some((card) => card.chain === lane.chain && card.accountId === accountId)}
            />
          ))}
        </section>
      ))}
      {stuck.length > 0 && <h2>Stuck requests</h2>}
      {stuck.map((card) => (
        <RequestCard card={card} key={card.requestId} />
      ))}
    </>
  );
}
