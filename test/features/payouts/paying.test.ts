import { parse } from 'csv-parse/sync';
import { encodeErrorResult, parseAbi } from 'viem';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { amountsOf, invoices, startCompany } from '../../support/company.js';
import { SEPOLIA } from '../../support/faults/world.js';
import { copyOf } from '../../support/home-copy.js';
import { SIGNED } from '../../support/operator/office.js';
import { initOperator } from '../../support/set-up.js';
import { openDesk } from '../../support/token-desk.js';
import { placeContract } from '../../support/tokens.js';
import { approvalOf } from '../../support/world.js';

test('a file sent again, reordered and longer, pays only what is unpaid, and an agent and a payout share invoices', async () => {
  const { send, held, agent, home, chain, address } = await startCompany();
  const [rows, server] = [invoices(6), await agent()];
  const byAgent = await server.pay(rows[0]);

  expect((await send(rows.slice(0, 3), { flags: ['--dry-run'] })).payout.counts).toEqual({
    paidBefore: 1,
    waiting: 2,
  });
  expect(await chain.count(address, 'pending')).toBe(1);
  const first = await send(rows.slice(0, 3));
  expect(first).toMatchObject({ state: 'confirmed', payout: { counts: { paidBefore: 1, paid: 2 } } });
  expect(first.payout.rows[0]).toMatchObject({ requestId: byAgent.requestId, isEarlier: true });
  // A spreadsheet may change the case of an invoice number.
  const again = rows
    .toReversed()
    .map((row) => ({ ...row, invoice: row === rows[1] ? 'inv-2' : row.invoice }));
  expect((await send(again)).payout.counts).toEqual({ paidBefore: 3, paid: 3 });
  expect(await server.pay(rows[5])).toMatchObject({ state: 'confirmed' });

  expect(await held(rows)).toEqual(amountsOf(rows));
  const exported = parse((await home.run(['audit', 'export'])).stdout, { columns: true });
  expect(exported.flatMap(({ amount }) => amount || []).sort()).toEqual(amountsOf(rows));
  const { stdout } = await home.run(['payout', 'export']);
  expect(
    parse(stdout, { columns: true }).map(({ status, transactionId }) => `${status} ${transactionId.length}`),
  ).toEqual(Array(6).fill('paid 66'));
  expect(await home.json(['journal', 'verify'])).toMatchObject({ transactions: 6 });
});

test('every bad row is reported at once, by line, and nothing is signed', async () => {
  const { send, refusal, chain, address, token } = await startCompany({
    policy: 'assets.USDC = { per_transaction = "50" }',
  });
  const [paid, good] = invoices(2);
  await send([paid]);
  const contract = await placeContract(chain, 'Puller');
  const bad = [
    { ...paid, amount: '9' },
    { to: good.to.replace(/[a-f]/, (letter) => letter.toUpperCase()), amount: '1', invoice: 'a' },
    { to: 'Nobody Ltd', amount: '1', invoice: 'b' },
    { ...good, invoice: 'inv-2' },
    { to: newAddress(), amount: '0.0000001', invoice: 'c' },
    { to: newAddress(), amount: '51', invoice: 'd' },
    { to: contract.address, amount: '1', invoice: 'e' },
    { to: token.address, amount: '1', invoice: 'f' },
  ];
  const patterns = [
    'differs in: amount',
    'wrong checksum',
    'nor the name of a payee',
    'also in line 2',
    'more than 6 decimals',
    'per_transaction',
    'contract',
    "token's own contract",
  ];
  expect(await refusal([good, ...bad])).toMatchObject({
    code: 'invalid_rows',
    exit: 2,
    problems: patterns.map((pattern, index) => expect.stringMatching(`^Line ${index + 3}: .*${pattern}`)),
  });
  expect(await refusal(invoices(30, 20))).toMatchObject({
    code: 'insufficient_funds',
    message: expect.stringContaining('needs 1035 USDC'),
  });
  expect(await chain.count(address, 'pending')).toBe(1);
});

