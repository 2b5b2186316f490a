import { pad, parseEther, toFunctionSelector } from 'viem/utils';
import { expect, test } from 'vitest';
import { newAddress } from '../../support/chain.js';
import { counterWith, NODE } from '../../support/counter.js';
import { on, RESET, SEND, startProxy } from '../../support/faults/proxy.js';
import { useBinary } from '../../support/in-process.js';
import { SIGNED, startOffice } from '../../support/operator/office.js';
import { startServe } from '../../support/serve.js';
import { connectToken } from '../../support/tokens-connect.js';
import { configFor } from '../../support/world.js';

const approve = (home, { id, lifecycle }, ...flags) =>
  home.run(['requests', 'approve', id, '--digest', lifecycle.intentDigest, ...flags], SIGNED);

test("on stdio a proposal only queues, survives a restart, and is paid once under Citrate's rules", async () => {
  useBinary();
  const {
    chain,
    home,
    recipient,
    received,
    agent: payer,
  } = await startOffice({ chainId: 40204, args: ['--block-time', '20', '--mixed-mining'] });
  const first = await home.server(NODE);
  // Policy would let the wallet's tools pay this unasked.
  const payment = { to: recipient, value_wei: '1000', idempotency_key: 'invoice-1' };
  const queued = await first.call('tx_propose', payment);
  expect(queued).toMatchObject({
    state: 'pending',
    origin: 'mcp via test-agent',
    decidedMs: null,
    lifecycle: { state: 'simulated', policy: { rule: 'proposal' }, waiting: { reason: 'operator' } },
  });
  const selfApproval = { simulationId: queued.id, intentDigest: queued.lifecycle.intentDigest };
  expect((await payer.server.call('execute_transaction', selfApproval)).state).toBe('simulated');
  await payer.simulate('invoice-2', { amount: '0.01' });
  const twin = { to: recipient, value_wei: `${parseEther('0.01')}`, idempotency_key: 'invoice-2' };
  expect(await first.call('tx_propose', twin)).toMatchObject({
    state: 'pending',
    lifecycle: { waiting: { reason: 'operator' } },
  });
  await first.kill();

  const agent = await home.server(NODE);
  expect(await agent.call('tx_propose', payment)).toMatchObject({ requestId: queued.id, deduplicated: true });
  expect((await agent.refusal('tx_propose', { ...payment, value_wei: '2' })).code).toBe(
    'idempotency_conflict',
  );
  const mistyped = '0xD8dA6BF26964aF9D7eEd9e03E53415D37aA96045';
  expect((await agent.refusal('tx_propose', { to: mistyped, value_wei: '1' })).code).toBe('invalid_address');
  expect(await received()).toBe(0n);

  await approve(home, queued);
  const status = () => agent.call('request_status', { id: queued.id, wait_seconds: 20 });
  const paid = await status();
  expect(paid).toMatchObject({
    state: 'approved',
    decidedMs: expect.any(Number),
    confirmation: { state: 'included', receipt: { status: 1, gasUsed: 21_000, source: 'local-node' } },
    lifecycle: { state: 'confirmed', final: false },
  });
  expect(await chain.rpc('eth_getTransactionByHash', paid.result.txHash)).toMatchObject({
    type: '0x0',
    chainId: '0x9d0c',
  });
  await chain.mine(99);
  await expect.poll(async () => (await status()).lifecycle.final).toBe(true);
  expect((await agent.call('tx_propose', payment)).result).toEqual(paid.result);
  expect(await received()).toBe(1000n);

  home.configure(
    configFor(chain.id, chain.url, {
      settings: `genesis_hash = "${pad('0x01')}"`,
      policy: 'assets.native = { per_transaction = "1", per_day = "1", ask_above = "0" }',
    }),
  );
  const pinned = await home.server(NODE);
  expect((await pinned.refusal('tx_propose', { to: recipient, value_wei: '1' })).code).toBe(
    'chain_id_mismatch',
  );
  expect((await pinned.refusal('chain_head')).code).toBe('chain_id_mismatch');
});

test("a token's proposals are its own, and each ending has Citrate's name", async () => {
  const node = await startProxy();
  const via = ({ url }) => Object.assign(node, { target: url }).url;
  const { chain, home, recipient, received } = await startOffice({ via });
  const spender = await connectToken(home, 'spender', ['--budget', '0.05 ETH'], SIGNED);
  const asker = await connectToken(home, 'asker', [], SIGNED);
  const served = await startServe(home);
  const [trusted, agent] = [await served.connect(spender.token), await served.connect(asker.token)];
  const payment = { to: recipient, value_wei: '5' };
  expect(await agent.call('chain_head')).toMatchObject({ chainId: 31337, source: 'local-node' });
  const { contents } = await agent.client.readResource({ uri: 'citrate://wallet' });
  expect(JSON.parse(contents[0].text)).toEqual(await agent.call('wallet_info'));

  const queued = await agent.call('tx_propose', payment);
  expect(queued).toMatchObject({ state: 'pending', origin: 'mcp:asker via test-agent' });
  expect((await agent.call('tx_propose', payment)).id).toBe(queued.id);
  expect(await trusted.refusal('request_status', { id: queued.id })).toEqual(
    await trusted.refusal('request_status', { id: 'mcpr-1' }),
  );
  await home.json(['requests', 'reject', queued.id, '--reason', 'not ours']);
  expect(await agent.call('request_status', { id: queued.id })).toMatchObject({
    state: 'rejected',
    reason: 'not ours',
  });

  const lift = node.use(on(SEND, () => RESET));
  const lost = await trusted.call('tx_propose', payment);
  expect(lost).toMatchObject({ state: 'outcome_unknown', tx_hash: expect.stringMatching(/^0x/) });
  lift();
  expect(await trusted.call('request_status', { id: lost.id, wait_seconds: 20 })).toMatchObject({
    state: 'approved',
    result: { txHash: lost.tx_hash },
    confirmation: { state: 'included' },
  });
  expect(await received()).toBe(5n);
  // It has been told the outcome, so the same call is now another payment.
  await expect.poll(() => home.entries().at(-1).event.type).toBe('OutcomeReported');
  const again = await trusted.call('tx_propose', payment);
  await trusted.call('request_status', { id: again.id, wait_seconds: 20 });
  expect(await received()).toBe(10n);

  const [from] = await chain.rpc('eth_accounts');
  const { contractAddress: to } = await chain.rpc('eth_sendTransactionSync', { from, data: counterWith(7) });
  expect((await agent.refusal('tx_propose', { to, data: '0xdeadbeef' })).code).toBe('simulation_failed');
  expect((await agent.refusal('tx_propose', { to: newAddress() })).code).toBe('invalid_amount');
  const call = await agent.call('tx_propose', { to, data: toFunctionSelector('increment()') });
  await chain.automine(false);
  await approve(home, call, '--wait', '0');
  expect(await agent.call('request_status', { id: call.id })).toMatchObject({
    state: 'approved',
    result: { blockNumber: null },
    confirmation: { state: 'waiting' },
  });
  await chain.rpc('anvil_setCode', to, '0x60006000fd');
  await chain.mine();
  expect(await agent.call('request_status', { id: call.id, wait_seconds: 20 })).toMatchObject({
    state: 'approved',
    confirmation: { state: 'reverted', receipt: { status: 0 } },
    lifecycle: { state: 'failed', final: true },
  });
});
