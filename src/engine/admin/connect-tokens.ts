import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import {
  type ConnectToken,
  connectTokenStatus,
  type IssuedConnectToken,
} from '../../access/connect-token.js';
import { WaybillError } from '../../core/errors.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import { stopPayout } from '../payouts/run.js';
import type { Request } from '../state/archive.js';
import { openChanges } from '../state/changes.js';
import { accountOf, addressOn } from '../state/lookup.js';
import { assertNoConnectToken, pendingOf } from '../state/owners.js';
import type { State } from '../state/state.js';
import { assertTokenFits } from './change-checks.js';
import { askForChange } from './changes.js';

// Clients and secret scanners recognise a connect token by this.
const PREFIX = 'cnmcp_';

const REVOKED = 'Its connect token was revoked.';

export type ConnectTokenTerms = Omit<ConnectToken, 'id'>;

const hashOf = (bearer: string): Uint8Array => createHash('sha256').update(bearer).digest();

const labelOf = ({ id }: ConnectToken) => `token:${id}`;

const liveIn = (state: State, nowMs: number): IssuedConnectToken[] =>
  [...state.connectTokens.values()].filter((issued) => connectTokenStatus(issued, nowMs) === 'live');

async function liveHashes({ ledger, clock, vault }: Engine) {
  const live = await ledger.read((state) => liveIn(state, clock.now()));
  return live.map(({ token, sealedHash }) => ({ token, hash: vault.unseal(labelOf(token), sealedHash) }));
}

/** Checks the journal on every call, so a revocation applies to every process at once. */
export async function authenticate(engine: Engine, bearer: string): Promise<ConnectToken | undefined> {
  const given = hashOf(bearer);
  // Every one is compared, so that the time taken does not say which matched.
  return (await liveHashes(engine)).filter(({ hash }) => timingSafeEqual(hash, given))[0]?.token;
}

/** The SHA-256 of each live connect token. Whoever has one can impersonate this server, so they are secrets. */
export async function proofKeys(engine: Engine): Promise<Uint8Array[]> {
  return (await liveHashes(engine)).map(({ hash }) => hash);
}

export const liveConnectTokens = (engine: Engine): Promise<ConnectToken[]> =>
  engine.read((state) => liveIn(state, engine.clock.now()).map(({ token }) => token));

/** Throws what `createConnectToken` would, so that a command can fail before it asks for a passphrase. */
export function assertIssuable(engine: Engine, state: State, terms: ConnectTokenTerms, nowMs: number): void {
  const { name, accountId, chain } = terms;
  assertTokenFits(state, name, nowMs);
  const account = accountId === undefined ? undefined : accountOf(state, accountId);
  const driver = chain === undefined ? undefined : engine.driver(chain);
  if (account && driver) addressOn(account, driver.info);
}

/** `bearer` is returned this once, and works only when `waiting`, if there is one, has its quorum.
 * The journal goes to auditors, so even its hash is kept sealed. */
export function createConnectToken(
  engine: Engine,
  actor: Actor,
  terms: ConnectTokenTerms,
  operator?: Operator,
): Promise<{ token: ConnectToken; bearer: string; waiting?: Request }> {
  return engine.ledger.commit(actor, async (commit) => {
    assertNoConnectToken(actor);
    assertIssuable(engine, commit.state, terms, commit.now);
    const token = { ...terms, id: randomBytes(8).toString('hex') };
    const bearer = PREFIX + randomBytes(32).toString('hex');
    const sealedHash = engine.vault.seal(labelOf(token), hashOf(bearer));
    const waiting = await askForChange(engine, commit, { type: 'TokenCreated', token, sealedHash }, operator);
    return { token, bearer, waiting };
  });
}

/** Revoking needs no operator's signature. Returns the requests that it rejected, and those that carry on. */
export function revokeConnectToken(
  engine: Engine,
  actor: Actor,
  name: string,
): Promise<{ rejected: string[]; underway: string[] }> {
  return engine.ledger.commit(actor, (commit) => {
    assertNoConnectToken(actor);
    const issued = commit.state.connectTokens.get(name);
    // Its secret has been shown already, and a later approval would make that live.
    const proposed = openChanges(commit.state, commit.now).flatMap(({ request, act }) =>
      act.type === 'TokenCreated' && act.token.name === name ? request.id : [],
    );
    for (const id of proposed) commit.record(id, { type: 'Rejected', reason: REVOKED });
    if (!issued && proposed.length > 0) return { rejected: proposed, underway: [] };
    if (!issued) {
      // The name is not echoed: the user may have pasted the secret in its place.
      throw new WaybillError('token_not_found', {
        message: 'No connect token has that name.',
        hint: 'See `waybill token list`.',
      });
    }
    const owned = () => commit.state.openRequests().filter(({ intent }) => intent.owner === name);
    for (const payout of owned()) if (payout.rowRequests) stopPayout(commit, payout, { type: 'Cancelled' });
    // The rejections go first, so that no prefix of the journal has the revocation without them.
    const rejected = pendingOf(commit.state, name, commit.now).map(({ id }) => id);
    for (const id of rejected) commit.record(id, { type: 'Rejected', reason: REVOKED });
    for (const { id, pendingRaise } of owned())
      if (pendingRaise) commit.record(id, { type: 'CeilingRejected', reason: REVOKED });
    if (!issued.revokedAt) commit.act({ type: 'TokenRevoked', name });
    const underway = owned().filter((each) => !each.intent.step && !commit.state.isExpired(each, commit.now));
    return { rejected, underway: underway.map(({ id }) => id) };
  });
}
