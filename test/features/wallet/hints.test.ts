import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { startFaultyWorld } from '../../support/faults/world.js';
import { callTo, startTokenWorld } from '../../support/token-world.js';
import { startWorld } from '../../support/world.js';

test('what to do about an unknown request depends on how it was named', async () => {
  const { server } = await startWorld();
  const hintFor = async (input) => (await server.refusal('get_transaction_status', input)).hint;

  expect(await hintFor({ transactionId: `0x${'ab'.repeat(32)}` })).toMatch(
    /^Waybill knows only the transactions that it sent/,
  );
  expect(await hintFor({ idempotencyKey: 'invoice' })).toContain('repeat that call with the same key');
  expect(await hintFor({ requestId: 'unknown' })).toBe('Check the id. list_transactions shows the requests.');
});

test('what to do about too low a balance depends on what is short', async () => {
  const { server, agent, recipient: to } = await startFaultyWorld();
  const hintFor = async (amount) =>
    (await server.refusal('pay', { to, amount, asset: 'native', idempotencyKey: amount })).hint;

  expect(await hintFor('11')).toMatch(/fund the account\. To try again, repeat this call/);
  expect(await hintFor('10')).toMatch(/^The balance covers the amount, and not the fee.*"all"/);
  expect(await hintFor('10')).not.toMatch(/fund|simulate/);
  await agent.pay('pending', { amount: '6' });
  expect(await hintFor('5')).toMatch(/^Wait until the earlier transactions are mined/);
  expect(await hintFor('all')).toMatch(/^Wait until the earlier transactions are mined/);
});

test('a token payment with no coin for its fee asks for the coin', async () => {
  const { chain, address, refusal, pay } = await startTokenWorld();
  await chain.fund(address, '0');

  expect((await refusal(pay('5'))).hint).toMatch(/^The fee is paid in ETH/);
});

test('only a payment is said to be paid', async () => {
  const spender = newAddress();
  const policy = ({ token }) => `spenders = ["${spender}"]\ncontracts = ["${token.address}"]`;
  const { send, token, pay, address } = await startTokenWorld({ policy });

  expect((await send(pay('5'))).next).toBe('It is paid. Do not pay again.');
  expect((await send({ type: 'approve', asset: 'CASH', spender, amount: '5' })).next).toBe(
    'The allowance is set. That moves no funds by itself.',
  );
  expect((await send(callTo(token, 'mint', address, 1n))).next).toBe(
    'It is done. A new key would do it again.',
  );
});
