import { expect, onTestFinished, test } from 'vitest';
import { createWaybill } from '../../dist/index.js';
import { PASSPHRASE, startOffice } from '../support/operator/office.js';

/** The library on the home of a server, whose policy asks for the operator above 0.1. */
async function startLibrary() {
  const office = await startOffice();
  const reports = [];
  const waybill = await createWaybill({ env: office.home.env, report: (message) => reports.push(message) });
  onTestFinished(() => waybill.close());
  const pay = (idempotencyKey, amount) =>
    waybill.pay({ to: office.recipient, asset: 'native', amount, idempotencyKey, waitSeconds: 25 });
  return { ...office, waybill, reports, pay };
}

const failureOf = (work) => work.then(expect.unreachable, (error) => error);

test("approving needs the operator's passphrase and the digest, and leaves their signature in the journal", async () => {
  const { waybill, ask, home } = await startLibrary();
  const [{ requestId, preflight }, other] = [await ask('right'), await ask('wrong', { amount: '0.6' })];
  const approval = { requestId, digest: preflight.intentDigest, passphrase: PASSPHRASE, waitSeconds: 25 };

  expect((await failureOf(waybill.approve({ ...approval, passphrase: 'not the passphrase' }))).code).toBe(
    'wrong_passphrase',
  );
  expect((await failureOf(waybill.approve({ ...approval, requestId: other.requestId }))).code).toBe(
    'digest_mismatch',
  );
  expect(await waybill.approve(approval)).toMatchObject({ state: 'confirmed', approvedBy: 'operator' });
  expect(await waybill.reject({ requestId: other.requestId, reason: 'no' })).toMatchObject({
    state: 'rejected',
    reason: 'no',
  });

  expect(await home.json(['journal', 'verify'])).toMatchObject({ operatorApprovals: 1, transactions: 1 });
  expect(await waybill.exportAudit({ account: 'payer' })).toMatchObject(
    (await home.json(['audit', 'export'])).requests,
  );
});

test('freezing needs no passphrase, and unfreezing and exporting a key do', async () => {
  const { waybill, pay, accountId } = await startLibrary();

  await waybill.freeze({ reason: 'a drill' });
  const frozen = await failureOf(pay('invoice', '0.01'));
  expect(frozen.code).toBe('frozen');
  expect(`${frozen}`).toContain(frozen.hint);
  for (const act of [waybill.unfreeze, waybill.exportAccount])
    expect((await failureOf(act())).code).toBe('operator_required');

  await waybill.unfreeze({ passphrase: PASSPHRASE });
  expect(await pay('invoice', '0.01')).toMatchObject({ state: 'confirmed' });
  const exported = await waybill.exportAccount({ accountId: 'payer', passphrase: PASSPHRASE });
  expect(exported).toMatchObject({ accountId, mnemonic: expect.stringMatching(/^(\w+ ){11,}\w+$/) });
});

test("a subscription gets every process's changes in order, again after it throws, and can resume", async () => {
  const { waybill, pay, ask, home, reports } = await startLibrary();
  await pay('earlier', '0.02');
  const [changes, resumed] = [[], []];
  let faults = 1;
  const stop = waybill.subscribe(async (change) => {
    if (change.event === 'Signed' && faults-- > 0) throw new Error('the database is down');
    changes.push(change);
  });

  const [paid, asked] = [await pay('own', '0.01'), await ask('of a server')];

  await expect
    .poll(() => changes.at(-1))
    .toMatchObject({ event: 'OperatorAsked', requestId: asked.requestId, final: false });
  const lines = home.entries().filter(({ request }) => [paid.requestId, asked.requestId].includes(request));
  expect(changes.map(({ seq }) => seq)).toEqual(lines.map(({ seq }) => seq));
  expect(changes.filter(({ final }) => final)).toMatchObject([{ idempotencyKey: 'own', state: 'confirmed' }]);
  expect(reports).toEqual([expect.stringContaining('the database is down')]);

  stop();
  await waybill.reject({ requestId: asked.requestId });
  waybill.subscribe((change) => resumed.push(change), { after: changes.at(-1).seq });
  await expect.poll(() => resumed).toMatchObject([{ event: 'Rejected', state: 'rejected', final: true }]);
  expect(changes).toHaveLength(lines.length);
});

test("the tools as data are the default server's, and hold none of the operator's acts", async () => {
  const { waybill, server } = await startLibrary();

  const tools = await waybill.tools();

  const { tools: listed } = await server.client.listTools();
  expect(tools.map(({ name, description, schema }) => [name, description, schema])).toEqual(
    listed.map(({ name, description, inputSchema }) => [name, description, inputSchema]),
  );
  expect((await waybill.tools(['payments'])).map(({ name }) => name)).toEqual(['pay']);
  expect((await failureOf(waybill.tools(['gno']))).code).toBe('invalid_arguments');
});
