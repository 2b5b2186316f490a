import { parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { startChain } from '../support/chain.js';
import { expectNothingSigned } from '../support/evidence.js';
import { FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { readLines, writeLines } from '../support/operator/journal-file.js';
import { limits, payAsStranger, SIGNED, startOffice, typing } from '../support/operator/office.js';
import { approvalOf, configFor } from '../support/world.js';

const GUESS = typing('a guess at the passphrase');

/** Runs an act with a wrong passphrase, which must write nothing, and then with the right one. */
async function expectNeedsOperator(home, args, type) {
  const acts = () => home.entries().filter(({ event }) => event.type === type);
  const before = acts();
  expect(await home.refusal(args, GUESS), args.join(' ')).toMatchObject({
    code: 'wrong_passphrase',
    exit: 4,
  });
  expect(acts()).toEqual(before);
  const result = await home.json(args, SIGNED);
  expect(acts().at(-1).event.authorization).toMatchObject({ signature: expect.any(String) });
  return result;
}

test('an agent with its tools, config.toml and its own environment cannot raise a limit', async () => {
  const { home, chain, url, address, server, agent, statePolicy, newAgent } = await startOffice();
  const tooMuch = agent.input('too-much', { amount: '3' });

  statePolicy(limits({ perTransaction: '9' }));
  await expect(home.server()).rejects.toThrow(/policy_looser.*per_transaction/);
  expect(await home.refusal(['policy', 'apply'])).toMatchObject({ exit: 2 });

  statePolicy(undefined);
  const looser = JSON.stringify({ [chain.id]: { assets: { native: { per_transaction: '9' } } } });
  await expect(home.server({ env: { CRYPTO_MCP_TRANSFER_POLICY: looser } })).rejects.toThrow(/policy_looser/);

  const added = await startChain({ chainId: 1337 });
  await added.fund(address);
  home.configure(configFor(chain.id, url) + configFor(added.id, added.url));
  const unconfigured = (await newAgent()).server;
  for (const each of [server, unconfigured])
    expect(await each.refusal('simulate_transaction', tooMuch)).toMatchObject({ code: 'policy_denied' });
  expect(await unconfigured.refusal('simulate_transaction', { ...tooMuch, chain: added.id })).toMatchObject({
    code: 'policy_denied',
    rule: 'chains',
  });
});

test('an agent cannot approve its own request, through a tool or the command line', async () => {
  const office = await startOffice();
  const { home, server, ask } = office;
  const request = await ask('rent');
  const { requestId, preflight } = request;

  const { tools } = await server.client.listTools();
  expect(tools.map(({ name }) => name).join()).not.toMatch(/approve|freeze|policy|operator/);
  expect(await server.call('execute_transaction', approvalOf(request))).toMatchObject({ state: 'simulated' });
  expect(
    await home.json(['transfer', 'approve', requestId, '--digest', preflight.intentDigest], { exit: 5 }),
  ).toMatchObject({ state: 'simulated' });
  expect(await home.refusal(['transfer', 'sign', requestId])).toMatchObject({ code: 'request_not_pending' });
  expect(await home.refusal(['requests', 'approve', requestId, '--yes'])).toMatchObject({ exit: 2 });

  expect(office.events()).not.toContain('Approved');
  await expectNothingSigned(office);
});

test('tightening needs nobody and binds a running server, and loosening needs the operator', async () => {
  const { home, server, agent, accountId, statePolicy, pay } = await startOffice();
  const limitsNow = async () => (await server.call('get_wallet_capabilities')).chains[0].limits;
  await pay('first', { amount: '0.08' });

  statePolicy(limits({ perDay: '0.1' }));
  expect(await home.json(['policy', 'apply'])).toMatchObject({ changed: true, loosened: [] });

  expect(await limitsNow()).toEqual({
    assets: { native: { perTransaction: '2', perDay: '0.1', askAbove: '0.1' } },
    last24Hours: [{ accountId, asset: 'native', spent: '0.08', remaining: '0.02' }],
    feesPerDay: '0.1',
    feesLast24Hours: [
      { accountId, spent: expect.stringMatching(/^0\.0000/), remaining: expect.stringMatching(/^0\.0999/) },
    ],
  });
  expect((await home.run(['capabilities'])).stdout).toMatch(
    /ETH: per_transaction 2, per_day 0.1, ask_above 0.1\n.*fees_per_day 0.1 ETH\n.*0.08 ETH spent, 0.02 left/,
  );
  expect(
    await server.refusal('simulate_transaction', agent.input('second', { amount: '0.03' })),
  ).toMatchObject({ code: 'policy_denied', rule: 'assets.native.per_day' });

  // One bound that is raised is enough, whatever else is lowered.
  statePolicy(limits({ perDay: '1', perTransaction: '1' }));
  const { loosened } = await expectNeedsOperator(home, ['policy', 'apply'], 'PolicyApplied');

  expect(loosened).toEqual(['eip155:31337: fees_per_day', 'eip155:31337: assets.native.per_day']);
  await pay('second', { amount: '0.03' });
  expect((await limitsNow()).last24Hours).toMatchObject([{ spent: '0.11', remaining: '0.89' }]);
});

test('exporting, adopting nonces, abandoning and deleting by force each need the operator', async () => {
  const { home, chain, agent, accountId, address, recipient, pay } = await startOffice();
  await pay('first');
  const { mnemonic } = await expectNeedsOperator(home, ['account', 'export', accountId], 'AccountExported');
  expect(mnemonic.split(' ').length).toBeGreaterThanOrEqual(12);

  await payAsStranger(chain, address, recipient);
  await expectNeedsOperator(home, ['account', 'sync'], 'LaneSynced');

  await chain.automine(false);
  const { requestId } = await agent.send('stuck');
  await expectNeedsOperator(home, ['requests', 'abandon', requestId], 'Abandoned');

  expect(await home.refusal(['account', 'delete', accountId])).toMatchObject({ code: 'account_in_use' });
  await expectNeedsOperator(home, ['account', 'delete', accountId, '--force'], 'AccountDeleted');
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true });
});

