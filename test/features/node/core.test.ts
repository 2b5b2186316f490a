import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { citrateCore } from '../../../src/features/node/services/citrate-core.js';
import { tempFolder } from '../../support/folders.js';
import { makeHome } from '../../support/home.js';
import { SIGNED } from '../../support/operator/office.js';
import { startServe } from '../../support/serve.js';
import { startCore } from '../../support/services/core.js';
import { actionHome, approve, eventsOf, NODE_TOOLS } from '../../support/services/home.js';
import { connectToken } from '../../support/tokens-connect.js';

const LINK = 'citrate://invite?g=team&t=admits-its-holder&k=key';
const REVOKE = { group: 'team', invite_id: '0123456789abcdef' };

function configOf({ url, token }) {
  const file = join(tempFolder(), 'core.token');
  writeFileSync(file, `\uFEFF${token}\r\n`);
  return `[core]\nurl = "${url}"\ntoken_file = "${file}"\n`;
}

test("Core's reads are passed on as bounded data, and its token goes only to a program that proves itself", async () => {
  const core = await startCore();
  const agent = await makeHome({ config: configOf(core) }).server(NODE_TOOLS);

  const reads = [
    'groups_list',
    'devices_list',
    'cluster_status',
    'cluster_peers',
    'cluster_devices',
    'invites_list',
  ];
  for (const [index, name] of reads.entries()) {
    const input = index < 2 ? {} : { group: 'team' };
    core.reads[name] = { total: index, source: 'local-node' };
    expect(await agent.call(name, input)).toMatchObject({
      total: index,
      source: 'citrate-core',
      untrustedFields: expect.arrayContaining(['total']),
    });
    expect(core.calls.at(-1)).toEqual({ name, input });
  }

  core.restart();
  core.reads.invites_list = {
    invites: [{ inviteId: 'a1', forHandle: `\u202eevil ${LINK} ${'x'.repeat(999)}`, link: LINK }],
  };
  expect((await agent.call('invites_list', { group: 'team' })).invites).toEqual([
    { inviteId: 'a1', forHandle: expect.stringMatching(/^\\u202eevil \[redacted\] x{100,200}… /) },
  ]);

  const groups = (length) => Array(length).fill({ name: 'x'.repeat(100) });
  core.reads.groups_list = { groups: groups(1500) };
  expect((await agent.call('groups_list')).groups).toHaveLength(1500);
  core.reads.groups_list = { groups: groups(3000) };
  expect((await agent.refusal('groups_list')).code).toBe('result_too_large');

  core.reads = {};
  expect(await agent.refusal('groups_list')).toMatchObject({
    code: 'service_refused',
    untrustedServiceText: 'Not found.\\u001b[2J [redacted]',
  });
  expect(await agent.refusal('cluster_peers', { group: 'two words' })).toMatchObject({
    code: 'invalid_arguments',
  });

  Object.assign(core, { knows: 'another token', bearers: [] });
  expect(await agent.refusal('groups_list')).toMatchObject({ code: 'service_unproven' });
  expect(core.bearers).toEqual([]);
  await core.stop();
  expect(await agent.refusal('groups_list')).toMatchObject({ code: 'service_unavailable' });
});

