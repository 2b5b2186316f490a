import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keccak256, pad, toFunctionSelector } from 'viem/utils';
import { expect, test } from 'vitest';
import { newHome } from '../../../src/app/product.js';
import { verifyHome } from '../../../src/queries/inspection.js';
import { COUNTER, counterWith, gateFixture, NODE } from '../../support/counter.js';
import { startProxy } from '../../support/faults/proxy.js';
import { continued, journalSigner, readLines, writeLines } from '../../support/operator/journal-file.js';
import { limits, SIGNED, startOffice } from '../../support/operator/office.js';
import { startServe } from '../../support/serve.js';
import { connectToken } from '../../support/tokens-connect.js';
import { configFor, startWorld } from '../../support/world.js';

const tested = (report) => ['--forge-tests', gateFixture(report)];
const check = (args, ...more) => [
  'gate',
  'check',
  gateFixture('Counter.json'),
  '--constructor-args',
  args,
  ...more,
];
const approve = ({ id, lifecycle }) => ['requests', 'approve', id, '--digest', lifecycle.intentDigest];

test('only exactly the code that is READY can be proposed, and only while it is', async () => {
  const { chain, home, accountId } = await startOffice();
  const { token } = await connectToken(home, 'builder', [], SIGNED);
  const agent = await (await startServe(home, { tools: 'node,wallet' })).connect(token);
  const seven = pad('0x07');
  const deploy = { bytecode: COUNTER, constructor_args: seven, idempotency_key: 'counter' };
  const initcodeHash = keccak256(counterWith(7));
  const unchecked = { code: 'deploy_not_ready', failing: ['forge_tests', 'fork_dry_run'] };
  expect(await agent.refusal('deploy_propose', deploy)).toMatchObject({ ...unchecked, initcodeHash });
  const operation = { type: 'deploy', data: `0x${counterWith(7).slice(2).toUpperCase()}` };
  expect(
    await agent.refusal('simulate_transaction', {
      accountId,
      chain: chain.id,
      operation,
      idempotencyKey: 'way-round',
    }),
  ).toMatchObject(unchecked);

  const passing = check(seven, ...tested('forge-passed.json'));
  expect((await home.refusal(passing, { stdin: 'a wrong guess\n' })).code).toBe('wrong_passphrase');
  expect(await home.json(passing, SIGNED)).toMatchObject({
    verdict: 'READY',
    initcodeHash,
    compiler: 'solc=0.8.39+commit.ce47f2c8;optimizer=true;runs=200;evm=cancun;viaIR=false',
    items: [{ evidence: { counts: { passed: 2, skipped: 1 } } }, { id: 'fork_dry_run', pass: true }],
  });
  expect(await agent.refusal('deploy_propose', { ...deploy, constructor_args: pad('0x08') })).toMatchObject(
    unchecked,
  );
  const queued = await agent.call('deploy_propose', deploy);
  expect(queued).toMatchObject({ state: 'pending', summary: expect.stringContaining(initcodeHash) });

  expect(await home.json(check(seven, ...tested('forge-failed.json')), { exit: 3 })).toMatchObject({
    verdict: 'NOT_READY',
    endedRequests: [queued.id],
  });
  const reason = expect.stringContaining('forge_tests: 1 of 5 tests failed.');
  expect(await agent.call('request_status', { id: queued.id })).toMatchObject({ state: 'rejected', reason });
  expect(await agent.refusal('deploy_propose', deploy)).toMatchObject({
    failing: ['forge_tests'],
    message: reason,
  });

  await home.json(passing, SIGNED);
  const overtaken = await agent.call('deploy_propose', deploy);
  const top = '[gate]\nrequired = ["forge_tests", "slither"]';
  home.configure(configFor(chain.id, chain.url, { top, policy: limits() }));
  expect(await home.refusal(approve(overtaken), SIGNED)).toMatchObject({
    code: 'deploy_not_ready',
    failing: ['slither'],
  });
  expect((await home.json(['gate', 'list'])).records).toMatchObject([
    { verdict: 'NOT_READY', failing: ['slither'] },
  ]);

  home.configure(configFor(chain.id, chain.url, { policy: limits() }));
  const last = await agent.call('deploy_propose', deploy);
  await home.json(approve(last), SIGNED);
  const { confirmation } = await agent.call('request_status', { id: last.id, wait_seconds: 20 });
  const count = { to: confirmation.receipt.contractAddress, data: toFunctionSelector('count()') };
  expect((await agent.call('chain_call', count)).result).toBe(seven);

  // With the journal's key and no operator's, neither a verdict nor a way past one can be forged.
  const entries = home.entries();
  const signed = entries.find(({ event }) => event.type === 'Signed');
  const [ready, notReady] = entries.filter(({ event }) => event.type === 'GateChecked');
  const verify = async (...more) => {
    const [file, before] = [
      join(home.root, 'forged.jsonl'),
      readLines(home.journalFile).slice(0, signed.seq - 1),
    ];
    writeLines(file, continued(before, await journalSigner(home), more));
    await verifyHome(
      newHome(home.env, () => {}),
      {},
      { file },
    );
  };
  await verify(signed);
  await expect(verify(notReady, signed)).rejects.toThrow('signs code that is not READY');
  await expect(verify(notReady, ready)).rejects.toThrow("lacks the operator's signature");
  await expect(verify({ event: { ...ready.event, authorization: undefined } })).rejects.toThrow(
    "lacks the operator's signature",
  );
});