test('a freeze stops a running server at once, leaves what is signed watched and cancellable, and needs the operator to lift', async () => {
  const { home, chain, server, agent, statePolicy, ask, received } = await startOffice();
  await chain.automine(false);
  const [kept, recalled] = [await agent.send('kept'), await agent.send('recalled')];
  const [unsigned, asked] = [await agent.simulate('unsigned'), await ask('asked')];

  home.configure('an agent has broken this file');
  const { signedRequests } = await home.json(['freeze', '--reason', 'the agent is looping']);
  statePolicy(limits());

  expect(signedRequests).toEqual([kept.requestId, recalled.requestId]);
  expect(await server.call('get_wallet_capabilities')).toMatchObject({ frozen: true });
  const frozen = { code: 'frozen' };
  expect(await server.refusal('execute_transaction', approvalOf(unsigned))).toMatchObject(frozen);
  expect(await server.refusal('speed_up_transaction', { requestId: kept.requestId })).toMatchObject(frozen);
  expect(await home.refusal(['requests', 'approve', asked.requestId], SIGNED)).toMatchObject(frozen);

  await server.call('cancel_transaction', { requestId: recalled.requestId });
  await chain.mine();
  await expect.poll(() => agent.status(kept)).toMatchObject({ state: 'confirmed' });
  await expect.poll(() => agent.status(recalled)).toMatchObject({ state: 'cancelled' });
  expect(await received()).toBe(parseEther('0.01'));

  await expectNeedsOperator(home, ['unfreeze'], 'Unfrozen');
  expect(await agent.execute(unsigned)).toMatchObject({ state: 'broadcast', nonce: 2 });
});

test('a journal cut back to before a freeze opens frozen, and signs nothing', async () => {
  const office = await startOffice();
  const { home, server, newAgent } = office;
  await server.close();
  const before = readLines(home.journalFile);
  await home.json(['freeze']);

  writeLines(home.journalFile, before);
  const agent = await newAgent();

  await expect.poll(() => agent.server.stderr).toContain('so the home is frozen');
  await expect(agent.send('after-the-cut')).rejects.toThrow(/"code":"frozen"/);
  await expectNothingSigned(office);
});

test('a journal cut back to before its first operator still needs that operator', async () => {
  const home = fixtureHome();
  const founded = FIXTURE.entries.findIndex(({ event }) => event.type === 'OperatorsFounded');
  writeLines(home.journalFile, FIXTURE.lines.slice(0, founded));

  expect(await home.refusal(['operator', 'init'], GUESS)).toMatchObject({ code: 'operator_exists' });
  expect(await home.json(['replay'])).toMatchObject({ freeze: { cause: 'rolled_back' } });
  await expectNeedsOperator(home, ['unfreeze', '--force'], 'Unfrozen');
});