test('a write reaches Core once, after our approval, and ends as Core says', async () => {
  const core = await startCore();
  const home = await actionHome({ config: configOf(core) });
  const { token } = await connectToken(home, 'agent', [], SIGNED);
  let serve = await startServe(home);
  let agent = await serve.connect(token);
  const ending = (id) => agent.call('request_status', { id, wait_seconds: 30 });
  async function passOn(name, input, exit = 5) {
    const before = core.calls.length;
    const { requestId, state } = await agent.call(name, input);
    expect([state, core.calls.length]).toEqual(['pending', before]);
    await approve(home, requestId, { wait: 0, exit });
    expect(core.calls.slice(before).filter((call) => call.name === name)).toEqual([{ name, input }]);
    return requestId;
  }

  const invite = await passOn('invite_create', { group: 'team', for_handle: 'ada' });
  expect(await agent.call('request_status', { id: invite })).toMatchObject({
    state: 'running',
    lifecycle: { waiting: { reason: 'service_answer' } },
  });
  await serve.stop('SIGKILL');
  core.decide({ state: 'approved', result: { group: 'team', inviteId: '0123456789abcdef', link: LINK } });
  serve = await startServe(home);
  agent = await serve.connect(token);
  expect(await ending(invite)).toMatchObject({
    state: 'approved',
    result: { group: 'team', inviteId: '0123456789abcdef', link: LINK },
  });
  const other = await home.server(NODE_TOOLS);
  const elsewhere = [
    readFileSync(home.journalFile, 'utf8'),
    JSON.stringify(await other.call('request_status', { id: invite })),
    JSON.stringify(await home.json(['replay', invite])),
  ];
  for (const text of elsewhere) {
    expect(text).toContain('0123456789abcdef');
    expect(text).not.toMatch(new RegExp(`admits-its-holder|${core.token}`));
  }
  await other.close();

  const share = await passOn('cluster_share', { group: 'team', cid: 'bafy' });
  core.decide({ state: 'rejected', reason: 'not that file' });
  expect(await ending(share)).toMatchObject({
    state: 'failed',
    lifecycle: { untrustedNodeText: expect.stringContaining('rejected: not that file') },
  });

  // After a restart, Core gives the same id to somebody else's request.
  const join = await passOn('cluster_join', { group: 'team' });
  core.restart();
  for (let count = 0; count < 3; count++) core.enqueue('cluster_join', { group: 'other' });
  core.decide({ state: 'approved', result: { joined: 'other' } });
  expect((await ending(join)).state).toBe('outcome_unknown');

  // An approval costs a process and a key derivation, so the other endings are tested on the back end alone.
  for (const [type, input] of Object.entries({ invite_revoke: REVOKE, anchor_propose: {} })) {
    expect((await agent.call(type, input)).state).toBe('pending');
    const { intent } = home.entries().findLast(({ event }) => event.type === 'Simulated').event;
    expect(intent.operation).toEqual({ type, ...input });
  }
  await home.json(['journal', 'verify']);
});

test('a server asks Core what became of a write, although nobody waits for it', async () => {
  const core = await startCore();
  const home = await actionHome({ config: configOf(core) });
  const agent = await home.server(NODE_TOOLS);
  const { requestId } = await agent.call('cluster_join', { group: 'team' });
  await approve(home, requestId, { wait: 0, exit: 5 });

  core.decide({ state: 'approved', result: { joined: 'team' } });

  await expect.poll(() => eventsOf(home, requestId)).toContain('Completed');
});

test('a lost answer or an error after Core approves leaves the outcome in doubt, and a long result is left out', async () => {
  const core = await startCore();
  const service = citrateCore({ url: new URL(core.url), token: core.token });
  const intent = { operation: { type: 'anchor_propose' } };
  async function after(decision) {
    const { ticket } = await service.perform(intent);
    core.decide(decision);
    return service.poll(intent, ticket);
  }
  expect(await after({ state: 'failed', error: 'timed out' })).toMatchObject({ kind: 'unknown' });
  expect(await after({ state: 'expired' })).toMatchObject({ kind: 'refused' });
  expect(await after({ state: 'approved', result: { skipped: Array(3000).fill('x'.repeat(100)) } })).toEqual({
    kind: 'done',
    result: { omitted: expect.stringContaining('longer than') },
  });
  const result = { approvalCardsRaised: 1, skipped: [] };
  expect(await after({ state: 'approved', result })).toEqual({ kind: 'done', result });

  core.hangsUpOn = 'invite_revoke';
  const revoke = { operation: { type: 'invite_revoke', ...REVOKE } };
  expect(await service.perform(revoke)).toMatchObject({ kind: 'unknown' });
  expect(core.calls.filter(({ name }) => name === 'invite_revoke')).toEqual([
    { name: 'invite_revoke', input: REVOKE },
  ]);
});
