import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { CALLS } from '../../src/console/api.js';
import { callConsole, signIn, startDesk } from '../support/console.js';
import { limits, PASSPHRASE, SIGNED } from '../support/operator/office.js';
import { connectToken } from '../support/tokens-connect.js';

const approvalOf = ({ requestId, decision }) => ({
  requestId,
  digest: decision.digest,
  passphrase: PASSPHRASE,
});

test('only the page of a signed-in operator decides, once, on what it showed', async () => {
  const { served, token, guest, chain, address, received, events, home } = await startDesk({
    policy: limits({ perDay: '1.5' }),
  });
  const { origin } = served;
  const rent = await guest.send('rent', { amount: '0.5' });
  const other = await guest.send('other', { amount: '0.6', memo: 'Boiler' });

  const { headers, url } = await fetch(origin);
  expect(url).toBe(served.consoleUrl);
  expect(headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect((await fetch(`${origin}/console/..%2Fwaybill.js`)).status).toBe(404);
  for (const name of Object.keys(CALLS))
    for (const session of [undefined, token])
      expect((await callConsole(origin, name, {}, { session })).status, name).toBe(401);

  const { call, attempt } = await signIn(origin);
  const [card, otherCard] = (await call('overview')).inbox;
  expect(card).toMatchObject({
    requestId: rent.requestId,
    asker: { token: 'bookkeeper' },
    leaves: [{ sum: '0.5 ETH', history: {} }],
    decision: { digest: rent.preflight.intentDigest },
  });
  const approval = approvalOf(card);
  const refusals = [
    [403, approval, { origin: 'http://127.0.0.1:1' }],
    [403, approval, { origin: 'null' }],
    [415, approval, { 'content-type': 'text/plain' }],
    [413, { ...approval, passphrase: 'x'.repeat(17_000) }],
    [400, { ...approval, passphrase: undefined }],
    [403, { ...approval, passphrase: 'not the passphrase' }],
  ];
  for (const [status, input, more] of refusals)
    expect((await attempt('approve', input, { headers: more })).status).toBe(status);
  const swapped = await attempt('approve', { ...approval, digest: otherCard.decision.digest });
  expect(swapped.body.code).toBe('digest_mismatch');
  expect((await attempt('constructor')).status).toBe(404);
  expect(events(rent)).toEqual(['Simulated', 'OperatorAsked']);

  await Promise.all([call('approve', approval), call('approve', approval)]);
  expect(await guest.status(rent, 25)).toMatchObject({ state: 'confirmed', approvedBy: 'operator' });
  expect(events(rent).filter((type) => /Approved|Signed/.test(type))).toEqual(['Approved', 'Signed']);
  expect([await received(), await chain.count(address)]).toEqual([parseEther('0.5'), 1]);

  const ids = async (query) => (await call('history', query)).rows.map(({ requestId }) => requestId);
  expect(await ids({ token: 'bookkeeper' })).toEqual([other.requestId, rent.requestId]);
  expect(await ids({ text: 'boiler' })).toEqual([other.requestId]);
  expect(await ids({ token: 'nobody' })).toEqual([]);

  const third = await guest.send('third', { amount: '0.7' });

  // A higher ceiling has a digest of its own, and a second approval of it signs nothing more.
  await chain.automine(false);
  await call('approve', approvalOf(otherCard));
  await guest.server.call('speed_up_transaction', { requestId: other.requestId, maxFee: '0.5' });
  const [raise, crowdedOut] = (await call('overview')).inbox;
  expect(raise.proposal).toEqual({ sum: '0.5 ETH', purpose: 'bump' });
  expect((await attempt('approve', approvalOf(otherCard))).body.code).toBe('digest_mismatch');
  await Promise.all([call('approve', approvalOf(raise)), call('approve', approvalOf(raise))]);
  expect(events(other).filter((type) => type === 'CeilingApproved')).toHaveLength(1);

  // What the day's limit no longer has room for says so, and approving it does not end it.
  expect(crowdedOut.decision.denial).toMatchObject({ rule: 'assets.native.per_day' });
  expect((await attempt('approve', approvalOf(crowdedOut))).body.code).toBe('policy_denied');
  expect(events(third)).toEqual(['Simulated', 'OperatorAsked']);

  // Metrics are totals, for a token that can do nothing else.
  const scrape = (bearer) => fetch(`${origin}/metrics`, { headers: { authorization: `Bearer ${bearer}` } });
  const [reader, bound] = await Promise.all([
    connectToken(home, 'prometheus', ['--read-only'], SIGNED),
    connectToken(home, 'bound', ['--read-only', '--chain', chain.id], SIGNED),
  ]);
  const statuses = await Promise.all(
    ['', token, bound.token].map(async (each) => (await scrape(each)).status),
  );
  expect(statuses).toEqual([401, 403, 403]);
  await call('freeze');
  const metrics = await (await scrape(reader.token)).text();
  expect(metrics.split('\n')).toEqual(
    expect.arrayContaining([
      '# TYPE waybill_requests_settled_total counter',
      'waybill_requests_settled_total{state="confirmed"} 1',
      'waybill_requests_open{state="broadcast"} 1',
      'waybill_requests_waiting 1',
      'waybill_frozen 1',
      expect.stringMatching(/^waybill_spent_24h\{.*asset="(native|ETH)"\} 1\.1$/),
    ]),
  );
  expect(metrics).not.toMatch(/0x|bookkeeper/);
  await call('revoke', { name: 'prometheus' });
  expect((await scrape(reader.token)).status).toBe(401);

  expect((await attempt('unfreeze', { passphrase: 'not the passphrase' })).body.code).toBe(
    'wrong_passphrase',
  );
  await call('signOut');
  expect((await attempt('overview')).status).toBe(401);
});

test('the console words next steps for the operator, where the agent is told to call its tools', async () => {
  const { served, guest, home } = await startDesk({ policy: limits() });
  const { call, attempt } = await signIn(served.origin);
  const rent = await guest.send('rent', { amount: '0.5' });
  expect(rent.next).toMatch(/^Tell the operator.*get_transaction_status/);

  const [card] = (await call('overview')).inbox;
  expect(card.waiting).toMatchObject({ reason: 'operator', next: 'Approve it or reject it.' });

  await home.json(['freeze']);
  expect((await attempt('approve', approvalOf(card))).body).toMatchObject({
    code: 'frozen',
    hint: 'An operator lifts it with `waybill unfreeze`. Then repeat the same call.',
  });
});
