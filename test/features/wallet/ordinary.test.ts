import { parseEther } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { PAID, waitingFor } from '../../support/faults/world.js';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { callTo, startTokenWorld, told } from '../../support/token-world.js';
import { placeContract } from '../../support/tokens.js';
import { approvalOf } from '../../support/world.js';

/** Executes an operation that must wait for the operator, who approves it. */
async function withApproval({ send, home, status }, operation, rule) {
  const asked = await send(operation);
  expect(asked).toMatchObject({ ...waitingFor('operator'), policy: { decision: 'ask', rule } });
  await home.json(['requests', 'approve', asked.requestId], SIGNED);
  expect(await status(asked)).toMatchObject(PAID);
  return asked;
}

describe('a contract wallet', () => {
  const prepare = async (chain) => ({ safe: await placeContract(chain, 'Wallet') });

  test("is paid with the operator's approval, in the coin or a token", async () => {
    const world = await startTokenWorld({ prepare });
    const { home, safe, pay, refusal, chain, token } = world;
    const [coin, cash] = ['native', 'CASH'].map((asset) => pay('1', { asset, to: safe.address }));
    expect(await refusal(coin)).toMatchObject({
      code: 'contract_recipient',
      hint: expect.stringContaining('contract_recipients'),
    });
    await initOperator(home);

    for (const operation of [coin, cash]) await withApproval(world, operation, 'contract_recipients');

    expect([await chain.balance(safe.address), await token.balanceOf(safe.address)]).toEqual([
      parseEther('1'),
      token.units('1'),
    ]);
    expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
  });

  test('is paid unasked under a rule that shuts out nobody else, and which counts as a loosening', async () => {
    const { safe, pay, send, home, configWith } = await startTokenWorld({
      prepare,
      policy: ({ safe }) => `contract_recipients = ["${safe.address}"]`,
    });

    for (const to of [safe.address, newAddress()])
      expect(await send(pay('1', { asset: 'native', to }))).toMatchObject(PAID);

    home.configure(configWith(`contract_recipients = ["${safe.address}", "${newAddress()}"]`));
    await expect(home.server()).rejects.toThrow(/contract_recipients/);
  });

  test('that appears after the simulation is not paid on its approval', async () => {
    const { home, chain, pay, simulate, server, recipient } = await startTokenWorld();
    await initOperator(home);
    const simulated = await simulate(pay('1', { asset: 'native' }));

    await placeContract(chain, 'Wallet', recipient);
    await chain.mine();

    expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
      code: 'contract_recipient',
    });
  });
});

