import * as z from 'zod';
import { gpubOf, isGnoAddress } from '../../chains/gno/address.js';
import { ugnot } from '../../chains/gno/coins.js';
import { LIGHT_GAS, lightFee } from '../../chains/gno/gas.js';
import { partsOf } from '../../chains/gno/signer.js';
import type { Profile } from '../../config/gno/profile.js';
import { toWaybillError, WaybillError } from '../../core/errors.js';
import { ed25519Secret } from '../../custody/secret.js';
import { removeAccount, retireAccount } from '../../engine/accounts.js';
import { refresh } from '../../engine/advance.js';
import { commission } from '../../engine/errands.js';
import { keyLink, laneRefOf, latestLink, type State } from '../../engine/state.js';
import type { Context } from '../operation.js';
import { gnoOf } from './context.js';
import { gnokey } from './gnokey.js';
import { RealmPath } from './paths.js';
import { goDuration, masterOf, scopeOf } from './session-scope.js';
import { covers, readSessions, realmsIn } from './session-state.js';
import { addKey, type BoundKey, keyOf, keysOn, publicKeyFrom } from './signers.js';
import { defineGnoTool, LOOKS, MAKES, NODE_ERRORS, RetryKey, WRITES } from './tool.js';
import { inputOf } from './write.js';

const MOST_PENDING = 32;
const REVOCATION_LOOKED_FOR_MS = 7 * 24 * 3_600_000;
// What a light write costs at the usual price, for when the node cannot be asked.
const USUAL_FEE = 20_000n;

const AFTER_PROPOSING: Record<string, string> = {
  pending:
    'Give the user auth_command, to run with the name of their own gnokey key. Then write with identity=session.',
  active: 'Write with identity=session.',
};

const gpub = (key: BoundKey) => gpubOf(publicKeyFrom(key));

const sessionCommand = (
  verb: string,
  pubkey: string,
  flags: [string, string][],
  fee: bigint,
  profile: Profile,
) =>
  gnokey(
    ['session', verb],
    [['pubkey', pubkey], ...flags],
    { gasFee: `${fee}`, gasWanted: `${LIGHT_GAS}` },
    profile,
  );

const writeFee = async (context: Context, profile: Profile) =>
  lightFee(await gnoOf(context).query(profile, (client) => client.gasPrice()));

function assertFewPending(state: State): void {
  if (
    state.openRequests().filter(({ intent }) => intent.operation.type === 'gno_session_grant').length <
    MOST_PENDING
  )
    return;
  throw new WaybillError('too_many_requests', {
    message: `${MOST_PENDING} proposed sessions are already waiting for the user.`,
    hint: 'Have the user authorise one, or withdraw some with gno_session_revoke.',
  });
}

export const gnoSessionPropose = defineGnoTool({
  name: 'gno_session_propose',
  description:
    'Make a session key, and return the gnokey command with which the user lets it act for them. It sends nothing. Ask for the least scope that will do.',
  input: {
    allow_paths: z
      .array(RealmPath)
      .min(1)
      .max(256)
      .optional()
      .describe('Realms that it may call, each with those below it.'),
    allow_run: z.boolean().optional().describe('Allow gno_run, which reaches every realm.'),
    spend_limit: z
      .string()
      .max(64)
      .optional()
      .describe('In ugnot, such as "1000000ugnot". It counts fees, coins sent and deposits.'),
    expires_in: z.string().max(64).optional().describe('Such as "90m" or "24h". Default: 1h.'),
    master_address: z
      .string()
      .max(1024)
      .optional()
      .describe("The user's public g1… address. Default: the profile's."),
    idempotency_key: RetryKey,
  },
  annotations: MAKES,
  errors: [
    ...NODE_ERRORS,
    'no_master_address',
    'invalid_master_address',
    'policy_denied',
    'idempotency_conflict',
    'too_many_requests',
  ],
  async run(context, profile, input) {
    const { engine, actor } = context;
    const { idempotency_key: idempotencyKey } = input;
    const master = masterOf(profile, input.master_address);
    const fee = await writeFee(context, profile);
    const { paths, allowRun, entries, spendLimit, seconds, warnings } = scopeOf(profile, input, fee);
    const terms = { allowPaths: JSON.stringify([...entries].sort()), spendLimit: `${spendLimit}` };

    const proposedBefore = () =>
      engine.ledger.read((state) => {
        const earlier = state.request(idempotencyKey && state.archive.resolve(keyLink(idempotencyKey)));
        return earlier?.intent.operation.type === 'gno_session_grant'
          ? keyOf(state, earlier.intent.accountId)
          : undefined;
      });
    const propose = async (key: BoundKey) => {
      const operation = { type: 'gno_session_grant', master, ...terms, lifetime: `${seconds}` };
      const { request } = await commission(
        engine,
        actor,
        inputOf(profile, { key, operation, idempotencyKey }),
        { until: Number(key.details?.expiresAt) * 1000 },
      );
      return { key, request };
    };
    const proposeNew = async () => {
      const details = { ...terms, expiresAt: `${Math.floor(engine.clock.now() / 1000) + seconds}` };
      const key = await addKey(context, profile, {
        secret: ed25519Secret(),
        as: { master, details },
        origin: 'created',
        admit: assertFewPending,
      });
      return propose(key).catch(async (error: unknown) => {
        // Nobody has been shown this key.
        await removeAccount(engine, actor, key.accountId).catch(() => undefined);
        const twin = await proposedBefore();
        if (twin) return propose(twin);
        throw error;
      });
    };
    const before = await proposedBefore();
    const { key, request } = await (before ? propose(before) : proposeNew());

    const known =
      before && (await readSessions(context, profile)).find((session) => session.key.name === key.name);
    const state = known?.state ?? (request.settled ? 'expired' : 'pending');
    const flags: [string, string][] = [
      ...entries.map((entry): [string, string] => ['allow-paths', entry]),
      ['spend-limit', ugnot(spendLimit)],
      ['expires-at', key.details?.expiresAt ?? ''],
    ];
    return {
      state,
      profile: profile.name,
      request_id: request.id,
      session_address: key.name,
      session_pubkey: gpub(key),
      master_address: master,
      scope: {
        allow_paths: paths,
        allow_run: allowRun,
        spend_limit: ugnot(spendLimit),
        expires_in: goDuration(seconds),
      },
      auth_command:
        state === 'pending' ? sessionCommand('create', gpub(key), flags, fee, profile) : undefined,
      clamp_warnings: warnings,
      per_write_fee_ugnot: Number(fee),
      writes_budget: Number(spendLimit / fee),
      next: AFTER_PROPOSING[state] ?? 'That session is over. Propose another, under a new idempotency_key.',
    };
  },
});

