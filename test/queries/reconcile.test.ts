import { join } from 'node:path';
import { expect, test } from 'vitest';
import { intentDigest } from '../../src/core/intent.js';
import { continued, journalSigner, readLines, writeLines } from '../support/operator/journal-file.js';
import { payAsStranger, startOffice } from '../support/operator/office.js';

const RECONCILE = ['audit', 'reconcile'];

test('reconcile agrees with payments, cancels and what is pending, and names a nonce that it cannot explain', async () => {
  const { home, chain, server, agent, address, recipient, pay } = await startOffice();
  await pay('paid');
  await chain.automine(false);
  const recalled = await agent.send('recalled');
  await server.call('cancel_transaction', { requestId: recalled.requestId });
  await chain.mine();
  await expect.poll(() => agent.status(recalled)).toMatchObject({ state: 'cancelled' });
  await agent.send('pending');
  await server.close();
  expect(await home.json(RECONCILE)).toEqual({
    ok: true,
    discrepancies: [],
    checked: 2,
    pending: 1,
    adopted: 0,
    beforeReset: 0,
    unseen: 0,
  });

  await chain.mine();
  const transactionId = await payAsStranger(chain, address, recipient);

  expect((await home.json(RECONCILE, { exit: 1 })).discrepancies).toMatchObject([
    {
      kind: 'unexplained_nonce',
      signer: address,
      nonce: 3,
      transactionId,
      message: `Nonce 3 is used on chain and not in the journal. It sent 7 base units of native to ${recipient}.`,
    },
  ]);
});

test('reconcile exposes a fee, an outcome and an amount that the chain does not bear out', async () => {
  const { home, server, pay } = await startOffice();
  const { requestId } = await pay('paid');
  await server.close();
  const file = join(home.root, 'misstated.jsonl');
  const { seq, event } = home.entries().find((entry) => entry.event.type === 'Simulated');
  const own = home.entries().slice(seq - 1);
  const intent = JSON.parse(JSON.stringify(event.intent).replaceAll('"10000000000000000"', '"1"'));
  const digest = intentDigest(intent);
  const misstated = own.map(({ request, event }) => {
    const inclusion = { ...event.inclusion, feePaid: '1', outcome: 'reverted' };
    const changes = { Simulated: { intent, digest }, Approved: { digest }, Finalized: { inclusion } };
    return { request, event: { ...event, ...changes[event.type] } };
  });
  const before = readLines(home.journalFile).slice(0, seq - 1);
  writeLines(file, continued(before, await journalSigner(home), misstated));

  expect((await home.json([...RECONCILE, '--file', file], { exit: 1 })).discrepancies).toMatchObject(
    ['outcome', 'amount', 'fee'].map((kind) => ({ kind, requestId })),
  );
});

test('reconcile names a settled payment that the chain no longer has', async () => {
  const { home, chain, server, pay } = await startOffice();
  const { requestId } = await pay('undone');
  await server.close();

  await chain.rpc('anvil_reorg', 1, []);

  expect((await home.json(RECONCILE, { exit: 1 })).discrepancies).toMatchObject([
    { kind: 'missing', requestId },
  ]);
});
