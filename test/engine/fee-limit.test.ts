import { formatEther, parseEther, parseGwei, toHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { on } from '../support/faults/proxy.js';
import { startCongestedWorld } from '../support/faults/world.js';
import { BOX } from '../support/gno/realms.js';
import { startGnoWorld } from '../support/gno/world.js';
import { BUMP, paste, SESSION, TESTNET, USER } from '../support/gno/writer.js';
import { SIGNED } from '../support/operator/office.js';
import { initOperator } from '../support/set-up.js';
import { startSwapWorld } from '../support/swap-world.js';
import { configFor, payer, startWorld } from '../support/world.js';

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
    `${feePaid} of ${feesPerDay} in network fees`,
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

test('adding a daily limit on the coin is a tightening, and one of zero leaves room for the fees of tokens', async () => {
  const { chain, url, home } = await startWorld({ policy: 'assets.native = {}' });

  for (const perDay of ['5', '0']) {
    home.configure(configFor(chain.id, url, { policy: `assets.native = { per_day = "${perDay}" }` }));
    const [{ limits }] = (await (await home.server()).call('get_wallet_capabilities')).chains;
    expect(limits).toMatchObject({ feesPerDay: '1', assets: { native: { perDay } } });
  }
});

test("past the limit, a cancel whose tip has fallen behind the market's is raised", async () => {
  const { server, agent, proxy, speedUp, cancel } = await startCongestedWorld({
    policy: 'assets.native = {}\nfees_per_day = "0.001"',
  });
  const stuck = await agent.send('stuck');
  await server.call(...speedUp(stuck, { maxFee: '0.001' }));
  const before = await server.call(...cancel(stuck, { maxFee: '0.02' }));
  proxy.use(on('eth_maxPriorityFeePerGas', () => ({ result: toHex(parseGwei('1.9')) })));

  const after = await server.call(...cancel(stuck, { maxFee: '0.02' }));

  expect(after.attempts.slice(before.attempts.length)).toMatchObject([{ purpose: 'cancel' }]);
});

test('a swap under way keeps the room for the fees of its later steps', async () => {
  const world = await startSwapWorld({ policy: 'fees_per_day = "1"' });
  const { chain, home, accountId } = world;
  const { maxFeeBaseUnits } = await world.simulate('trade');
  home.configure(world.config(`fees_per_day = "${formatEther(BigInt(maxFeeBaseUnits))}"`));
  await home.json(['policy', 'apply']);
  const swap = await world.send('trade');
  const agent = payer(world.server, accountId, chain.id, newAddress());

  expect(await world.server.refusal('simulate_transaction', agent.input('other'))).toMatchObject({
    rule: 'fees_per_day',
  });
  expect(await world.finish(swap)).toMatchObject({ state: 'confirmed' });
});

test("a gno.land session's fees are shown under its master, where they are counted", async () => {
  const { home, agent, testnet } = await startGnoWorld({
    profiles: { testnet: { 'master-address': USER.address } },
    config: '[policy."gno:test5"]\nfees_per_day = "5"',
  });
  testnet.fund(USER.address);
  paste(testnet, (await agent.call('gno_session_propose', { ...TESTNET, allow_paths: [BOX] })).auth_command);

  const { fee_ugnot } = await agent.call('gno_call', { ...BUMP, ...SESSION });

  expect((await home.json(['audit', 'spending'])).feesLast24Hours).toMatchObject([
    { address: USER.address, spent: `${fee_ugnot / 1e6}` },
  ]);
});
