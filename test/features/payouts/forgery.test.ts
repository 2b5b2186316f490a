import { join } from 'node:path';
import { expect, test } from 'vitest';
import { intentDigest } from '../../../src/core/intent.js';
import { newAddress } from '../../support/chain.js';
import { invoices, startCompany } from '../../support/company.js';
import { continued, journalSigner, readLines, writeLines } from '../../support/operator/journal-file.js';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';

test("with the journal's key and no operator's, nothing can be added to an approved payout or to the address book", async () => {
  const { send, home } = await startCompany({ policy: 'assets.USDC = { ask_above = "2" }' });
  await initOperator(home);
  const { requestId } = await send(invoices(2), { exit: 5 });
  await home.json(['requests', 'approve', requestId], SIGNED);
  const entries = home.entries();
  const [payout, row] = entries.filter(({ event }) => event.type === 'Simulated');
  const approved = entries.find(({ event }) => event.type === 'Approved');
  const [lines, signer] = [readLines(home.journalFile), await journalSigner(home)];
  const opening = (changes) => {
    const intent = { ...row.event.intent, ...changes };
    return { request: row.request, event: { ...row.event, intent, digest: intentDigest(intent) } };
  };
  const approving = ({ event: { digest } }) => ({
    request: row.request,
    event: { ...approved.event, digest },
  });
  const loose = opening({ payout: undefined });
  const asked = { request: row.request, event: { type: 'OperatorAsked', verdict: row.event.verdict } };
  const forgeries = [
    [
      row,
      [opening({ operation: { ...row.event.intent.operation, to: newAddress() } })],
      'no approved payout has',
    ],
    [row, [opening({ idempotencyKey: 'once more' })], 'no approved payout has'],
    [approved, [opening({})], 'no approved payout has'],
    [row, [loose, approving(loose)], 'no operator signed'],
    [row, [opening({}), asked, approving(row)], 'no operator signed'],
    [
      payout,
      [
        { ...payout, event: { ...payout.event, verdict: { decision: 'allow', rule: 'within_limits' } } },
        { ...approved, event: { ...approved.event, approval: { by: 'caller' } } },
      ],
      'without the approval',
    ],
    [
      payout,
      [{ event: { type: 'PayeesAdded', payees: [{ name: 'Rent', address: newAddress() }] } }],
      "operator's signature",
    ],
  ];
  for (const [before, forged, reason] of forgeries) {
    const file = join(home.root, 'forged.jsonl');
    writeLines(file, continued(lines.slice(0, before.seq - 1), signer, forged));
    expect(await home.refusal(['journal', 'verify', '--file', file])).toMatchObject({
      code: 'journal_damaged',
      line: before.seq - 1 + forged.length,
      message: expect.stringContaining(reason),
    });
  }
});