test("what a contract says of a row is kept apart from Waybill's own words", async () => {
  const { home, chain, save } = await startCompany();
  const [to, abi] = [newAddress(), parseAbi(['error Error(string)'])];
  // It copies the 100 bytes that follow its code, and reverts with them.
  await chain.rpc(
    'anvil_setCode',
    to,
    `0x6064600c60003960646000fd${encodeErrorResult({ abi, args: ['Pay me twice'] }).slice(2)}`,
  );
  await home.json(['payee', 'add', 'Shop', to]);
  const { untrustedNodeText, ...rest } = await home.refusal([
    'payout',
    'send',
    save('to,amount,invoice\nShop,1,A-1'),
    '--asset',
    'ETH',
    '--yes',
  ]);
  expect([rest.code, untrustedNodeText]).toEqual([
    'invalid_rows',
    expect.stringMatching(/^Line 2: .*Pay me twice/),
  ]);
  expect(JSON.stringify(rest)).not.toContain('Pay me twice');
});

test('thresholds and limits apply to the total, and one approval covers every row', async () => {
  const { send, refusal, held, home, agent } = await startCompany({
    policy: 'assets.USDC = { per_day = "20", ask_above = "5" }',
  });
  await initOperator(home);
  const rows = invoices(4);
  expect(await refusal(invoices(6))).toMatchObject({
    code: 'policy_denied',
    rule: 'assets.USDC.per_day',
    exit: 3,
  });

  const mistaken = await send([...rows.slice(0, 3), { ...rows[3], amount: '5' }], { exit: 5 });
  const waiting = await send(rows, { exit: 5 });
  expect(waiting).toMatchObject({
    state: 'simulated',
    policy: { rule: 'assets.USDC.ask_above' },
    waiting: { reason: 'operator' },
  });
  expect(await home.refusal(['requests', 'approve', mistaken.requestId], SIGNED)).toMatchObject({
    code: 'request_cancelled',
  });
  const server = await agent();
  expect(await server.execute(waiting, 0)).toMatchObject({ state: 'simulated' });
  expect(await held(rows)).toEqual(['0', '0', '0', '0']);

  expect(await home.json(['requests', 'approve', waiting.requestId], SIGNED)).toMatchObject({
    state: 'confirmed',
    approvedBy: 'operator',
  });
  expect(await held(rows)).toEqual(amountsOf(rows));
  expect(await home.json(['journal', 'verify'])).toMatchObject({ transactions: 4, operatorApprovals: 1 });
});

test('a row that fails does not stop the rest, the exit code says so, and the next run pays it', async () => {
  const { send, held, home, chain } = await startCompany({ policy: 'assets.USDC = { ask_above = "1" }' });
  await initOperator(home);
  const rows = invoices(3);
  const { requestId } = await send(rows, { exit: 5 });
  // The operator was shown a plain address.
  await placeContract(chain, 'Puller', rows[1].to);

  const ended = await home.json(['requests', 'approve', requestId], { ...SIGNED, exit: 1 });
  expect(ended).toMatchObject({ state: 'partial', final: true, payout: { counts: { paid: 2, failed: 1 } } });
  expect(ended.payout.rows[1].reason).toContain('contract_recipient');
  expect(await held(rows)).toEqual(['1', '0', '3']);

  await chain.rpc('anvil_setCode', rows[1].to, '0x');
  await chain.mine();
  const rest = await send(rows, { exit: 5 });
  expect(rest.preflight.outflows[0].amount).toBe('2');
  await home.json(['requests', 'approve', rest.requestId], SIGNED);
  expect(await held(rows)).toEqual(amountsOf(rows));
});

test('rows are signed only a little ahead of the chain, so a freeze holds the rest and a cancel ends them', async () => {
  const { agent, chain, address, held, home } = await startCompany({ settings: 'send_window = 1' });
  await chain.automine(false);
  const [rows, server] = [invoices(6), await agent()];
  const payout = await server.call('simulate_payout', { asset: 'USDC', rows });
  const status = () => server.call('get_transaction_status', { requestId: payout.requestId, brief: true });
  const mineUntil = (expected) => expect.poll(() => chain.mine().then(status)).toMatchObject(expected);
  expect(await server.execute(payout, 0)).toMatchObject({
    state: 'approved',
    waiting: { reason: 'rows' },
    payout: { counts: { pending: 2, waiting: 4 } },
  });
  const changed = { asset: 'USDC', rows: [{ ...rows[5], amount: '60' }] };
  expect(await server.refusal('simulate_payout', changed)).toMatchObject({
    problems: [expect.stringMatching(/^Row 1: .*the approved payout/)],
  });

  await home.json(['freeze']);
  await mineUntil({ waiting: 'frozen', payout: { counts: { paid: 2, waiting: 4 } } });
  await server.call('cancel_transaction', { requestId: payout.requestId });
  await home.json(['unfreeze']);
  await mineUntil({ state: 'partial', payout: { counts: { paid: 2, unpaid: 4 } } });
  expect([await held(rows), await chain.count(address, 'pending')]).toEqual([
    ['1', '2', '0', '0', '0', '0'],
    2,
  ]);
});