export const gnoSessionRevoke = defineGnoTool({
  name: 'gno_session_revoke',
  description:
    'Stop signing with a session at once, and return the gnokey command with which the user revokes it on chain.',
  input: { session_address: z.string().max(128) },
  annotations: { ...WRITES, idempotentHint: true },
  errors: ['unknown_profile', 'session_unmanaged'],
  async run(context, profile, { session_address }) {
    const { engine, actor } = context;
    const key = await engine.ledger.read((state) =>
      keysOn(state, profile, 'session').find(({ name }) => name === session_address),
    );
    if (!key) {
      throw new WaybillError('session_unmanaged', {
        message: 'This home has no such session on this chain.',
        hint: "See gno_auth_status. The user can revoke any session with manual_command, given the session's public key.",
        session_address: isGnoAddress(session_address) ? session_address : undefined,
        manual_command: sessionCommand('revoke', 'SESSION_GPUB', [], USUAL_FEE, profile),
      });
    }
    // First, and whatever else fails: a revocation must never wait for a node or a policy.
    await retireAccount(engine, actor, key.accountId);
    const latest = (kind: string) =>
      engine.ledger.read((state) => state.request(state.archive.resolve(latestLink(key.accountId, kind))));
    const [grant, earlier] = [await latest('gno_session_grant'), await latest('gno_session_revoke')];
    const track = async () => {
      await refresh(engine, key);
      if (grant)
        await engine.ledger.commit(
          actor,
          (tx) => tx.state.request(grant.id)?.settled || tx.record(grant.id, { type: 'Cancelled' }),
        );
      if (earlier?.state === 'confirmed') return earlier;
      const asked = inputOf(profile, { key, operation: { type: 'gno_session_revoke' } });
      return (
        await commission(engine, actor, asked, { until: engine.clock.now() + REVOCATION_LOOKED_FOR_MS })
      ).request;
    };
    const [request, fee] = await Promise.all([
      track().catch(toWaybillError),
      writeFee(context, profile).catch(() => USUAL_FEE),
    ]);
    const untracked =
      request instanceof WaybillError
        ? ` The revocation could not be journalled as a request (${request.code}).`
        : '';
    return {
      state: 'revoke_pending',
      profile: profile.name,
      request_id: request instanceof WaybillError ? undefined : request.id,
      session_address,
      session_pubkey: gpub(key),
      revoke_command: sessionCommand('revoke', gpub(key), [], fee, profile),
      next: `This home signs nothing more with it. Give the user revoke_command, to end it on chain too.${untracked}`,
    };
  },
});

export const gnoAuthStatus = defineGnoTool({
  name: 'gno_auth_status',
  description:
    "List this home's sessions on the profile's chain, with the state, scope and remaining limit that the chain shows.",
  input: {},
  annotations: LOOKS,
  errors: NODE_ERRORS,
  async run(context, profile) {
    const { engine } = context;
    const waiting = await engine.ledger.read((state) => {
      const ids = keysOn(state, profile, 'session').map(({ accountId }) => accountId);
      return state.openRequests().filter(({ errand, intent }) => errand && ids.includes(intent.accountId));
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
