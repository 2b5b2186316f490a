import { randomUUID } from 'node:crypto';
import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { clockAhead } from '../../support/clock-ahead.js';
import { expectNothingSigned } from '../../support/evidence.js';
import { approvalOf, startWorld } from '../../support/world.js';

const CHECKSUMMED = '0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045';

test('a bad payment gets a coded error, nothing is signed, and its key can still be used', async () => {
  const world = await startWorld({ funds: '1' });
  const { agent, server, chain } = world;
  const contract = newAddress();
  await chain.rpc('anvil_setCode', contract, '0x00');
  await chain.mine();
  const { operation } = agent.input('');

  for (const [fields, code] of [
    [{ amount: '0.0000000000000000001' }, 'invalid_amount'],
    [{ amount: 0.01 }, 'invalid_amount'],
    [{ amount: '-0.01' }, 'invalid_amount'],
    [{ amount: '1,000' }, 'invalid_amount'],
    [{ amount: '1e-3' }, 'invalid_amount'],
    [{ amount: '0' }, 'invalid_amount'],
    [{ maxFee: 0.01 }, 'invalid_amount'],
    [{ maxFee: '0.000000001' }, 'fee_above_max'],
    [{ to: CHECKSUMMED.replace('dA', 'Da') }, 'invalid_address'],
    [{ to: 'vitalik.eth' }, 'invalid_address'],
    [{ to: `0x${'0'.repeat(40)}` }, 'reserved_recipient'],
    [{ to: `0x${'1'.padStart(40, '0')}` }, 'reserved_recipient'],
    [{ to: contract }, 'contract_recipient'],
    [{ nonce: 0 }, 'invalid_arguments'],
    [{ rpcUrl: chain.url }, 'invalid_arguments'],
    [{ operation: { ...operation, data: '0x00' } }, 'invalid_arguments'],
    [{ operation: { ...operation, type: 'swap' } }, 'invalid_arguments'],
    [{ operation: { ...operation, asset: 'USDC' } }, 'unsupported_asset'],
    [{ idempotencyKey: undefined }, 'invalid_arguments'],
    [{ idempotencyKey: 'k'.repeat(257) }, 'invalid_arguments'],
    [{ chain: 'eip155:1' }, 'unsupported_chain'],
    [{ accountId: randomUUID() }, 'account_not_found'],
    [{ amount: '2' }, 'insufficient_funds'],
    // The whole balance leaves nothing for the fee.
    [{ amount: '1' }, 'insufficient_funds'],
  ]) {
    const error = await server.refusal('simulate_transaction', agent.input('invoice-17', fields));
    expect.soft(error.code, JSON.stringify(fields)).toBe(code);
    if (code === 'unsupported_asset') expect(error.hint).toContain('The coin is "native"');
  }

  await expectNothingSigned(world);
  expect((await agent.send('invoice-17', { waitSeconds: 45 })).state).toBe('confirmed');
});

test('a wrong digest or an added argument executes nothing, and does not spoil the simulation', async () => {
  const world = await startWorld();
  const { agent, server } = world;
  const [simulated, other] = [await agent.simulate('invoice-17'), await agent.simulate('invoice-18')];

  for (const [fields, code] of [
    [{ intentDigest: `sha256:${'0'.repeat(64)}` }, 'digest_mismatch'],
    [{ intentDigest: other.preflight.intentDigest }, 'digest_mismatch'],
    [{ intentDigest: undefined }, 'invalid_arguments'],
    [{ nonce: 7 }, 'invalid_arguments'],
    [{ simulationId: randomUUID() }, 'request_not_found'],
  ]) {
    const error = await server.refusal('execute_transaction', { ...approvalOf(simulated), ...fields });
    expect.soft(error.code, JSON.stringify(fields)).toBe(code);
  }

  await expectNothingSigned(world);
  expect((await agent.execute(simulated, 45)).state).toBe('confirmed');
});

test('an expired simulation is not signed, and its key simulates afresh', async () => {
  const world = await startWorld();
  const stale = await world.agent.simulate('invoice-17');
  await world.server.close();
  const agent = await world.newAgent(clockAhead(301));

  expect((await agent.server.refusal('execute_transaction', approvalOf(stale))).code).toBe(
    'simulation_expired',
  );
  expect(await agent.status(stale)).toMatchObject({ state: 'expired', final: true });
  await expectNothingSigned(world);

  const fresh = await agent.send('invoice-17', { waitSeconds: 45 });
  expect(fresh.state).toBe('confirmed');
  expect(fresh.requestId).not.toBe(stale.requestId);
});

test('a key reused with other fields is a conflict, before and after it has paid', async () => {
  const { agent, server, chain, recipient, address } = await startWorld();
  const { accountId } = await server.call('create_wallet');
  const simulated = await agent.simulate('invoice-17');
  const { requestId } = simulated;

  async function expectConflicts() {
    for (const fields of [{ amount: '0.02' }, { to: newAddress() }, { maxFee: '1' }, { accountId }]) {
      expect(await server.refusal('simulate_transaction', agent.input('invoice-17', fields))).toMatchObject({
        code: 'idempotency_conflict',
        requestId,
      });
    }
  }
  await expectConflicts();
  await agent.execute(simulated, 45);
  await expectConflicts();

  const respelt = await agent.simulate('invoice-17', { amount: '0.010', to: recipient.toLowerCase() });
  expect(respelt).toMatchObject({ requestId, state: 'confirmed' });
  expect(await chain.count(address, 'pending')).toBe(1);
  expect(await chain.balance(recipient)).toBe(parseEther('0.01'));
});

test('a recipient that becomes a contract after the simulation is refused at execution', async () => {
  const world = await startWorld();
  const simulated = await world.agent.simulate('invoice-17');
  await world.chain.rpc('anvil_setCode', world.recipient, '0x00');
  await world.chain.mine();

  const error = await world.server.refusal('execute_transaction', approvalOf(simulated));

  expect(error.code).toBe('contract_recipient');
  expect(await world.agent.status(simulated)).toMatchObject({ state: 'failed', failureCode: error.code });
  await expectNothingSigned(world);
});