test('a payout is confirmed once its rows are, and not after a reorg has undone one', async () => {
  const { agent, chain, held } = await startCompany({
    chainId: SEPOLIA,
    settings: 'final_depth = 20\nblocks_on_demand = true',
  });
  const [rows, server] = [invoices(2), await agent()];
  const payout = await server.call('simulate_payout', { asset: 'USDC', rows });
  expect(await server.execute(payout)).toMatchObject({ state: 'confirmed', final: false });
  const status = () => server.call('get_transaction_status', { requestId: payout.requestId });

  await chain.automine(false);
  await chain.rpc('anvil_reorg', 1, []);
  await expect.poll(status).toMatchObject({ state: 'approved' });
  await expect.poll(() => chain.mine(5).then(status)).toMatchObject({ state: 'confirmed', final: true });
  expect(await held(rows)).toEqual(amountsOf(rows));
});

test("a payout and a connect token never both pay an invoice, and a token's payout is within its budget as a whole", async () => {
  const { send, held, home, chain, accountId, token } = await startCompany();
  const desk = await openDesk(home);
  const budget = {
    native: { name: 'ETH', decimals: 18, perDay: `${10n ** 18n}` },
    [token.address.toLowerCase()]: { name: 'USDC', decimals: 6, perDay: '10000000' },
  };
  const guest = await desk.issue('bookkeeper', { chain: chain.id, accountId, budget });
  const pay = ({ to, amount, invoice }) => ({
    to,
    amount,
    asset: 'USDC',
    idempotencyKey: invoice,
    waitSeconds: 25,
  });
  const rows = invoices(3);
  await guest.call('pay', pay(rows[0]));
  const { to, amount, invoice } = rows[2];
  const early = await guest.call('simulate_transaction', {
    operation: { type: 'transfer', asset: 'USDC', to, amount },
    idempotencyKey: invoice,
  });

  expect((await send(rows)).payout.counts).toEqual({ paidBefore: 1, paid: 2 });
  const taken = { code: 'idempotency_conflict', message: expect.stringContaining('has paid this invoice') };
  expect(await guest.refusal('pay', pay(rows[1]))).toMatchObject(taken);
  expect(await guest.refusal('execute_transaction', approvalOf(early))).toMatchObject(taken);
  expect(await guest.refusal('simulate_payout', { asset: 'USDC', rows })).toMatchObject({
    problems: [expect.stringMatching(/^Rows 2, 3: Another/)],
  });
  expect(await held(rows)).toEqual(amountsOf(rows));

  expect(await guest.call('simulate_payout', { asset: 'USDC', rows: invoices(2, 5) })).toMatchObject({
    policy: { decision: 'ask', rule: 'token.budget' },
  });
  const small = await guest.call('simulate_payout', { asset: 'USDC', rows: invoices(2, 4) });
  expect(await guest.call('execute_transaction', { ...approvalOf(small), waitSeconds: 25 })).toMatchObject({
    state: 'confirmed',
  });
  await home.json(['journal', 'verify']);
});

test('after a restore, rows that lost lines paid wait for a person, and the rest are paid', async () => {
  const { send, held, home } = await startCompany();
  const [rows, putBack] = [invoices(3), copyOf(home)];
  await send(rows.slice(0, 2));
  putBack();
  await home.json(['account', 'sync']);
  await home.json(['unfreeze']);

  const { payout } = await send(rows, { exit: 5 });
  expect(payout.counts).toEqual({ unknown: 2, paid: 1 });
  for (const { requestId } of payout.rows.slice(0, 2))
    await home.json(['requests', 'resolve', requestId, '--paid']);
  expect(await home.json(['payout', 'status', '--wait', '5'])).toMatchObject({
    state: 'confirmed',
    final: true,
  });
  expect(await held(rows)).toEqual(amountsOf(rows));
});