describe('a block after the simulation', () => {
  test('a token that accrues and rounds is still paid, and the limit has counted its rounding', async () => {
    const { chain, address, accruing, simulate, execute, pay, refusal, home, configWith, recipient } =
      await startTokenWorld({
        prepare: async (chain) => ({ accruing: await placeContract(chain, 'AccruingToken') }),
      });
    await accruing.send('mint', address, 10n ** 21n + 777n);
    home.configure(
      configWith(`recipients = ["${recipient}"]\nassets."${accruing.address}" = { per_transaction = "2" }`),
    );
    await home.json(['policy', 'apply']);

    for (let count = 0; count < 12; count++) {
      const simulated = await simulate(pay(`1.${count}1`, { asset: accruing.address }));
      await chain.mine();
      expect(await execute(simulated)).toMatchObject(PAID);
      expect(simulated.preflight.outflows[1]).toMatchObject({ kind: 'tolerance', amountBaseUnits: '2' });
    }

    expect(await refusal(pay('2', { asset: accruing.address }))).toMatchObject({ code: 'policy_denied' });
    expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [] });
  });

  test('a token that logs other amounts than it was asked for is paid, and withdrawn in part or whole', async () => {
    const { chain, address, lent, token, simulate, execute, pay } = await startTokenWorld({
      prepare: async (chain) => ({ lent: await placeContract(chain, 'LendingToken') }),
      policy: ({ lent }) => `contracts = ["${lent.address}"]`,
    });
    await lent.send('mint', address, 10n ** 10n + 777n);
    await token.mint(lent.address, '100000');
    const payments = Array.from({ length: 12 }, (_, count) => pay(`10.${count}1`, { asset: lent.address }));
    const withdrawals = [100_000_000n, 2n ** 256n - 1n].map((value) =>
      callTo(lent, 'withdraw', token.address, value),
    );

    for (const operation of [...payments, ...withdrawals]) {
      const simulated = await simulate(operation);
      await chain.mine();
      expect(await execute(simulated)).toMatchObject(PAID);
    }
  });

  async function startSaver() {
    const world = await startTokenWorld({
      prepare: async (chain) => ({ vault: await placeContract(chain, 'Vault') }),
      policy: ({ vault }) => `contracts = ["${vault.address}"]\nspenders = ["${vault.address}"]`,
    });
    await world.vault.send('setUp', 'SHARE', 6);
    await world.send({ type: 'approve', asset: 'CASH', spender: world.vault.address, amount: '1000' });
    return {
      ...world,
      call: (name, more) => ({ ...callTo(world.vault, name, world.token.address, 100_000_000n), ...more }),
    };
  }

  test('a vault gives a little less, or takes a little more, within what the preflight stated', async () => {
    const { chain, simulate, execute, call } = await startSaver();
    const [deposit, purchase] = [await simulate(call('deposit')), await simulate(call('buy'))];
    await chain.mine(10);

    for (const simulated of [deposit, purchase]) expect(await execute(simulated)).toMatchObject(PAID);

    const [{ amount, leastAmount }] = deposit.preflight.inflows;
    expect(leastAmount / amount).toBeCloseTo(0.9999, 6);
    expect(deposit.preflight.outflows.map(({ kind }) => kind)).toEqual(['transfer', 'network_fee']);
    expect(purchase.preflight.outflows[1]).toMatchObject({
      kind: 'tolerance',
      amount: '0.01',
      certainty: 'maximum',
    });
  });

  test('a larger change is refused, unless the caller allowed for it, and a tolerance of zero allows none', async () => {
    const { chain, simulate, execute, server, vault, call } = await startSaver();
    const refusal = async (simulated) =>
      (await server.refusal('execute_transaction', approvalOf(simulated))).code;
    const exact = await simulate(call('deposit', { toleranceBps: 0 }));
    await chain.mine();
    expect(await refusal(exact)).toBe('effects_changed');
    const usual = [await simulate(call('deposit')), await simulate(call('buy'))];
    const roomy = await simulate(call('deposit', { toleranceBps: 50 }));

    await vault.send('markUp', 20n);

    for (const simulated of usual) expect(await refusal(simulated)).toBe('effects_changed');
    expect(await execute(roomy)).toMatchObject(PAID);
  });
});

test("an odd but honest token is paid with the operator's approval, and refused where there is none", async () => {
  const world = await startTokenWorld();
  const { chain, address, recipient, pay, refusal, home } = world;
  const [moved, mirror, modest, silent] = await Promise.all(
    ['MovedToken', 'MirrorToken', 'ModestToken', 'SilentToken'].map((name) => placeContract(chain, name)),
  );
  await mirror.send('follow', moved.address);
  for (const token of [moved, modest, silent]) {
    await token.send('setUp', 'ODD', 6);
    await token.send('mint', address, 9_000_000n);
  }
  const odd = [mirror, modest, silent];
  for (const { address: asset } of odd)
    expect((await refusal(pay('5', { asset }))).hint).toContain('operator');
  await initOperator(home);

  const asked = [];
  for (const { address: asset } of odd)
    asked.push(await withApproval(world, pay('5', { asset }), 'odd_token'));

  expect(asked.map(({ preflight }) => preflight.warnings[0])).toEqual(
    [/also makes one transfer/, /answers with false/, /logs nothing/].map((text) =>
      expect.stringMatching(text),
    ),
  );
  expect(told(asked[0].preflight.outflows)).toEqual(
    [mirror, moved].map((each) => `transfer 5 ${each.address} ${recipient}`),
  );
  for (const token of odd) expect(await token.read('balanceOf', recipient)).toBe(5_000_000n);
});
