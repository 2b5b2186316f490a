import { parseEther } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { newAddress } from '../support/chain.js';
import { CONTRACTS } from '../support/solidity.js';
import { told } from '../support/token-world.js';
import { FORKS, startGethWorld } from './world.js';

describe.each(FORKS)('$fork', ({ amsterdam }) => {
  test('each kind of write is made, says what it moved and what it cost, and reconciles', async () => {
    const { chain, home, run, recipient, address, till, reconciles } = await startGethWorld({ amsterdam });
    const before = await chain.balance(address);

    const { findings } = await home.json(['doctor']);
    const coin = await run({ type: 'transfer', asset: 'native', to: recipient, amount: '1' });
    const token = await run({ type: 'transfer', asset: 'CASH', to: recipient, amount: '5' });
    const call = await run({ type: 'contract_call', ...till.call('buy'), amount: '2' });
    const deploy = await run({ type: 'deploy', data: CONTRACTS.Till.bytecode });
    const sale = await run({ type: 'swap', asset: 'CASH', amount: '200', forAsset: 'native' });
    const purchase = await run({ type: 'swap', asset: 'native', amount: '0.1', forAsset: 'CASH' });

    expect(findings.filter(({ check }) => check === 'node')).toMatchObject([{ status: 'ok' }]);
    const all = [coin, token, call, deploy, sale, purchase];
    for (const { preflight } of all) expect(preflight).toMatchObject({ simulationCompleteness: 'complete' });
    expect(told(token.moved)).toEqual([`transfer 5 CASH ${recipient}`]);
    expect(told(call.preflight.outflows)).toEqual([`transfer 2 native ${till.address}`]);
    expect(told(call.moved)).toEqual([`transfer 2 native ${till.address}`, `transfer 1 native ${address}`]);
    expect(await chain.rpc('eth_getCode', deploy.contractAddress, 'latest')).toBe(CONTRACTS.Till.code);
    const fees = all.reduce((sum, view) => sum + parseEther(view.totalFeePaid ?? view.feePaid), 0n);
    const bought = BigInt(
      sale.moved.find(({ to, asset }) => to === address && asset === 'native').amountBaseUnits,
    );
    expect(await chain.balance(address)).toBe(before - parseEther('2.1') + bought - fees);
    await reconciles(7);
  });

  test('pay empties an account, to the last wei where the gas is known exactly', async () => {
    const { chain, agent, address, reconciles } = await startGethWorld({ amsterdam });
    const sweep = (asset) => agent.pay(asset, { asset, amount: 'all', waitSeconds: 45 });

    expect(await sweep('CASH')).toMatchObject({ state: 'confirmed', amount: '1000' });
    const { state, fee } = await sweep('native');

    expect(state).toBe('confirmed');
    // Under Amsterdam a new account costs more than a plain transfer's gas, and that estimate is padded.
    expect(await chain.balance(address)).toBeLessThanOrEqual(
      amsterdam ? parseEther(fee.split(' ')[0]) / 2n : 0n,
    );
    await reconciles(2);
  });

  test('gas keeps within what the chain takes, and a request that cannot fit is blamed', async () => {
    const { chain, agent, run, burner, input } = await startGethWorld({ amsterdam });
    const refusal = async (operation) =>
      (await agent.server.refusal('simulate_transaction', input(operation))).code;
    const gasOf = async ({ transactionId }) =>
      Number((await chain.rpc('eth_getTransactionByHash', transactionId)).gas);

    const heavy = await run({ type: 'contract_call', ...burner.call('burn', 14_000_000n) });
    // It returns 12,000 bytes of code.
    const large = await run({ type: 'deploy', data: '0x612ee05ff3' });

    expect(await gasOf(heavy)).toBe(2 ** 24);
    expect((await gasOf(large)) > 2 ** 24).toBe(amsterdam);
    expect(await refusal({ type: 'contract_call', ...burner.call('burn', 20_000_000n) })).toBe(
      'simulation_failed',
    );
    expect(await refusal({ type: 'deploy', data: amsterdam ? '0xfe' : `0x${'00'.repeat(50_000)}` })).toBe(
      'simulation_failed',
    );
  });

  test('a token payment has the gas for a recipient whose balance is emptied meanwhile', async () => {
    const { chain, run, token, address } = await startGethWorld({ amsterdam });
    const holder = newAddress();
    await chain.send(token.call('mint', holder, 1n));
    const toEmpty = await chain.rpc('eth_estimateGas', {
      from: address,
      ...token.call('transfer', newAddress(), 5_000_000n),
    });

    const { transactionId } = await run({ type: 'transfer', asset: 'CASH', to: holder, amount: '5' });

    expect(Number((await chain.rpc('eth_getTransactionByHash', transactionId)).gas)).toBeGreaterThan(
      Number(toEmpty),
    );
  });

  test('200 payments at once are each made once, with one signature', async () => {
    const { chain, agent, recipient, home, reconciles } = await startGethWorld({ amsterdam });

    const requests = await Promise.all(
      Array.from({ length: 200 }, (_, index) => agent.send(`invoice-${index}`)),
    );

    for (const request of requests)
      expect(await agent.status(request, 45)).toMatchObject({ state: 'confirmed' });
    expect(await chain.balance(recipient)).toBe(parseEther('2'));
    expect(home.entries().filter(({ event }) => event.type === 'Resigned')).toEqual([]);
    await reconciles(200);
  });
});

test("Amsterdam lifts the cap that Waybill's own rules give Sepolia, and finality is the node's", async () => {
  const { agent, run, reconciles } = await startGethWorld({
    amsterdam: true,
    chainId: 11155111,
    settings: '',
  });

  const deployed = await run({ type: 'deploy', data: '0x612ee05ff3' });

  await expect.poll(() => agent.status(deployed)).toMatchObject({ final: true });
  await reconciles(1);
});
