import { expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { callTo, startTokenWorld } from '../support/token-world.js';
import { deployPuller } from '../support/tokens.js';

test('a call that pays 60 payees has a row for each, one fee, and the sums of the spending report', async () => {
  const { home, token, address, puller, send } = await startTokenWorld({
    prepare: async (chain) => ({ puller: await deployPuller(chain) }),
    policy: ({ puller }) => `
      contracts = ["${puller.address}"]
      spenders = ["${puller.address}"]
      assets.CASH = { per_day = "2000" }`,
  });
  const payees = Array.from({ length: 60 }, () => newAddress());
  await send({ type: 'approve', asset: 'CASH', spender: puller.address, amount: '700' });
  const call = await send(callTo(puller, 'pullForEach', token.address, payees, token.units('10')));

  const [allowance, ...rows] = (await home.json(['audit', 'export'])).requests;

  expect(allowance).toMatchObject({ kind: 'allowance', to: puller.address, allowed: '700' });
  expect(allowance).not.toHaveProperty('amount');
  expect(rows).toMatchObject(
    payees.map((to, index) => ({
      requestId: call.requestId,
      part: index + 1,
      kind: 'transfer',
      contract: puller.address,
      to,
      amount: '10',
    })),
  );
  expect(rows.flatMap(({ feePaid }) => feePaid ?? [])).toEqual([call.feePaid]);
  expect(await token.balanceOf(address)).toBe(token.units('400'));
  expect((await home.json(['audit', 'spending'])).days).toContainEqual(
    expect.objectContaining({ assetName: 'CASH', paid: '600', allowed: '700', payments: 60 }),
  );
});