test("the dry run sees the chain's state, sends it nothing, and fails what a fork cannot show", async () => {
  const node = await startProxy();
  const via = ({ url }) => Object.assign(node, { target: url }).url;
  const top = '[gate]\nrequired = ["fork_dry_run"]';
  const { chain, home, address, accountId, server } = await startWorld({
    chainId: 40204,
    via,
    top,
    policy: 'allow_deploys = true',
  });
  const reasonOf = async (args) => (await home.json(args, { exit: 3 })).items[0].reason;
  expect(await reasonOf(check(pad('0x64')))).toBe('The deploy reverted.');
  // It calls 0x0100 + 0x20, an address that no scan of the code would find.
  expect(await reasonOf(['gate', 'check', '0x60008080806101006020015afa00'])).toContain('precompile 0x0120');

  // It reverts unless there is code at this address.
  const neighbour = 'ab'.repeat(20);
  const bytecode = `0x73${neighbour}3b601d57600080fd5b00`;
  await chain.rpc('anvil_setCode', `0x${neighbour}`, '0x00');
  await chain.mine();
  expect((await home.json(['gate', 'check', bytecode])).verdict).toBe('READY');
  expect(node.calls.filter(({ method }) => /send|anvil_/.test(method))).toEqual([]);
  expect(await chain.count(address)).toBe(0);
  const agent = await home.server(NODE);
  expect((await agent.call('deploy_propose', { bytecode, gas: 100_000 })).state).toBe('pending');

  // The key of a simulation that the gate does not bind is no way past it.
  const data = counterWith(7);
  const operation = { type: 'deploy', data, amount: '0' };
  await server.call('simulate_transaction', { accountId, chain: chain.id, operation, idempotencyKey: 'own' });
  const twin = { bytecode: data, idempotency_key: 'own' };
  expect((await agent.refusal('deploy_propose', twin)).code).toBe('deploy_not_ready');

  const [from] = await chain.rpc('eth_accounts');
  const receipt = await chain.rpc('eth_sendTransactionSync', { from, data });
  const transaction = await chain.rpc('eth_getTransactionByHash', receipt.transactionHash);
  const ownRun = join(home.root, 'run.json');
  writeFileSync(ownRun, JSON.stringify({ transaction, receipt }));
  expect((await home.json(check(pad('0x07'), '--fork-dry-run', ownRun))).verdict).toBe('READY');
  expect((await agent.call('deploy_propose', twin)).state).toBe('pending');
});
