import * as z from 'zod';
import { isGnoAddress } from '../../../chains/gno/address.js';
import { ugnot } from '../../../chains/gno/coins.js';
import { gnoHint } from '../../../chains/gno/errors.js';
import { partsOf } from '../../../chains/gno/signer.js';
import { toWaybillError, WaybillError } from '../../../core/errors.js';
import { cancel, handOver, laneRefOf, NO_WAIT, refresh, retireAccount } from '../../../engine/index.js';
import { READS_WORLD, WRITES_ONCE } from '../../../tools/annotations.js';
import { sessionCommand } from './gnokey.js';
import { covers, readSessions, realmsIn, writeFee } from './session-state.js';
import { findKey, gpub, keysOn, latestRequest } from './signers.js';
import { defineGnoTool, NODE_ERRORS } from './tool.js';
import { inputOf } from './write.js';

const WATCH_REVOCATION_MS = 7 * 24 * 3_600_000;
// What a light write costs at the usual price, for when the node cannot be asked.
const USUAL_FEE = 20_000n;

export const gnoSessionRevoke = defineGnoTool({
  name: 'gno_session_revoke',
  description:
    'Stop signing with a session at once, and return the gnokey command with which the user revokes it on chain.',
  input: { session_address: z.string().max(128) },
  annotations: WRITES_ONCE,
  connectTokens: 'none',
  errors: ['unknown_profile', 'session_unmanaged'],
  async run(context, profile, { session_address }) {
    const { engine, actor } = context;
    const key = await findKey(context, profile, 'session', session_address);
    if (!key) {
      throw new WaybillError('session_unmanaged', {
        message: 'This home has no such session on this chain.',
        hint: gnoHint`See ${'gno_auth_status'}. The user can revoke any session with manual_command, given the session's public key.`,
        session_address: isGnoAddress(session_address) ? session_address : undefined,
        manual_command: sessionCommand('revoke', { pubkey: 'SESSION_GPUB' }, USUAL_FEE, profile),
      });
    }
    // The key is retired first, whatever fails later: a revocation must never wait for a node or a policy.
    await retireAccount(engine, actor, key.accountId);
    const latest = (kind: string) => engine.read((state) => latestRequest(state, key, kind));
    const [grant, earlier] = [await latest('gno_session_grant'), await latest('gno_session_revoke')];
    const track = async () => {
      await refresh(engine, key);
      if (grant) await cancel(engine, actor, { requestId: grant.id }, NO_WAIT);
      if (earlier?.state === 'confirmed') return earlier;
      const asked = inputOf(profile, { key, operation: { type: 'gno_session_revoke' } });
      const until = engine.clock.now() + WATCH_REVOCATION_MS;
      return (await handOver(engine, actor, asked, { until })).request;
    };
    const [request, fee] = await Promise.all([
      track().catch(toWaybillError),
      writeFee(context, profile).catch(() => USUAL_FEE),
    ]);
    const failed = request instanceof WaybillError;
    const untracked = failed ? ` The revocation could not be journalled as a request (${request.code}).` : '';
    return {
      state: 'revoke_pending',
      profile: profile.name,
      request_id: failed ? undefined : request.id,
      session_address,
      session_pubkey: gpub(key),
      revoke_command: sessionCommand('revoke', { pubkey: gpub(key) }, fee, profile),
      next: `This home signs nothing more with it. Give the user revoke_command, to end it on chain too.${untracked}`,
    };
  },
});

export const gnoAuthStatus = defineGnoTool({
  name: 'gno_auth_status',
  description:
    "List this home's sessions on the profile's chain, with the state, scope and remaining limit that the chain shows.",
  input: {},
  annotations: READS_WORLD,
  connectTokens: 'unbound',
  errors: NODE_ERRORS,
  async run(context, profile) {
    const { engine } = context;
    const waiting = await engine.read((state) => {
      const ids = keysOn(state, profile, 'session').map(({ accountId }) => accountId);
      return state
        .openRequests()
        .filter(({ handover, intent }) => handover && ids.includes(intent.accountId));
    });
    await Promise.all(waiting.map(({ intent }) => refresh(engine, laneRefOf(intent))));
    const sessions = (await readSessions(context, profile)).map(
      ({ key, state, scope, spendLimit, remaining, expiresAt }) => ({
        state,
        session_address: key.name,
        session_pubkey: gpub(key),
        master_address: partsOf(key.signer).owner,
        allow_paths: realmsIn(scope),
        allow_run: covers(scope, undefined),
        spend_limit: ugnot(spendLimit),
        spend_remaining: ugnot(remaining),
        expires_at: expiresAt > 0 ? new Date(expiresAt * 1000).toISOString() : undefined,
      }),
    );
    return { profile: profile.name, master_address_set: profile.masterAddress !== undefined, sessions };
  },
});