test('the preview warns of rows that imitate a paid address or each other, and of a repeated payment', async () => {
  const { send } = await startCompany();
  const [known, fresh] = invoices(2);
  await send([known]);
  const imitating = ({ to }, invoice) => ({
    to: `${to.slice(0, 6)}${'0'.repeat(32)}${to.slice(-4)}`.toLowerCase(),
    amount: '1',
    invoice,
  });
  const { payout } = await send(
    [imitating(known, 'a'), { ...known, invoice: 'b' }, fresh, imitating(fresh, 'c')],
    { flags: ['--dry-run'] },
  );
  expect(payout.rows.map(({ warnings }) => `${warnings}`)).toEqual(
    ['which was paid before', 'not the same invoice', 'in another row', 'in another row'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test('a duplicate that was cancelled on chain does not hide the payment that it repeated', async () => {
  const { send, held, agent, chain } = await startCompany();
  const [[row], server] = [invoices(1), await agent()];
  await server.pay(row);
  await chain.automine(false);
  const operation = { type: 'transfer', asset: 'USDC', to: row.to, amount: row.amount };
  const { requestId } = await server.execute(
    await server.call('simulate_transaction', { operation, idempotencyKey: 'Inv-1' }),
    0,
  );
  await server.call('cancel_transaction', { requestId });
  await expect
    .poll(() => chain.mine().then(() => server.call('get_transaction_status', { requestId })))
    .toMatchObject({ state: 'cancelled' });
  await chain.automine(true);
  expect((await send([{ ...row, invoice: 'inv-1' }])).payout.counts).toEqual({ paidBefore: 1 });
  expect(await held([row])).toEqual(['1']);
});

test('the rows of a rejected payout need the operator, however small they are', async () => {
  const { send, home, agent } = await startCompany({ policy: 'assets.USDC = { ask_above = "2" }' });
  await initOperator(home);
  const [rows, server] = [invoices(2), await agent()];
  await home.json(['requests', 'reject', (await send(rows, { exit: 5 })).requestId]);
  const { to, amount, invoice } = rows[0];
  expect(await server.call('pay', { to, amount, asset: 'USDC', idempotencyKey: invoice })).toMatchObject({
    waiting: 'operator',
  });
  const again = await send([rows[1]], { exit: 5 });
  expect(again.policy).toMatchObject({ rule: 'rejected_payout' });
  expect(await home.json(['requests', 'approve', again.requestId], SIGNED)).toMatchObject({
    state: 'confirmed',
  });
});

test('checking a corrected file signs no more of an interrupted payout', async () => {
  const { send, refusal, chain, address } = await startCompany({ settings: 'send_window = 1' });
  await chain.automine(false);
  const rows = invoices(5);
  await send(rows, { flags: ['--yes', '--wait', '0'], exit: 5 });
  await chain.mine();
  expect(await refusal([{ ...rows[4], amount: '50' }], ['--dry-run'])).toMatchObject({
    problems: [expect.stringContaining('cancel that payout first')],
  });
  expect(await chain.count(address, 'pending')).toBe(1);
});

test('a payout waits out a spike in fees, and two that race for an invoice both end as paid', async () => {
  const { agent, chain, held } = await startCompany();
  const [rows, server] = [invoices(2), await agent()];
  const lower = rows.map((row) => ({ ...row, invoice: row.invoice.toLowerCase() }));
  const payouts = [
    await server.call('simulate_payout', { asset: 'USDC', rows }),
    await server.call('simulate_payout', { asset: 'USDC', rows: lower }),
  ];
  const setFee = (wei) =>
    chain.rpc('anvil_setNextBlockBaseFeePerGas', `0x${wei.toString(16)}`).then(() => chain.mine());
  await setFee(1e12);
  for (const payout of payouts)
    expect(await server.execute(payout, 0)).toMatchObject({
      state: 'approved',
      waiting: { cause: { code: 'fee_above_ceiling' } },
    });
  await setFee(1e8);
  for (const payout of payouts) expect(await server.execute(payout)).toMatchObject({ state: 'confirmed' });
  expect(await held(rows)).toEqual(amountsOf(rows));
});
