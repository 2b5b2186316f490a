import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import type { Request } from '../state/archive.js';
import { authorised } from '../state/authority.js';
import { grantLink } from '../state/links.js';
import type { State } from '../state/state.js';

/** Lets service calls that name the grant run with no further approval. Giving it twice changes nothing. */
export function giveGrant(
  engine: Engine,
  actor: Actor,
  grant: string,
  operator: Operator | undefined,
): Promise<void> {
  return engine.ledger.commit(actor, ({ state, act }) => {
    if (!state.grants.has(grant)) act(authorised(state, { type: 'GrantGiven', grant }, operator));
  });
}

/** Revoking adds no authority, so it needs no operator's signature. Returns the grants that it revoked. */
export function revokeGrants(
  engine: Engine,
  actor: Actor,
  matches: (grant: string) => boolean,
): Promise<string[]> {
  return engine.ledger.commit(actor, (commit) => {
    const grants = [...commit.state.grants].filter(matches);
    for (const grant of grants) commit.act({ type: 'GrantRevoked', grant });
    return grants;
  });
}

/** The latest service call under a grant, whoever asked for it. Revoking and granting again does not reset it. */
export const lastUseOf = (state: State, grant: string): Request | undefined =>
  state.request(state.archive.resolve(grantLink(grant)));
