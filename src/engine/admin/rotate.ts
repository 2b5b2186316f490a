import type { Actor } from '../../journal/line.js';
import type { Engine } from '../engine.js';

/** The new key is already on disk, and the vault changes in one rename, so after a kill one of the two keys opens it. */
export function rotateMasterKey(engine: Engine, actor: Actor, key: Uint8Array): Promise<void> {
  return engine.ledger.commit(actor, async (commit) => {
    await engine.vault.setMasterKey(key);
    commit.act({ type: 'MasterKeyRotated' });
  });
}
