import { beforeEach, expect, test } from 'vitest';
import { signIn, startDesk } from '../../support/console.js';
import { BUMP, startFunded, TESTNET } from '../../support/gno/writer.js';
import { useBinary } from '../../support/in-process.js';
import { SIGNED } from '../../support/operator/office.js';
import { startWorld } from '../../support/world.js';

beforeEach(useBinary);

const WAIT = { waitSeconds: 25 };

test('spaces around a key and a reworded memo find the first request, and a real conflict names its fields', async () => {
  const { server, agent } = await startWorld();
  const { requestId } = await agent.send(' INV-7 ', { memo: 'Rent for May', ...WAIT });

  for (const key of ['INV-7', 'INV-7\u00a0', '  INV-7', 'INV-7\u200b'])
    expect(await agent.simulate(key, { memo: 'May rent' })).toMatchObject({
      requestId,
      idempotencyKey: 'INV-7',
    });
  expect(await server.call('get_transaction_status', { idempotencyKey: 'INV-7 ' })).toMatchObject({
    requestId,
  });
  expect(
    await server.refusal('simulate_transaction', agent.input('INV-7', { amount: '0.02', maxFee: '1' })),
  ).toMatchObject({
    code: 'idempotency_conflict',
    fields: ['amount', 'maxFee'],
    message: expect.stringContaining('differs in: amount, maxFee'),
  });
});

test('a preflight marks a new recipient, a repeat under another key and a look-alike', async () => {
  const { agent } = await startWorld();
  const [to, alike] = [`0x${'1'.repeat(40)}`, `0x1111${'2'.repeat(32)}1111`];
  const first = await agent.send('INV-7', { to, ...WAIT });
  const preflight = async (key, fields) => (await agent.simulate(key, { to, ...fields })).preflight;

  expect(first.preflight).toMatchObject({ warnings: [], notes: [expect.stringContaining('new recipient')] });
  const repeat = await preflight('inv 7');
  expect([repeat.warnings, repeat.notes]).toEqual([
    [expect.stringMatching(new RegExp(`${first.requestId}.*0.01 ETH`))],
    undefined,
  ]);
  expect((await preflight('INV-8', { amount: '0.02' })).warnings).toEqual([]);
  expect((await preflight('INV-9', { to: alike })).warnings).toEqual([expect.stringContaining(`like ${to}`)]);
});

test("the operator is warned of another caller's payment, and a connect token learns nothing of it", async () => {
  const { home, served, guest, ask } = await startDesk();
  const first = await ask('INV-7');
  await home.json(['requests', 'approve', first.requestId], SIGNED);

  const second = await guest.send('INV-7', { amount: '0.5' });

  expect(second.preflight).toMatchObject({ warnings: [], notes: [expect.stringContaining('new recipient')] });
  const [card] = (await (await signIn(served.origin)).call('overview')).inbox;
  expect(card.warnings).toEqual([expect.stringContaining(first.requestId)]);
  const { stderr } = await home.run(['requests', 'approve', second.requestId, '--yes'], SIGNED);
  expect(stderr).toMatch(new RegExp(`warning +Request ${first.requestId}`));
  expect(JSON.stringify(await guest.status(second))).not.toContain(first.requestId);
});

test("a gno.land write's simulation has the same marks, and its generated key is not deleted unexported", async () => {
  const { agent, home } = await startFunded();
  const write = { ...BUMP, ...TESTNET, send: '7ugnot' };
  expect(await agent.text('gno_call', { ...write, simulate: true })).toMatch(/Note: .* is a new recipient/);

  const { request_id } = await agent.call('gno_call', write);

  expect((await agent.call('gno_call', { ...write, simulate: true })).warnings).toContainEqual(
    expect.stringContaining(request_id),
  );
  await agent.call('gno_key_generate', { ...TESTNET, key: 'empty' });
  const { accountId } = home.entries().at(-1).event.account;
  expect((await home.refusal(['account', 'delete', accountId])).message).toContain('only copy');
});

test("one caller's flood does not push another's request out of the console's inbox", async () => {
  const { served, guest, ask } = await startDesk();
  await Promise.all(Array.from({ length: 101 }, (_, index) => ask(`flood-${index}`)));

  const { requestId } = await guest.send('invoice');

  const { inbox } = await (await signIn(served.origin)).call('overview');
  expect([inbox.length, inbox.at(-1).requestId]).toEqual([100, requestId]);
});
