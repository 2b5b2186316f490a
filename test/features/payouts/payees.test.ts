import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { startCompany } from '../../support/company.js';
import { SIGNED, typing } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { placeContract } from '../../support/tokens.js';

test('only the operator names an address, and the name then works, and is shown, wherever a recipient is', async () => {
  const { home, chain, agent, held, send, refusal, save } = await startCompany();
  await initOperator(home);
  const wallet = (await placeContract(chain, 'Wallet')).address;
  expect(
    await home.refusal(['payee', 'add', 'Office rent', wallet], typing('a guess at the passphrase')),
  ).toMatchObject({ code: 'wrong_passphrase' });
  await home.json(['payee', 'add', 'Office rent', wallet], SIGNED);
  expect(await home.refusal(['payee', 'add', 'Other', wallet], SIGNED)).toMatchObject({
    message: expect.stringContaining('already the address of'),
  });
  expect(await home.refusal(['payee', 'add', newAddress(), wallet], SIGNED)).toMatchObject({
    code: 'invalid_arguments',
  });

  const server = await agent();
  expect((await server.call('list_payees', { search: 'RENT' })).payees).toEqual([
    { name: 'Office rent', address: wallet },
  ]);
  const row = { to: ' office  RENT', amount: '5', invoice: 'rent-12' };
  const paid = await server.pay(row);
  expect(paid).toMatchObject({ state: 'confirmed', to: wallet, payee: 'Office rent' });
  for (const command of [
    ['requests', 'list'],
    ['requests', 'show', paid.requestId],
    ['audit', 'export'],
    ['audit', 'spending'],
    ['audit', 'tail'],
    ['statement'],
  ])
    expect((await home.run(command)).stdout, `${command}`).toContain('"Office rent"');

  const imitation = `${wallet.slice(0, 6)}${'0'.repeat(32)}${wallet.slice(-4)}`.toLowerCase();
  expect((await server.pay({ ...row, to: imitation, invoice: 'x' })).preflight.warnings).toEqual([
    expect.stringContaining(`the payee ${wallet} ("Office rent")`),
  ]);
  expect(
    await refusal(save(`Supplier,Recipient,Amount,Invoice\nOffice rent,${newAddress()},5,rent-1`)),
  ).toMatchObject({ problems: [expect.stringContaining('this row gives another')] });

  const moved = newAddress();
  expect((await home.run(['payee', 'add', 'Office rent', moved], SIGNED)).stderr).toContain(
    `which was ${wallet}`,
  );
  expect(
    (
      await send([
        { ...row, invoice: 'RENT-012' },
        { ...row, invoice: 'rent-1' },
      ])
    ).payout.rows,
  ).toMatchObject([
    { to: wallet, isEarlier: true },
    { to: moved, status: 'paid' },
  ]);
  expect(await held([{ to: wallet }, { to: moved }])).toEqual(['5', '5']);

  await home.json(['payee', 'remove', 'office rent']);
  await expect(server.pay({ ...row, invoice: 'rent-2' })).rejects.toThrow('nor the name of a payee');
});

test("a policy may list a payee's name, which follows its address", async () => {
  const { home, configWith, send, refusal } = await startCompany();
  const [before, after] = [newAddress(), newAddress()];
  const row = (to, invoice) => [{ to, amount: '1', invoice }];
  home.configure(configWith({ policy: 'recipients = ["Office Rent"]' }));
  expect(await home.refusal(['policy', 'apply'])).toMatchObject({
    code: 'invalid_config',
    message: expect.stringContaining('nor the name of a payee'),
  });

  await home.json(['payee', 'add', 'Office rent', before]);
  await send(row(before, 'a'));
  await home.json(['payee', 'add', 'Office rent', after]);
  expect(await refusal(row(before, 'b'))).toMatchObject({
    code: 'policy_denied',
    rule: 'recipients',
    problems: [expect.stringMatching(/^Line 2: /)],
  });
  await send(row('Office rent', 'b'));
  await home.json(['payee', 'remove', 'Office rent']);
  expect(await refusal(row(after, 'c'))).toMatchObject({ rule: 'recipients' });
  await home.json(['journal', 'verify']);
});

test('a file of payees is added whole or not at all', async () => {
  const { home, save } = await startCompany();
  const [one, two] = [newAddress(), newAddress()];
  const bad = await home.refusal([
    'payee',
    'import',
    save(`Vendor;Wallet\nOne;${one}\nONE;${two}\nThree;1,2E+47\n;${two}`),
  ]);
  expect(bad.problems).toEqual(
    [/^Line 3: Line 2 has the same name/, /^Line 4: .*into a number/, /^Line 5: The name/].map((each) =>
      expect.stringMatching(each),
    ),
  );
  expect((await home.json(['payee', 'list'])).payees).toEqual([]);

  const file = save(`Payees\n\nVendor;Wallet\nOne;${one}\n=Two;${two.toLowerCase()}\nOne;${one}\n`);
  expect((await home.json(['payee', 'import', file])).added).toEqual([
    { name: 'One', address: one },
    { name: '=Two', address: two },
  ]);
  expect((await home.json(['payee', 'import', file])).added).toEqual([]);
});
