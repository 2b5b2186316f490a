import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { startCongestedWorld } from '../support/faults/world.js';
import { SIGNED } from '../support/operator/office.js';
import { initOperator } from '../support/set-up.js';
import { startWorld } from '../support/world.js';

test.for([
  ['assets.native = { per_day = "0.5" }', '0.5'],
  ['assets.native = { per_transaction = "0.5" }', '1'],
  ['assets.native = { per_day = "0.5" }\nfees_per_day = "0.02"', '0.02'],
])('under %j a day of fees is bounded by %s, and that is shown', async ([policy, feesPerDay]) => {
  const { home, server, agent } = await startWorld({ policy });
  const { feePaid } = await agent.send('invoice', { waitSeconds: 25 });

  const [{ limits }] = (await server.call('get_wallet_capabilities')).chains;
  expect(limits).toMatchObject({ feesPerDay, feesLast24Hours: [{ spent: feePaid }] });
  for (const command of [['policy', 'show'], ['capabilities']])
    expect((await home.run(command)).stdout).toMatch(new RegExp(`fees_per_day +${feesPerDay}`));
  expect((await home.run(['audit', 'spending'])).stdout).toContain(
    `${feePaid} of ${feesPerDay} network fees`,
  );
});

test('past the limit, higher fees and new requests are denied, and a cancel is not', async () => {
  const { server, agent, speedUp, cancel } = await startCongestedWorld({
    policy: 'assets.native = {}\nfees_per_day = "0.0002"',
  });
  const stuck = await agent.send('stuck');

  expect(await server.refusal(...speedUp(stuck, { maxFee: '0.01' }))).toMatchObject({
    code: 'fee_above_policy',
    rule: 'fees_per_day',
  });
  await server.call(...speedUp(stuck, { maxFee: '0.0002' }));
  expect(await server.refusal('simulate_transaction', agent.input('next'))).toMatchObject({
    code: 'policy_denied',
    rule: 'fees_per_day',
  });

  const cancels = [];
  for (const maxFee of ['1', '2', '3']) cancels.push(await server.call(...cancel(stuck, { maxFee })));
  // It gets what it needs to win, and repeating it burns no more.
  expect(cancels.map(({ attempts }) => attempts.map(({ purpose }) => purpose))).toEqual(
    Array(3).fill(['original', 'bump', 'cancel']),
  );
  expect(parseEther(cancels[2].feeCeiling)).toBeLessThan(parseEther('0.0003'));
});

test('with an operator, what is past the limit waits for them', async () => {
  const { home, agent } = await startWorld({ policy: 'assets.native = {}\nfees_per_day = "0.00001"' });
  await initOperator(home);

  const asked = await agent.send('invoice');

  expect(asked).toMatchObject({ waiting: { reason: 'operator' }, policy: { rule: 'fees_per_day' } });
  expect(await home.json(['requests', 'approve', asked.requestId], SIGNED)).toMatchObject({
    state: 'confirmed',
  });
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
});
