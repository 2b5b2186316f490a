import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { signIn } from '../../support/console.js';
import { startSite } from '../../support/gno/site.js';
import { makeHome } from '../../support/home.js';
import { useBinary } from '../../support/in-process.js';
import { PASSPHRASE, SIGNED } from '../../support/operator/office.js';
import { startServe } from '../../support/serve.js';
import { actionHome, approve, eventsOf, later, NODE_TOOLS, toolNames } from '../../support/services/home.js';
import { initOperator } from '../../support/set-up.js';
import { connectToken } from '../../support/tokens-connect.js';
import { startWorld } from '../../support/world.js';

/** Stands in for Kubo where it must misbehave. `npm run test:ipfs` has the real one. */
async function startPinner() {
  const pinned = new Set();
  const site = await startSite(({ path }) => {
    const { pathname, searchParams } = new URL(path, site.url);
    const cid = searchParams.get('arg');
    if (pathname.endsWith('/pin/add')) return site.onAdd(cid);
    return pinned.has(cid)
      ? { body: { Keys: { [cid]: {} } } }
      : { status: 500, body: { Message: 'not pinned', Type: 'error' } };
  });
  return Object.assign(site, {
    pinned,
    env: { CITRATE_KUBO_API: site.url },
    onAdd: (cid) => pinned.add(cid) && { body: { Pins: [cid] } },
    adds: () => site.requests.flatMap(({ path }) => /pin\/add\?arg=(\w+)/.exec(path)?.[1] ?? []),
  });
}

test('a tool with no back end is unlisted, and an action needs an operator', async () => {
  const [bare, agent] = await Promise.all([
    makeHome().server(NODE_TOOLS),
    makeHome({ env: (await startPinner()).env }).server(NODE_TOOLS),
  ]);
  const services = /^(pins?|memory|faucet|groups|cluster|invites?|devices|anchor)_/;
  expect((await toolNames(bare)).filter((name) => services.test(name))).toEqual([]);
  expect((await toolNames(agent)).filter((name) => services.test(name))).toEqual(['pins_list', 'pin_add']);
  expect(await agent.refusal('pin_add', { cid: 'bafy' })).toMatchObject({ code: 'operator_required' });
  for (const cid of ['', '/ipfs/bafy', 'bafy&recursive=false', 'b'.repeat(129)])
    expect(await agent.refusal('pin_add', { cid })).toMatchObject({ code: 'invalid_arguments' });
});

