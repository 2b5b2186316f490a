import { expect, test } from 'vitest';
import { signing, startWorld } from './world.js';

const AS_USER = { identity: 'session' };

async function grantedSession() {
  const world = await startWorld();
  const { agent } = world;
  const [realm, user] = [await world.deploy(), await world.gnokey()];
  const scope = { allow_paths: [realm], spend_limit: '1000000ugnot', master_address: user.address };
  const proposal = await agent.call('gno_session_propose', scope);
  const session = async () => (await agent.call('gno_auth_status')).sessions[0];
  const refusal = async (input) => (await agent.refusal('gno_call', { ...input, ...AS_USER })).code;
  const stateOf = async ({ request_id }) => (await world.home.json(['requests', 'show', request_id])).state;

  expect(await refusal(signing(realm, 'too early'))).toBe('authentication_required');
  await user.paste(proposal.auth_command);
  await expect.poll(session).toMatchObject({ state: 'active', allow_paths: [realm] });
  return { ...world, realm, user, proposal, session, refusal, stateOf };
}

test('the printed commands give a session that acts as the user in its scope, until it is revoked', async () => {
  const { agent, realm, user, proposal, session, refusal, stateOf, deploy, query, notes } =
    await grantedSession();
  const { session_address } = proposal;
  await expect.poll(() => stateOf(proposal)).toBe('confirmed');

  const called = await agent.call('gno_call', signing(realm, 'as the user', AS_USER));
  expect(called).toMatchObject({ signer_address: session_address, master_address: user.address });
  await expect.poll(() => query('vm/qeval', `${realm}.signer`)).toContain(user.address);
  const left = 1_000_000 - called.fee_ugnot - called.storage_deposit_ugnot;
  await expect.poll(session).toMatchObject({ spend_remaining: `${left}ugnot` });

  expect(await refusal(signing(await deploy(), 'elsewhere'))).toBe('scope_mismatch');
  expect(await refusal(signing(realm, 'generous', { send: '1000000ugnot' }))).toBe('session_limit_exceeded');
  expect(await refusal(signing(realm, 'long'.repeat(5000)))).toBe('session_limit_exceeded');
  const script = { code: 'package main\n\nfunc main() {}\n', ...AS_USER };
  expect(await agent.refusal('gno_run', script)).toMatchObject({ code: 'authentication_required' });

  const revocation = await agent.call('gno_session_revoke', { session_address });
  expect(await refusal(signing(realm, 'too late'))).toBe('authentication_required');
  expect(await session()).toMatchObject({ state: 'revoke_pending' });
  await user.paste(revocation.revoke_command);
  await expect.poll(session).toMatchObject({ state: 'revoked' });
  await expect.poll(() => stateOf(revocation)).toBe('confirmed');
  expect(await notes(realm)).toEqual(['as the user']);
});

test('a write that is on its way when the user revokes ends as session_ended', async () => {
  const { realm, user, proposal, relay, session, refusal, notes } = await grantedSession();
  relay.beforeArrival(() => user.maketx(`session revoke -pubkey ${proposal.session_pubkey}`));

  expect(await refusal(signing(realm, 'on its way'))).toBe('session_ended');
  expect(await session()).toMatchObject({ state: 'revoked' });
  expect(await notes(realm)).toEqual([]);
});
