import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bareMachine, FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { continued, journalSigner, readLines, writeLines } from '../support/operator/journal-file.js';
import { SIGNED, startOffice } from '../support/operator/office.js';
import { payment } from '../support/operator/payments.js';
import { approvalOf } from '../support/world.js';

test('an approval copied to another request fails at signing and in verify', async () => {
  const { home, chain, server, address, ask } = await startOffice();
  const [genuine, other] = [await ask('genuine'), await ask('other')];
  await home.json(['requests', 'approve', genuine.requestId], SIGNED);
  const { event } = home.entries().find(({ event }) => event.type === 'Approved');

  const copy = { request: other.requestId, event: { ...event, digest: other.preflight.intentDigest } };
  const lines = continued(readLines(home.journalFile), await journalSigner(home), [copy]);
  appendFileSync(home.journalFile, `${lines.at(-1)}\n`);

  const damage = { code: 'journal_damaged', line: lines.length };
  expect(await server.refusal('execute_transaction', approvalOf(other))).toMatchObject(damage);
  expect(await home.refusal(['transfer', 'sign', other.requestId])).toMatchObject(damage);
  expect(await bareMachine().refusal(['journal', 'verify', '--file', home.journalFile])).toMatchObject({
    ...damage,
    message: expect.stringContaining('no operator signed for this request'),
  });
  expect(await chain.count(address, 'pending')).toBe(1);
});

describe("with the journal's key and no operator's, verify exposes", () => {
  const { entry, entries } = FIXTURE;
  const [waiting, asked] = [entry('rejected'), entry('rejected', 'OperatorAsked')];
  const act = (type) => entries.find(({ event }) => event.type === type);
  const on = ({ request }, event) => ({ request, event });
  const byCaller = { type: 'Approved', digest: waiting.event.digest, approval: { by: 'caller' } };
  const rent = entry('approved');
  const last = entries.at(-1);
  const tighter = structuredClone(act('PolicyApplied'));
  tighter.event.policy.chains['eip155:1337'].assets.native.perDay = '20300000000000000';

  test.for([
    ['an approval copied whole', asked, [on(waiting, entry('approved', 'Approved').event)]],
    ["the caller's approval of what needs the operator", asked, [on(waiting, byCaller)]],
    [
      'a signature with no approval',
      asked,
      [on(waiting, { ...entry('approved', 'Signed').event, nonce: 2 })],
    ],
    [
      'a verdict that the policy did not give',
      entries[rent.seq - 2],
      [
        on(rent, { ...rent.event, verdict: entry('paid').event.verdict }),
        on(rent, { ...byCaller, digest: rent.event.digest }),
        on(rent, { ...entry('approved', 'Signed').event, verdict: entry('paid').event.verdict }),
      ],
    ],
    ['a transition that the machine does not have', asked, [on(waiting, entry('paid', 'Finalized').event)]],
    ['an unsigned unfreeze', act('Frozen'), [{ event: { type: 'Unfrozen' } }]],
    ["an earlier unfreeze's signature, used again", last, [act('Frozen'), act('Unfrozen')]],
    [
      'a looser policy',
      last,
      [{ event: { type: 'PolicyApplied', policy: { restricted: [], chains: {}, depths: {} } } }],
    ],
    ['a payment past the daily limit', last, [tighter, ...payment(1), ...payment(2).slice(0, 3)]],
    ['a second first operator', last, [act('OperatorsFounded')]],
  ])('%s', async ([_what, after, forged]) => {
    const home = fixtureHome();
    const file = join(home.root, 'forged.jsonl');
    const lines = continued(FIXTURE.lines.slice(0, after.seq), await journalSigner(home), forged);
    writeLines(file, lines);

    expect(await home.refusal(['journal', 'verify', '--file', file])).toMatchObject({
      code: 'journal_damaged',
      line: lines.length,
    });
  });
});

test('verify exposes a key that paid twice, and repair leads back from it', async () => {
  const home = fixtureHome();
  const lines = continued(FIXTURE.lines, await journalSigner(home), payment(1, 'paid'));
  writeLines(home.journalFile, lines);

  expect(await bareMachine().refusal(['journal', 'verify', '--file', home.journalFile])).toMatchObject({
    code: 'journal_damaged',
    message: expect.stringContaining('idempotency key'),
  });

  await home.json(['journal', 'repair'], SIGNED);
  expect((await home.json(['account', 'list'])).accounts).toHaveLength(FIXTURE.accounts.length);
});
