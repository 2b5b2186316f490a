import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { keccak256 } from 'viem/utils';
import { expect, test } from 'vitest';
import { citrateFaucet } from '../../../src/features/node/services/citrate-faucet.js';
import { redirectTo, startSite } from '../../support/gno/site.js';
import { continued, journalSigner, readLines, writeLines } from '../../support/operator/journal-file.js';
import { SIGNED } from '../../support/operator/office.js';
import { eventsOf, later, NODE_TOOLS } from '../../support/services/home.js';
import { initOperator } from '../../support/set-up.js';
import { startWorld } from '../../support/world.js';

const CODE = '0x600160005360016000f3';
const TX = `0x${'ab'.repeat(32)}`;
const SENT = { body: { success: true, tx_hash: TX, message: 'Sent 10 SALT' } };
const DAY_MS = 24 * 60 * 60_000;

const refusal = (code, more) => ({ body: { success: false, code, ...more } });

test('the faucet is asked only under a grant, for a READY deploy that lacks funds, and once a day', async () => {
  const faucet = await startSite(() => SENT);
  const { home, chain, server, accountId, address } = await startWorld({
    top: `[faucet]\nurl = "${faucet.url}"\n[gate]\nrequired = ["forge_tests"]`,
  });
  await initOperator(home);
  const agents = await Promise.all([home.server(NODE_TOOLS), home.server(NODE_TOOLS)]);
  const input = { initcode_hash: keccak256(CODE) };
  const ask = (agent = agents[0], more = {}) => agent.call('faucet_request', { ...input, ...more });
  const grant = (account = accountId) => home.json(['faucet', 'grant', '--account', account], SIGNED);

  expect(await ask()).toMatchObject({ state: 'disabled', outcome: null });
  expect(await home.refusal(['faucet', 'grant'], { stdin: 'a wrong guess\n' })).toMatchObject({
    code: 'wrong_passphrase',
  });
  const old = await server.call('create_wallet', { label: 'old' });
  await grant(old.accountId);
  await home.json(['account', 'delete', old.accountId, '--force', '--yes'], SIGNED);
  expect((await ask()).state).toBe('wallet_changed');
  await grant();
  expect(await ask()).toMatchObject({ state: 'no_pending_deploy', gate: 'NOT_READY' });

  const report = join(home.root, 'tests.json');
  writeFileSync(
    report,
    JSON.stringify({ 'A.t.sol:A': { test_results: { 'test_a()': { status: 'Success' } } } }),
  );
  await home.json(['gate', 'check', CODE, '--forge-tests', report], SIGNED);
  expect(await ask()).toMatchObject({ state: 'not_needed', balanceWei: `${10n ** 19n}` });
  await chain.fund(address, '0');
  expect(faucet.requests).toEqual([]);

  faucet.answer = () => refusal('captcha_required');
  expect(await ask()).toMatchObject({
    outcome: 'challenge_required',
    nextEligibleAtMs: null,
    faucetPage: faucet.url,
  });

  faucet.answer = () => {
    expect(home.entries().at(-1).event.type).toBe('HandedOver');
    return SENT;
  };
  const answers = await Promise.all(
    [0, 1, 0, 1].map((index, key) => ask(agents[index], { idempotency_key: `${key}` })),
  );
  expect(answers.map(({ state }) => state).sort()).toEqual(['requested', 'waiting', 'waiting', 'waiting']);
  const winner = answers.findIndex(({ state }) => state === 'requested');
  const { requestId, nextEligibleAtMs } = answers[winner];
  expect(answers[winner]).toMatchObject({ outcome: 'sent', txHash: TX, balanceWei: '0' });
  expect(nextEligibleAtMs).toSatisfy((ms) => ms > Date.now() + DAY_MS - 600_000 && ms <= Date.now() + DAY_MS);
  expect(await ask(agents[1], { idempotency_key: `${winner}` })).toMatchObject({
    requestId,
    outcome: 'sent',
  });
  expect(eventsOf(home, requestId)).toEqual(['Simulated', 'Approved', 'HandedOver', 'Completed']);
  expect(faucet.requests.slice(1)).toEqual([
    { method: 'POST', path: '/faucet', body: JSON.stringify({ address }) },
  ]);

  expect((await home.json(['faucet', 'revoke', '--account', accountId])).revoked).toHaveLength(1);
  expect((await ask()).state).toBe('wallet_changed');
  await grant();
  expect(await ask()).toMatchObject({ state: 'waiting', nextEligibleAtMs });
  expect((await home.json(['faucet', 'list'])).grants).toContainEqual({
    chain: chain.id,
    address: address.toLowerCase(),
    nextEligibleAt: new Date(nextEligibleAtMs).toISOString(),
  });
  await Promise.all([server, ...agents].map((each) => each.close()));

  const tomorrow = await home.server({ ...NODE_TOOLS, ...later(DAY_MS / 1000) });
  await chain.rpc('evm_increaseTime', DAY_MS / 1000);
  await chain.mine();
  const retryAt = Math.ceil((Date.now() + DAY_MS) / 1000) + 3600;
  faucet.answer = () => refusal('rate_limited', { next_eligible_at: retryAt });
  expect(await ask(tomorrow)).toMatchObject({ outcome: 'rate_limited', nextEligibleAtMs: retryAt * 1000 });
  expect((await ask(tomorrow)).state).toBe('waiting');
  expect(faucet.requests).toHaveLength(3);
  await home.json(['journal', 'verify']);

  // Whoever has the journal's key, and no operator's, can neither give a grant nor act without one.
  const lines = readLines(home.journalFile);
  const entries = home.entries();
  const handOver = entries.findIndex(
    ({ request, event }) => request === requestId && event.type === 'HandedOver',
  );
  const { grant: name } = entries.findLast(({ event }) => event.type === 'GrantGiven').event;
  for (const [forged, fault] of [
    [[{ event: { type: 'GrantGiven', grant: 'another' } }], /lacks the operator's signature/],
    [[{ event: { type: 'GrantRevoked', grant: name } }, entries[handOver]], /nor a grant/],
  ]) {
    writeLines(report, continued(lines.slice(0, handOver), await journalSigner(home), forged));
    expect((await home.refusal(['journal', 'verify', '--file', report])).message).toMatch(fault);
  }
});

test('an answer counts as a refusal only if it shows that nothing was sent', async () => {
  const site = await startSite();
  const faucet = citrateFaucet({ url: new URL(`${site.url}/?key=hunter22`), secrets: ['hunter22'] }, () => 0);
  const ask = () => faucet.perform({ operation: { address: 'someone' } });
  const limited = { kind: 'refused', code: 'faucet_rate_limited' };
  const cases = [
    [SENT, { kind: 'done', result: { txHash: TX } }],
    [{ body: { success: true, tx_hash: '<b>' } }, { kind: 'done', result: { txHash: null } }],
    [refusal('rate_limited', { retry_after_secs: 60 }), { ...limited, retryAt: '1970-01-01T00:01:00.000Z' }],
    [
      refusal('rate_limited', { next_eligible_at: 1e300 }),
      { ...limited, retryAt: '1970-01-08T00:00:00.000Z' },
    ],
    [refusal(undefined, { message: 'Rate limited: 3 h' }), limited],
    [{ status: 429 }, limited],
    [refusal(undefined, { message: 'CAPTCHA required' }), { code: 'faucet_challenge' }],
    [
      refusal('not_member', { message: 'No hunter22\x1b' }),
      { code: 'service_refused', message: 'No [redacted]\\u001b' },
    ],
    [redirectTo(`${site.url}/elsewhere`, 307), { code: 'service_refused' }],
    [refusal('rpc_error'), { kind: 'unknown' }],
    [{ status: 502, body: 'Bad gateway' }, { kind: 'unknown' }],
    [{ body: 'x'.repeat(100_000) }, { kind: 'unknown' }],
    ['hang up', { kind: 'unknown' }],
  ];
  for (const [reply, progress] of cases) {
    site.answer = () => reply;
    expect(await ask()).toMatchObject(progress);
  }
  expect(site.requests).toHaveLength(cases.length);
  await site.stop();
  expect(await ask()).toMatchObject({ kind: 'refused', code: 'service_unavailable' });
});
