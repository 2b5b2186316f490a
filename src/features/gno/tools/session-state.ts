import { reaches } from '../../../access/connect-token.js';
import type { GnoSession } from '../../../chains/gno/client.js';
import { gnoHint } from '../../../chains/gno/errors.js';
import { lightFee } from '../../../chains/gno/gas.js';
import { partsOf } from '../../../chains/gno/signer.js';
import { WaybillError } from '../../../core/errors.js';
import type { Operation } from '../../../core/intent.js';
import { duplicateOf, holdersOf, type State } from '../../../engine/index.js';
import { isCommitted } from '../../../machines/context.js';
import type { Context } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import type { Profile } from '../profiles/profile.js';
import { type BoundKey, keyOf, keysOn, latestRequest } from './signers.js';

// Only this many of the newest are read. A master can have 16 on chain, so older ones have long ended.
const MAX_SESSIONS = 64;

const RUN_SCOPE = 'vm/run';
const EXEC_SCOPE = 'vm/exec:';

interface Session {
  key: BoundKey;
  state: 'pending' | 'active' | 'expired' | 'revoked' | 'revoke_pending';
  /** The chain's entries once it has the session, and until then the proposed ones. */
  scope: string[];
  spendLimit: bigint;
  remaining: bigint;
  /** In seconds. 0 is never. */
  expiresAt: number;
}

function historyOf(state: State, key: BoundKey): { key: BoundKey; granted: boolean } {
  const grant = latestRequest(state, key, 'gno_session_grant')?.state;
  const granted =
    grant === 'confirmed' || key.details?.granted === 'true' || Boolean(state.lane(key)?.nextNonce);
  // The user can still run the command of a withdrawn proposal. Such a session must not be used to sign.
  return { key: { ...key, retired: key.retired || grant === 'cancelled' }, granted };
}

function proposedTerms({ details }: BoundKey): Pick<GnoSession, 'allowPaths' | 'spendLimit' | 'expiresAt'> {
  const { allowPaths = '[]', spendLimit = '0', expiresAt = '0' } = details ?? {};
  return { allowPaths: JSON.parse(allowPaths), spendLimit: BigInt(spendLimit), expiresAt: Number(expiresAt) };
}

function sessionFrom(key: BoundKey, granted: boolean, onChain: GnoSession | undefined, time: number) {
  const { allowPaths: scope, spendLimit, expiresAt } = onChain ?? proposedTerms(key);
  const lapsed = expiresAt > 0 && time >= expiresAt;
  const unlessLapsed = (state: Session['state']) => (lapsed ? 'expired' : state);
  const ifOnChain = key.retired ? 'revoke_pending' : unlessLapsed('active');
  const ifAbsent = granted || key.retired ? 'revoked' : unlessLapsed('pending');
  const state = onChain ? ifOnChain : ifAbsent;
  const remaining = onChain?.remaining(time) ?? (state === 'pending' ? spendLimit : 0n);
  return { key, state, scope, spendLimit, remaining, expiresAt };
}

/** This home's sessions on a chain, newest first, as the chain has them now. */
export async function readSessions(context: Context, profile: Profile): Promise<Session[]> {
  const { engine } = context;
  const known = await engine.read((state) =>
    keysOn(state, profile, 'session')
      .reverse()
      .slice(0, MAX_SESSIONS)
      .map((key) => historyOf(state, key)),
  );
  if (known.length === 0) return [];
  const time = Math.floor(engine.clock.now() / 1000);
  return gnoOf(context).query(profile, (client) =>
    Promise.all(
      known.map(async ({ key, granted }) =>
        sessionFrom(key, granted, await client.session(partsOf(key.signer).owner, key.name), time),
      ),
    ),
  );
}

export const writeFee = async (context: Context, profile: Profile) =>
  lightFee(await gnoOf(context).query(profile, (client) => client.gasPrice()));

export const scopeEntries = (realms: readonly string[], allowRun: boolean): string[] => [
  ...realms.map((realm) => EXEC_SCOPE + realm),
  ...(allowRun ? [RUN_SCOPE] : []),
];

export const realmsIn = (scope: readonly string[]): string[] =>
  scope.flatMap((entry) => (entry.startsWith(EXEC_SCOPE) ? entry.slice(EXEC_SCOPE.length) : []));

/** With no realm, whether the scope allows scripts. */
export function covers(scope: readonly string[], realm: string | undefined): boolean {
  if (scope.includes('*')) return true;
  if (realm === undefined) return scope.includes(RUN_SCOPE);
  return (
    scope.includes('vm/exec') ||
    realmsIn(scope).some((path) => realm === path || realm.startsWith(`${path}/`))
  );
}

/** The newest session that can make the write. A retry goes to the one that signed, whatever has become of it. */
export async function sessionFor(
  context: Context,
  profile: Profile,
  operation: Operation,
  idempotencyKey: string | undefined,
): Promise<BoundKey> {
  const realm = operation.to;
  const owner = context.actor.token;
  const signedBefore = await context.engine.read((state) => {
    const isRetryOn = ({ accountId, chain }: BoundKey) => {
      const earlier = duplicateOf(state, { accountId, chain, operation, owner }, context.engine.clock.now());
      return earlier && isCommitted(earlier);
    };
    if (idempotencyKey === undefined) return keysOn(state, profile, 'session').find(isRetryOn);
    const [earlier] = holdersOf(state, idempotencyKey, owner);
    return earlier && isCommitted(earlier) ? keyOf(state, earlier.intent.accountId) : undefined;
  });
  if (signedBefore?.role === 'session') return signedBefore;
  const usable = (await readSessions(context, profile)).filter(
    ({ key, state, remaining }) => state === 'active' && remaining > 0n && reaches(context.token, key),
  );
  const chosen = usable.find(({ scope }) => covers(scope, realm));
  if (chosen) return chosen.key;
  const paths = [...new Set(usable.flatMap(({ scope }) => realmsIn(scope)))];
  if (realm !== undefined && paths.length > 0) {
    throw new WaybillError('scope_mismatch', {
      message: `No active session covers ${realm}.`,
      hint: gnoHint`Propose one that does with ${'gno_session_propose'}.`,
      realm,
      available_paths: paths,
    });
  }
  throw new WaybillError('authentication_required', {
    message: `There is no active session${realm === undefined ? ' that allows scripts' : ''} on ${profile.chainId}.`,
    hint: gnoHint`Propose one with ${'gno_session_propose'}, and have the user run the command that it prints. ${'gno_auth_status'} shows whether they have.`,
  });
}