test('an action outlives its server, and of several processes one carries it out, at the back end that was approved', async () => {
  useBinary();
  const [kubo, otherKubo] = await Promise.all([startPinner(), startPinner()]);
  const home = await actionHome();
  const start = () => home.server({ ...NODE_TOOLS, env: kubo.env });
  const first = await start();
  const input = { cid: 'bafy1', idempotency_key: 'one' };
  const { requestId: id, ...queued } = await first.call('pin_add', input);
  expect(queued).toMatchObject({ state: 'pending', kind: 'pin_add', summary: 'Pin bafy1 on the IPFS node.' });
  expect(await first.refusal('pin_add', { ...input, cid: 'bafy2' })).toMatchObject({
    code: 'idempotency_conflict',
  });
  await first.kill();

  const approved = await approve(home, id, { wait: 0, exit: 5, env: otherKubo.env });
  expect(approved).toMatchObject({ state: 'approved', waiting: { reason: 'back_end' } });
  await home.json(['freeze']);
  const agents = await Promise.all([start(), start()]);
  expect((await agents[0].call('request_status', { id })).lifecycle.waiting.reason).toBe('frozen');
  expect([...kubo.requests, ...otherKubo.requests]).toEqual([]);

  await home.json(['unfreeze'], SIGNED);
  for (const status of await Promise.all(
    agents.map((each) => each.call('request_status', { id, wait_seconds: 30 })),
  ))
    expect(status).toMatchObject({
      state: 'approved',
      result: { pinned: 'bafy1' },
      lifecycle: { final: true },
    });
  expect(await agents[1].call('pin_add', input)).toMatchObject({ requestId: id, deduplicated: true });
  expect(kubo.adds()).toEqual(['bafy1']);
  expect(eventsOf(home, id)).toEqual(['Simulated', 'OperatorAsked', 'Approved', 'HandedOver', 'Completed']);
  expect((await home.run(['replay', id])).stdout).toMatch(/result +\{"pinned":"bafy1"/);
  await home.json(['journal', 'verify']);
});

test('a call that is cut off is never made again, and ends by what the service shows', async () => {
  useBinary();
  const kubo = await startPinner();
  const home = await actionHome({ env: kubo.env });
  const agent = await home.server(NODE_TOOLS);
  const ask = async (cid) => (await agent.call('pin_add', { cid, idempotency_key: cid })).requestId;
  const [lostReply, landed, lost] = [await ask('lostReply'), await ask('landed'), await ask('lost')];
  await agent.kill();

  kubo.onAdd = (cid) => kubo.pinned.add(cid) && 'hang up';
  expect((await approve(home, lostReply)).state).toBe('confirmed');
  for (const id of [landed, lost]) {
    const { child, done } = home.start(['requests', 'approve', id], SIGNED);
    kubo.onAdd = async () => child.kill('SIGKILL') && (await done) && 'hang up';
    await done;
  }
  kubo.pinned.add('landed');

  const next = await home.server({ ...NODE_TOOLS, ...later(3600) });
  const stateOf = async (id) => (await next.call('request_status', { id, wait_seconds: 30 })).state;
  expect([await stateOf(landed), await stateOf(lost)]).toEqual(['approved', 'outcome_unknown']);
  expect(await next.call('pin_add', { cid: 'lost', idempotency_key: 'lost' })).toMatchObject({
    requestId: lost,
  });
  expect(kubo.adds()).toEqual(['lostReply', 'landed', 'lost']);
});

test("a token's actions are its own, need no match with its chain, and end with it", async () => {
  const kubo = await startPinner();
  const { home, chain, server, accountId } = await startWorld({ env: kubo.env });
  await initOperator(home);
  const serve = await startServe(home);
  const connect = async (...terms) => serve.connect((await connectToken(home, ...terms, SIGNED)).token);
  const bound = await connect('bound', ['--account', accountId, '--chain', chain.id]);
  const other = await connect('other', []);

  const input = { cid: 'bafy', idempotency_key: 'same' };
  const [mine, theirs] = [await bound.call('pin_add', input), await other.call('pin_add', input)];
  expect(mine.requestId).not.toBe(theirs.requestId);
  expect(await other.refusal('request_status', { id: mine.requestId })).toMatchObject({
    code: 'request_not_found',
  });

  // The digest is a caller's approval of a payment, and none of an action.
  const approval = { simulationId: mine.requestId, intentDigest: mine.lifecycle.intentDigest };
  expect(await server.call('execute_transaction', approval)).toMatchObject({
    waiting: { reason: 'operator' },
  });
  await home.json(['token', 'revoke', 'bound']);
  expect(eventsOf(home, mine.requestId).at(-1)).toBe('Rejected');
  expect(kubo.requests).toEqual([]);

  // A service that was never reached has done nothing, so the key is free again.
  await kubo.stop();
  await approve(home, theirs.requestId, { exit: 1 });
  expect(await other.call('request_status', { id: theirs.requestId })).toMatchObject({
    state: 'failed',
    lifecycle: { failureCode: 'service_unavailable' },
  });
  expect(await other.call('pin_add', input)).toMatchObject({ state: 'pending' });
  await home.json(['journal', 'verify']);
});

test('an action is approved from the console, and carried out once', async () => {
  const kubo = await startPinner();
  const home = await actionHome({ env: kubo.env });
  const [{ token }, serve] = await Promise.all([connectToken(home, 'agent', [], SIGNED), startServe(home)]);
  const [agent, { call }] = await Promise.all([serve.connect(token), signIn(serve.origin)]);
  const { requestId } = await agent.call('pin_add', { cid: 'bafy' });

  const [card] = (await call('overview')).inbox;
  expect(card).toMatchObject({
    requestId,
    asker: { token: 'agent' },
    summary: 'Pin bafy on the IPFS node.',
    leaves: [],
  });
  expect(kubo.adds()).toEqual([]);
  await call('approve', { requestId, digest: card.decision.digest, passphrase: PASSPHRASE });

  expect(await agent.call('request_status', { id: requestId, wait_seconds: 30 })).toMatchObject({
    state: 'approved',
    result: { pinned: 'bafy' },
  });
  await call('approve', { requestId, digest: card.decision.digest, passphrase: PASSPHRASE });
  expect(kubo.adds()).toEqual(['bafy']);
  expect((await call('request', { requestId })).card.result).toContain('bafy');
  expect(JSON.stringify(await call('timeline', { requestId }))).toContain('HandedOver');

  // A stranger who scrapes a damaged home learns the code, and no more.
  appendFileSync(home.journalFile, 'nonsense\n');
  const scrape = await fetch(`${serve.origin}/metrics`);
  expect([scrape.status, (await scrape.json()).error]).toMatchObject([
    503,
    { message: 'The server cannot answer (journal_damaged). Its log says why.' },
  ]);
});
