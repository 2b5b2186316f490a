import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';
import { authorised } from '../state/authority.js';

/** The new key is already on disk and the vault changes in one rename, so after a crash one of the keys opens it. */
export function rotateMasterKey(engine: Engine, actor: Actor, key: Uint8Array): Promise<void> {
  return engine.ledger.commit(actor, async (commit) => {
    await engine.vault.setMasterKey(key);
    commit.act({ type: 'MasterKeyRotated' });
  });
}

export const recordMove = (
  engine: Engine,
  actor: Actor,
  to: 'postgresql' | 'file',
  operator?: Operator,
): Promise<void> =>
  engine.ledger.commit(actor, ({ state, act }) =>
    act(authorised(state, { type: 'JournalMoved', to }, operator)),
  );
