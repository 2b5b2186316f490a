import * as z from 'zod';
import { ugnot } from '../../../chains/gno/coins.js';
import { gnoHint } from '../../../chains/gno/errors.js';
import { WaybillError } from '../../../core/errors.js';
import { ed25519Secret } from '../../../custody/secret.js';
import { handOver, holdersOf, removeAccount, type State } from '../../../engine/index.js';
import { MAKES } from '../../../tools/annotations.js';
import { sessionCommand } from './gnokey.js';
import { goDuration, masterOf, scopeOf } from './session-scope.js';
import { readSessions, writeFee } from './session-state.js';
import { addKey, type BoundKey, gpub, keyOf } from './signers.js';
import { defineGnoTool, IdempotencyKeyArgument, optionalString, REQUEST_ERRORS, RealmPath } from './tool.js';
import { inputOf } from './write.js';

const MAX_PENDING = 32;

const AFTER_PROPOSING: Record<string, string> = {
  pending:
    'Give the user auth_command, to run with the name of their own gnokey key. Then write with identity=session.',
  active: 'Write with identity=session.',
};

function assertFewPending(state: State): void {
  const pending = state.openRequests().filter(({ intent }) => intent.operation.type === 'gno_session_grant');
  if (pending.length < MAX_PENDING) return;
  throw new WaybillError('too_many_requests', {
    message: `${MAX_PENDING} proposed sessions are already waiting for the user.`,
    hint: gnoHint`Have the user authorise one, or withdraw some with ${'gno_session_revoke'}.`,
  });
}

export const gnoSessionPropose = defineGnoTool({
  name: 'gno_session_propose',
  description:
    'Make a session key, and return the gnokey command with which the user lets it act for them. It sends nothing. Ask for the least scope that will do.',
  input: {
    allow_paths: z
      .array(RealmPath)
      .max(256)
      .optional()
      .describe('Realms that it may call, each with those below it.'),
    allow_run: z.boolean().optional().describe('Allow gno_run, which reaches every realm.'),
    spend_limit: optionalString(64).describe(
      'In ugnot, such as "1000000ugnot". It counts fees, coins sent and deposits.',
    ),
    expires_in: optionalString(64).describe('Such as "90m" or "24h". Default: 1h.'),
    master_address: optionalString(1024).describe("The user's public g1… address. Default: the profile's."),
    idempotency_key: IdempotencyKeyArgument,
  },
  annotations: MAKES,
  connectTokens: 'none',
  errors: [...REQUEST_ERRORS, 'no_master_address', 'invalid_master_address', 'too_many_requests'],
  async run(context, profile, input) {
    const { engine, actor } = context;
    const { idempotency_key: idempotencyKey } = input;
    const master = masterOf(profile, input.master_address);
    const fee = await writeFee(context, profile);
    const { paths, allowRun, entries, spendLimit, seconds, warnings } = scopeOf(profile, input, fee);
    const terms = { allowPaths: JSON.stringify([...entries].sort()), spendLimit: `${spendLimit}` };

    const proposedBefore = () =>
      engine.read((state) => {
        const [earlier] = idempotencyKey === undefined ? [] : holdersOf(state, idempotencyKey);
        return earlier?.intent.operation.type === 'gno_session_grant'
          ? keyOf(state, earlier.intent.accountId)
          : undefined;
      });
    const propose = async (key: BoundKey) => {
      const operation = { type: 'gno_session_grant', master, ...terms, lifetime: `${seconds}` };
      const asked = inputOf(profile, { key, operation, idempotencyKey });
      const { request } = await handOver(engine, actor, asked, {
        until: Number(key.details?.expiresAt) * 1000,
      });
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
        // Nobody has been shown this key, so it is safe to remove.
        await removeAccount(engine, actor, key.accountId).catch(() => undefined);
        const concurrent = await proposedBefore();
        if (concurrent) return propose(concurrent);
        throw error;
      });
    };
    const before = await proposedBefore();
    const { key, request } = await (before ? propose(before) : proposeNew());

    const known =
      before && (await readSessions(context, profile)).find((session) => session.key.name === key.name);
    const state = known?.state ?? (request.settled ? 'expired' : 'pending');
    const flags = {
      pubkey: gpub(key),
      'allow-paths': entries,
      'spend-limit': ugnot(spendLimit),
      'expires-at': key.details?.expiresAt ?? '',
    };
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
      auth_command: state === 'pending' ? sessionCommand('create', flags, fee, profile) : undefined,
      clamp_warnings: warnings,
      per_write_fee_ugnot: Number(fee),
      writes_budget: Number(spendLimit / fee),
      next: AFTER_PROPOSING[state] ?? 'That session is over. Propose another, under a new idempotency_key.',
    };
  },
});
